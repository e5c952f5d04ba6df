// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Queue pairs: their life, states and multicast groups. */

#include <linux/sched.h>
#include <linux/sizes.h>
#include <rdma/ib_mad.h>

#include "uabi.h"
#include "verbs.h"

/*
 * ConnectX has 2 MiB for a send queue, and builds a request of 64-byte blocks.
 * Its headers take at least 32 bytes, and inline data 4 more.
 */
static bool fits_connectx(const struct ib_qp_cap *cap)
{
	u32 data = max_t(u32, cap->max_send_sge * sizeof(struct softib_sge),
			 cap->max_inline_data + 4);

	return cap->max_send_wr * ALIGN(32 + data, 64) <= SZ_2M;
}

static int check_init_attr(struct ib_device *ibdev, const struct ib_qp_init_attr *init,
			   bool user)
{
	const struct ib_qp_cap *cap = &init->cap;

	switch (init->qp_type) {
	case IB_QPT_SMI:
	case IB_QPT_GSI:
		if (user)
			return -EOPNOTSUPP;
		break;
	case IB_QPT_RC:
	case IB_QPT_UC:
	case IB_QPT_UD:
		break;
	default:
		return -EOPNOTSUPP;
	}

	if (init->create_flags || init->rwq_ind_tbl)
		return -EOPNOTSUPP;
	if (!init->send_cq || !init->recv_cq)
		return -EINVAL;
	if (cap->max_send_wr > SOFTIB_MAX_WR ||
	    cap->max_send_sge > softib_max_sge(ibdev) ||
	    cap->max_inline_data > SOFTIB_MAX_INLINE)
		return -EINVAL;
	if (!init->srq && (cap->max_recv_wr > SOFTIB_MAX_WR ||
			   cap->max_recv_sge > softib_max_sge(ibdev)))
		return -EINVAL;
	if (softib_is_strict(ibdev) && !fits_connectx(cap))
		return -ENOMEM;

	return 0;
}

/* Sizes are rounded up to powers of two, and the QP gets all that they hold. */
static int create_queues(struct softib_qp *qp,
			 const struct ib_qp_init_attr *init,
			 struct ib_udata *udata)
{
	const struct ib_qp_cap *asked = &init->cap;
	const u32 sge_size = sizeof(struct softib_sge);
	struct softib_queue *queue;

	queue = softib_queue_create(SOFTIB_SEND_QUEUE, asked->max_send_wr,
				    max(asked->max_send_sge * sge_size,
					asked->max_inline_data), udata);
	if (IS_ERR(queue))
		return PTR_ERR(queue);

	qp->sq = queue;
	qp->cap.max_send_wr = softib_queue_capacity(queue);
	qp->cap.max_send_sge = softib_queue_max_sge(queue);
	qp->cap.max_inline_data = min_t(u32, softib_queue_room(queue),
					SOFTIB_MAX_INLINE);
	qp->cap.max_rdma_ctxs = asked->max_rdma_ctxs;
	if (init->srq)
		return 0;

	queue = softib_queue_create(SOFTIB_RECV_QUEUE, asked->max_recv_wr,
				    asked->max_recv_sge * sge_size, udata);
	if (IS_ERR(queue)) {
		softib_queue_destroy(qp->sq);
		return PTR_ERR(queue);
	}

	qp->rq = queue;
	qp->cap.max_recv_wr = softib_queue_capacity(queue);
	qp->cap.max_recv_sge = softib_queue_max_sge(queue);
	return 0;
}

/* A strict adapter takes back what the rounding has added. */
static void tighten_queues(struct softib_qp *qp, const struct ib_qp_cap *asked)
{
	softib_queue_grant(qp->sq, qp->ibqp.device, asked->max_send_wr);
	qp->cap.max_send_wr = softib_queue_capacity(qp->sq);
	qp->cap.max_send_sge = max(asked->max_send_sge, 1U);
	qp->cap.max_inline_data = asked->max_inline_data;
	if (!qp->rq)
		return;

	softib_queue_grant(qp->rq, qp->ibqp.device, asked->max_recv_wr);
	qp->cap.max_recv_wr = softib_queue_capacity(qp->rq);
	qp->cap.max_recv_sge = max(asked->max_recv_sge, 1U);
}

static void destroy_queues(struct softib_qp *qp)
{
	softib_queue_destroy(qp->rq);
	softib_queue_destroy(qp->sq);
}

static int create_hw_qp(struct softib_qp *qp, const struct ib_qp_init_attr *init)
{
	struct softib_hw_qp_params params = {
		.send_ring = qp->sq->ring,
		.send_cq = to_softib_cq(init->send_cq)->hw,
		.recv_cq = to_softib_cq(init->recv_cq)->hw,
		.context = qp,
		.pdn = to_softib_pd(qp->ibqp.pd)->pdn,
		.max_send_sge = qp->cap.max_send_sge,
		.max_recv_sge = qp->cap.max_recv_sge,
		.max_inline = qp->cap.max_inline_data,
		.type = init->qp_type,
		.port = init->port_num,
		.signal_all = qp->signal_all,
		.user = qp->user,
	};

	if (init->srq)
		params.srq = to_softib_srq(init->srq)->hw;
	else
		params.recv_ring = qp->rq->ring;

	if (qp->user) {
		params.process.pid = task_tgid_nr(current);
		get_task_comm(params.process.name, current->group_leader);
	}

	return softib_hw_create_qp(to_softib_hw(qp->ibqp.device), &params,
				   &qp->hw, &qp->ibqp.qp_num);
}

int softib_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		     struct ib_udata *udata)
{
	struct softib_dev *dev = to_softib_dev(ibqp->device);
	struct softib_qp *qp = to_softib_qp(ibqp);
	int err;

	err = check_init_attr(ibqp->device, init, udata);
	if (err)
		return err;

	spin_lock_init(&qp->sq_lock);
	spin_lock_init(&qp->rq_lock);
	mutex_init(&qp->mutex);
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->user = udata;

	err = create_queues(qp, init, udata);
	if (err)
		return err;

	if (softib_is_strict(ibqp->device))
		tighten_queues(qp, &init->cap);

	err = softib_uabi_reply_qp(qp->sq, qp->rq, udata);
	if (err)
		goto err_destroy_queues;

	err = create_hw_qp(qp, init);
	if (err)
		goto err_destroy_queues;

	mutex_lock(&dev->qps_mutex);
	list_add_tail(&qp->node, &dev->qps);
	mutex_unlock(&dev->qps_mutex);

	init->cap = qp->cap;
	return 0;

err_destroy_queues:
	destroy_queues(qp);
	return err;
}

/* A kernel completion points to its QP. A user's CQ is the user's to change. */
static void purge_completions(struct softib_qp *qp)
{
	struct ib_qp *ibqp = &qp->ibqp;

	if (qp->user)
		return;

	softib_purge_cq(to_softib_cq(ibqp->send_cq), qp);
	if (ibqp->recv_cq != ibqp->send_cq)
		softib_purge_cq(to_softib_cq(ibqp->recv_cq), qp);
}

int softib_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct softib_dev *dev = to_softib_dev(ibqp->device);
	struct softib_qp *qp = to_softib_qp(ibqp);

	mutex_lock(&dev->qps_mutex);
	list_del(&qp->node);
	mutex_unlock(&dev->qps_mutex);

	softib_hw_destroy_qp(qp->hw);
	purge_completions(qp);
	destroy_queues(qp);
	mutex_destroy(&qp->mutex);
	return 0;
}

/* The attributes that struct ib_qp_attr and the adapter spell alike. */
#define COPY_PLAIN_ATTRS(dst, src) do {					\
	typeof(dst) to = (dst);						\
	typeof(src) from = (src);					\
									\
	to->qkey = from->qkey;						\
	to->rq_psn = from->rq_psn;					\
	to->sq_psn = from->sq_psn;					\
	to->pkey_index = from->pkey_index;				\
	to->alt_pkey_index = from->alt_pkey_index;			\
	to->path_mtu = from->path_mtu;					\
	to->path_mig_state = from->path_mig_state;			\
	to->en_sqd_async_notify = from->en_sqd_async_notify;		\
	to->sq_draining = from->sq_draining;				\
	to->max_rd_atomic = from->max_rd_atomic;			\
	to->max_dest_rd_atomic = from->max_dest_rd_atomic;		\
	to->min_rnr_timer = from->min_rnr_timer;			\
	to->timeout = from->timeout;					\
	to->alt_timeout = from->alt_timeout;				\
	to->retry_cnt = from->retry_cnt;				\
	to->rnr_retry = from->rnr_retry;				\
} while (0)

static void attr_to_hw(const struct ib_qp_attr *attr, int mask,
		       struct softib_hw_qp_attr *hw)
{
	COPY_PLAIN_ATTRS(hw, attr);
	hw->dest_qpn = attr->dest_qp_num;
	hw->access = attr->qp_access_flags;
	hw->port = attr->port_num;
	hw->alt_port = attr->alt_port_num;
	if (mask & IB_QP_AV)
		softib_av_from_attr(&hw->av, &attr->ah_attr);
	if (mask & IB_QP_ALT_PATH)
		softib_av_from_attr(&hw->alt_av, &attr->alt_ah_attr);
}

static void attr_from_hw(struct ib_qp_attr *attr,
			 const struct softib_hw_qp_attr *hw)
{
	COPY_PLAIN_ATTRS(attr, hw);
	attr->qp_state = hw->state;
	attr->cur_qp_state = hw->state;
	attr->dest_qp_num = hw->dest_qpn;
	attr->qp_access_flags = hw->access;
	attr->port_num = hw->port;
	attr->alt_port_num = hw->alt_port;
	softib_av_to_attr(&hw->av, &attr->ah_attr);
	softib_av_to_attr(&hw->alt_av, &attr->alt_ah_attr);
	rdma_ah_set_port_num(&attr->ah_attr, hw->port);
	rdma_ah_set_port_num(&attr->alt_ah_attr, hw->alt_port);
}

static int change_state(struct softib_qp *qp, const struct ib_qp_attr *attr,
			int mask)
{
	struct softib_hw_qp_attr hw = {};
	unsigned int from, to;
	int err;

	lockdep_assert_held(&qp->mutex);

	from = softib_hw_qp_state(qp->hw);
	if (mask & IB_QP_CUR_STATE)
		from = attr->cur_qp_state;
	to = mask & IB_QP_STATE ? attr->qp_state : from;
	if (from > IB_QPS_ERR || to > IB_QPS_ERR ||
	    !ib_modify_qp_is_ok(from, to, qp->ibqp.qp_type, mask))
		return -EINVAL;

	attr_to_hw(attr, mask, &hw);
	hw.cur_state = from;
	hw.state = to;
	err = softib_hw_modify_qp(qp->hw, &hw, mask);
	if (!err && to == IB_QPS_RESET)
		purge_completions(qp);

	return err;
}

int softib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		     struct ib_udata *udata)
{
	struct softib_qp *qp = to_softib_qp(ibqp);
	int err;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;
	/* With such a Q_Key, a user could speak as QP1 does (IBA 10.2.5). */
	if (qp->user && (mask & IB_QP_QKEY) && (attr->qkey & IB_QP_SET_QKEY) &&
	    !softib_may_set_privileged_qkey())
		return -EPERM;

	mutex_lock(&qp->mutex);
	err = change_state(qp, attr, mask);
	mutex_unlock(&qp->mutex);
	return err;
}

void softib_fail_qps(struct softib_dev *dev)
{
	static const struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	struct softib_qp *qp;

	mutex_lock(&dev->qps_mutex);
	list_for_each_entry(qp, &dev->qps, node) {
		mutex_lock(&qp->mutex);
		change_state(qp, &attr, IB_QP_STATE);
		mutex_unlock(&qp->mutex);
	}
	mutex_unlock(&dev->qps_mutex);
}

int softib_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_qp_init_attr *init)
{
	struct softib_qp *qp = to_softib_qp(ibqp);
	struct softib_hw_qp_attr hw = {};

	mutex_lock(&qp->mutex);
	softib_hw_query_qp(qp->hw, &hw);
	mutex_unlock(&qp->mutex);

	memset(attr, 0, sizeof(*attr));
	attr_from_hw(attr, &hw);
	attr->cap = qp->cap;

	*init = (struct ib_qp_init_attr) {
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = qp->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR :
						IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = hw.port,
	};
	return 0;
}

int softib_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return softib_hw_attach_mcast(to_softib_qp(ibqp)->hw, gid->raw, lid);
}

int softib_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return softib_hw_detach_mcast(to_softib_qp(ibqp)->hw, gid->raw, lid);
}

void softib_qp_event(void *context, enum softib_hw_event event)
{
	struct ib_qp *ibqp = &((struct softib_qp *)context)->ibqp;
	struct ib_event ibevent = {
		.device = ibqp->device,
		.element.qp = ibqp,
		.event = (int)event,
	};

	if (ibqp->event_handler)
		ibqp->event_handler(&ibevent, ibqp->qp_context);
}

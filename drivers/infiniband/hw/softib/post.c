// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Posting. A kernel consumer's requests are copied into its ring and left to a
 * worker, so it may post from any context. User space fills its own rings, and
 * only rings the doorbell here.
 */

#include "verbs.h"

#define SEND_FLAGS (IB_SEND_FENCE | IB_SEND_SIGNALED | IB_SEND_SOLICITED | \
		    IB_SEND_INLINE)

static void copy_sges(struct softib_sge *to, const struct ib_sge *from,
		      int count)
{
	int i;

	for (i = 0; i < count; i++) {
		to[i].addr = from[i].addr;
		to[i].length = from[i].length;
		to[i].lkey = from[i].lkey;
	}
}

static int copy_inline(struct softib_send_wqe *wqe, const struct ib_send_wr *wr,
		       u32 max_inline)
{
	u8 *data = (u8 *)(wqe + 1);
	int i;

	for (i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		if (sge->length > max_inline - wqe->inline_length)
			return -EINVAL;

		memcpy(data + wqe->inline_length, (void *)(uintptr_t)sge->addr,
		       sge->length);
		wqe->inline_length += sge->length;
	}

	return 0;
}

static int fill_datagram(struct softib_send_wqe *wqe, const struct ib_ud_wr *wr)
{
	if (!wr->ah)
		return -EINVAL;

	wqe->ud.av = to_softib_ah(wr->ah)->av;
	wqe->ud.remote_qpn = wr->remote_qpn;
	wqe->ud.remote_qkey = wr->remote_qkey;
	wqe->ud.pkey_index = wr->pkey_index;
	return 0;
}

static void fill_atomic(struct softib_send_wqe *wqe,
			const struct ib_atomic_wr *wr)
{
	wqe->rdma.remote_addr = wr->remote_addr;
	wqe->rdma.compare_add = wr->compare_add;
	wqe->rdma.swap = wr->swap;
	wqe->rdma.rkey = wr->rkey;
}

/* The IOVA is read now, since NFS changes it after mapping the region. */
static int fill_registration(struct softib_send_wqe *wqe,
			     const struct ib_reg_wr *wr)
{
	const struct softib_mr *mr = to_softib_mr(wr->mr);

	if (!mr->num_pages)
		return -EINVAL;

	wqe->reg.iova = wr->mr->iova;
	wqe->reg.length = wr->mr->length;
	wqe->reg.offset = wr->mr->iova & (wr->mr->page_size - 1);
	wqe->reg.num_pages = mr->num_pages;
	wqe->reg.key = wr->key;
	wqe->reg.access = wr->access & ~IB_ACCESS_OPTIONAL;
	wqe->reg.page_shift = ilog2(wr->mr->page_size);
	return 0;
}

/*
 * An opcode that the transport lacks is the adapter's to complete in error:
 * draining posts an RDMA write to any kind of QP, and waits for its flush.
 */
static int fill_operation(const struct softib_qp *qp,
			  struct softib_send_wqe *wqe,
			  const struct ib_send_wr *wr)
{
	enum ib_qp_type type = qp->ibqp.qp_type;

	switch (wr->opcode) {
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
		if (type == IB_QPT_RC || type == IB_QPT_UC)
			return 0;
		return fill_datagram(wqe, ud_wr(wr));
	case IB_WR_SEND_WITH_INV:
	case IB_WR_LOCAL_INV:
		return 0;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		wqe->rdma.remote_addr = rdma_wr(wr)->remote_addr;
		wqe->rdma.rkey = rdma_wr(wr)->rkey;
		return 0;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		fill_atomic(wqe, atomic_wr(wr));
		return 0;
	case IB_WR_REG_MR:
		return fill_registration(wqe, reg_wr(wr));
	default:
		return -EINVAL;
	}
}

static int post_one_send(struct softib_qp *qp, const struct ib_send_wr *wr)
{
	struct softib_send_wqe *wqe = softib_queue_free_slot(qp->sq);
	int err;

	if (!wqe)
		return -ENOMEM;
	if (wr->num_sge < 0 || wr->num_sge > qp->cap.max_send_sge)
		return -EINVAL;

	memset(wqe, 0, sizeof(*wqe));
	wqe->wr_id = wr->wr_id;
	wqe->opcode = wr->opcode;
	wqe->flags = wr->send_flags & SEND_FLAGS;
	/* Immediate data shares this word, and keeps its byte order. */
	wqe->ex = wr->ex.invalidate_rkey;
	err = fill_operation(qp, wqe, wr);
	if (err)
		return err;

	if (wr->send_flags & IB_SEND_INLINE) {
		err = copy_inline(wqe, wr, qp->cap.max_inline_data);
		if (err)
			return err;
	} else {
		wqe->num_sge = wr->num_sge;
		copy_sges((struct softib_sge *)(wqe + 1), wr->sg_list,
			  wr->num_sge);
	}

	softib_queue_produce(qp->sq);
	return 0;
}

/* These two leave in @wr the request that failed. */
static int post_sends(struct softib_qp *qp, const struct ib_send_wr **wr)
{
	unsigned long flags;
	int err = 0;

	/* IBA 10.8.2: sends may be posted from RTS on. */
	if (qp->user || softib_hw_qp_state(qp->hw) < SOFTIB_QPS_RTS)
		return -EINVAL;

	spin_lock_irqsave(&qp->sq_lock, flags);
	for (; *wr; *wr = (*wr)->next) {
		err = post_one_send(qp, *wr);
		if (err)
			break;
	}
	spin_unlock_irqrestore(&qp->sq_lock, flags);

	softib_hw_kick_send_queue(qp->hw);
	return err;
}

static int post_receives(struct softib_queue *queue, u32 max_sge,
			 const struct ib_recv_wr **wr)
{
	for (; *wr; *wr = (*wr)->next) {
		struct softib_recv_wqe *wqe = softib_queue_free_slot(queue);
		int num_sge = (*wr)->num_sge;

		if (!wqe)
			return -ENOMEM;
		if (num_sge < 0 || num_sge > max_sge)
			return -EINVAL;

		wqe->wr_id = (*wr)->wr_id;
		wqe->num_sge = num_sge;
		copy_sges((struct softib_sge *)(wqe + 1), (*wr)->sg_list,
			  num_sge);
		softib_queue_produce(queue);
	}

	return 0;
}

int softib_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr)
{
	struct softib_qp *qp = to_softib_qp(ibqp);
	int err;

	if (qp->user && !wr) {
		*bad_wr = NULL;
		return softib_hw_run_send_queue(qp->hw);
	}

	err = post_sends(qp, &wr);
	if (err)
		*bad_wr = wr;

	return err;
}

int softib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr)
{
	struct softib_qp *qp = to_softib_qp(ibqp);
	unsigned long flags;
	int err = -EINVAL;

	if (qp->rq && softib_hw_qp_state(qp->hw) != SOFTIB_QPS_RESET) {
		spin_lock_irqsave(&qp->rq_lock, flags);
		err = post_receives(qp->rq, qp->cap.max_recv_sge, &wr);
		spin_unlock_irqrestore(&qp->rq_lock, flags);
		softib_hw_kick_recv_queue(qp->hw);
	}
	if (err)
		*bad_wr = wr;

	return err;
}

int softib_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	struct softib_srq *srq = to_softib_srq(ibsrq);
	unsigned long flags;
	int err;

	spin_lock_irqsave(&srq->lock, flags);
	err = post_receives(srq->queue, srq->max_sge, &wr);
	spin_unlock_irqrestore(&srq->lock, flags);
	if (err)
		*bad_wr = wr;

	return err;
}

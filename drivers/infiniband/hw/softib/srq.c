// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Shared receive queues. */

#include "uabi.h"
#include "verbs.h"

static struct softib_queue *create_queue(struct ib_device *ibdev, u32 max_wr, u32 max_sge,
					 struct ib_udata *udata)
{
	struct softib_queue *queue;

	if (!max_wr || max_wr > SOFTIB_MAX_WR || max_sge > softib_max_sge(ibdev))
		return ERR_PTR(-EINVAL);

	queue = softib_queue_create(SOFTIB_RECV_QUEUE, max_wr,
				    max_sge * sizeof(struct softib_sge), udata);
	if (!IS_ERR(queue))
		softib_queue_grant(queue, ibdev, max_wr);

	return queue;
}

int softib_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
		      struct ib_udata *udata)
{
	struct softib_srq *srq = to_softib_srq(ibsrq);
	struct softib_hw_srq_params params;
	int err;

	if (init->srq_type != IB_SRQT_BASIC)
		return -EOPNOTSUPP;

	spin_lock_init(&srq->lock);
	srq->queue = create_queue(ibsrq->device, init->attr.max_wr, init->attr.max_sge, udata);
	if (IS_ERR(srq->queue))
		return PTR_ERR(srq->queue);
	srq->max_sge = softib_is_strict(ibsrq->device) ? max(init->attr.max_sge, 1U) :
							 softib_queue_max_sge(srq->queue);

	err = softib_uabi_reply_srq(srq->queue, udata);
	if (err)
		goto err_destroy_queue;

	params = (struct softib_hw_srq_params) {
		.ring = srq->queue->ring,
		.context = srq,
		.pdn = to_softib_pd(ibsrq->pd)->pdn,
		.max_sge = srq->max_sge,
		.user = udata,
	};
	err = softib_hw_create_srq(to_softib_hw(ibsrq->device), &params,
				   &srq->hw);
	if (err)
		goto err_destroy_queue;

	init->attr.max_wr = softib_queue_capacity(srq->queue);
	init->attr.max_sge = srq->max_sge;
	return 0;

err_destroy_queue:
	softib_queue_destroy(srq->queue);
	return err;
}

/* Leaves in @queue whichever of the two is not in use. */
static int move_entries(struct softib_srq *srq, struct softib_queue **queue,
			const u32 *limit)
{
	struct softib_hw_resize resize = { .ring = (*queue)->ring };
	int err;

	do {
		spin_lock_irq(&srq->lock);
		err = softib_hw_modify_srq(srq->hw, &resize, limit);
		if (!err)
			swap(srq->queue, *queue);
		spin_unlock_irq(&srq->lock);
	} while (softib_resize_goes_on(err));

	return err;
}

static int resize_srq(struct softib_srq *srq, u32 max_wr, const u32 *limit,
		      struct ib_udata *udata)
{
	struct softib_queue *queue;
	int err;

	queue = create_queue(srq->ibsrq.device, max_wr, srq->max_sge, udata);
	if (IS_ERR(queue))
		return PTR_ERR(queue);

	err = softib_uabi_reply_srq_resize(queue, udata);
	if (!err)
		err = move_entries(srq, &queue, limit);

	softib_queue_destroy(queue);
	return err;
}

int softib_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
		      enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	const u32 *limit = mask & IB_SRQ_LIMIT ? &attr->srq_limit : NULL;
	struct softib_srq *srq = to_softib_srq(ibsrq);

	if (mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT))
		return -EINVAL;
	if (mask & IB_SRQ_MAX_WR)
		return resize_srq(srq, attr->max_wr, limit, udata);

	return softib_hw_modify_srq(srq->hw, NULL, limit);
}

int softib_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct softib_srq *srq = to_softib_srq(ibsrq);

	spin_lock_irq(&srq->lock);
	attr->max_wr = softib_queue_capacity(srq->queue);
	spin_unlock_irq(&srq->lock);
	attr->max_sge = srq->max_sge;
	attr->srq_limit = softib_hw_query_srq_limit(srq->hw);
	return 0;
}

int softib_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct softib_srq *srq = to_softib_srq(ibsrq);

	softib_hw_destroy_srq(srq->hw);
	softib_queue_destroy(srq->queue);
	return 0;
}

void softib_srq_event(void *context, enum softib_hw_event event)
{
	struct ib_srq *ibsrq = &((struct softib_srq *)context)->ibsrq;
	struct ib_event ibevent = {
		.device = ibsrq->device,
		.element.srq = ibsrq,
		.event = (int)event,
	};

	if (ibsrq->event_handler)
		ibsrq->event_handler(&ibevent, ibsrq->srq_context);
}

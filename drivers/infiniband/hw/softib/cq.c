// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion queues. */

#include "uabi.h"
#include "verbs.h"

/* The user learns of the queue first, as nothing may fail once it is in use. */
static struct softib_queue *create_queue(struct ib_device *ibdev, unsigned int entries,
					 struct ib_udata *udata)
{
	struct softib_queue *queue;
	int err;

	if (!entries || entries > SOFTIB_MAX_CQE)
		return ERR_PTR(-EINVAL);

	queue = softib_queue_create(SOFTIB_COMPLETION_QUEUE, entries, 0, udata);
	if (IS_ERR(queue))
		return queue;

	softib_queue_grant(queue, ibdev, entries);
	err = softib_uabi_reply_cq(queue, udata);
	if (err) {
		softib_queue_destroy(queue);
		return ERR_PTR(err);
	}

	return queue;
}

int softib_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *init,
		     SOFTIB_CREATE_CQ_ARG *arg)
{
	struct ib_udata *udata = softib_create_cq_udata(arg);
	struct softib_cq *cq = to_softib_cq(ibcq);
	struct softib_hw_cq_params params = { .context = cq, .user = udata };
	int err;

	if (init->flags)
		return -EOPNOTSUPP;
	if (init->comp_vector >= ibcq->device->num_comp_vectors)
		return -EINVAL;

	spin_lock_init(&cq->lock);
	spin_lock_init(&cq->handler_lock);
	cq->queue = create_queue(ibcq->device, init->cqe, udata);
	if (IS_ERR(cq->queue))
		return PTR_ERR(cq->queue);

	params.ring = cq->queue->ring;
	err = softib_hw_create_cq(to_softib_hw(ibcq->device), &params, &cq->hw);
	if (err) {
		softib_queue_destroy(cq->queue);
		return err;
	}

	ibcq->cqe = softib_queue_capacity(cq->queue);
	return 0;
}

/* Leaves in @queue whichever of the two is not in use. */
static int move_entries(struct softib_cq *cq, struct softib_queue **queue)
{
	struct softib_hw_resize resize = { .ring = (*queue)->ring };
	u32 purges = 0;
	int err;

	do {
		spin_lock_irq(&cq->lock);
		if (purges != cq->purges)
			resize.begun = false;
		purges = cq->purges;
		err = softib_hw_resize_cq(cq->hw, &resize);
		if (!err) {
			cq->ibcq.cqe = softib_queue_capacity(*queue);
			swap(cq->queue, *queue);
		}
		spin_unlock_irq(&cq->lock);
	} while (softib_resize_goes_on(err));

	return err;
}

int softib_resize_cq(struct ib_cq *ibcq, SOFTIB_RESIZE_CQE cqe,
		     struct ib_udata *udata)
{
	struct softib_queue *queue;
	int err;

	queue = create_queue(ibcq->device, cqe, udata);
	if (IS_ERR(queue))
		return PTR_ERR(queue);

	err = move_entries(to_softib_cq(ibcq), &queue);
	softib_queue_destroy(queue);
	return err;
}

int softib_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct softib_cq *cq = to_softib_cq(ibcq);

	softib_hw_destroy_cq(cq->hw);
	softib_queue_destroy(cq->queue);
	return 0;
}

static void cqe_to_wc(const struct softib_cqe *cqe, struct ib_wc *wc)
{
	struct softib_qp *qp = cqe->qp_context;

	*wc = (struct ib_wc) {
		.wr_id = cqe->wr_id,
		.status = cqe->status,
		.opcode = cqe->opcode == SOFTIB_WC_REG_MR ? IB_WC_REG_MR :
							    cqe->opcode,
		.byte_len = cqe->byte_len,
		.qp = &qp->ibqp,
		/* Immediate data shares this word, and keeps its byte order. */
		.ex.invalidate_rkey = cqe->ex,
		.src_qp = cqe->src_qp,
		.slid = cqe->slid,
		.wc_flags = cqe->flags,
		.pkey_index = cqe->pkey_index,
		.sl = cqe->sl,
		.dlid_path_bits = cqe->dlid_path_bits,
		.port_num = cqe->port,
	};
}

static u32 load_producer(const struct softib_cq *cq)
{
	/* Pairs with the adapter's release of the entries before it. */
	return smp_load_acquire(&cq->queue->ring.header->producer);
}

static void store_consumer(struct softib_cq *cq, u32 index)
{
	/* The adapter may fill the slots before it as soon as it sees this. */
	smp_store_release(&cq->queue->ring.header->consumer, index);
}

int softib_poll_cq(struct ib_cq *ibcq, int num_entries, struct ib_wc *wc)
{
	struct softib_cq *cq = to_softib_cq(ibcq);
	unsigned long flags;
	u32 index, end;
	int count;

	spin_lock_irqsave(&cq->lock, flags);
	index = cq->queue->ring.header->consumer;
	end = load_producer(cq);
	for (count = 0; count < num_entries && index != end; count++) {
		cqe_to_wc(softib_queue_slot(cq->queue, index), &wc[count]);
		index = softib_queue_next(cq->queue, index);
	}
	store_consumer(cq, index);
	spin_unlock_irqrestore(&cq->lock, flags);

	return count;
}

/*
 * Removes a kernel QP's entries. Those that stay move towards the producer, so
 * the adapter can go on adding other QPs' meanwhile.
 */
void softib_purge_cq(struct softib_cq *cq, const struct softib_qp *qp)
{
	struct softib_cqe *cqe, *kept;
	u32 first, from, to;

	spin_lock_irq(&cq->lock);
	first = cq->queue->ring.header->consumer;
	from = load_producer(cq);
	to = from;
	while (from != first) {
		from = softib_queue_prev(cq->queue, from);
		cqe = softib_queue_slot(cq->queue, from);
		if (cqe->qp_context == qp)
			continue;

		to = softib_queue_prev(cq->queue, to);
		kept = softib_queue_slot(cq->queue, to);
		if (kept != cqe)
			*kept = *cqe;
	}
	store_consumer(cq, to);
	cq->purges++;
	spin_unlock_irq(&cq->lock);
}

int softib_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	bool solicited = (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;
	bool missed = softib_hw_arm_cq(to_softib_cq(ibcq)->hw, solicited);

	return missed && (flags & IB_CQ_REPORT_MISSED_EVENTS);
}

/*
 * Handlers are written for an interrupt: they don't run beside themselves, and
 * the soft interrupts that they raise run as soon as they return.
 */
void softib_cq_completion(void *context)
{
	struct softib_cq *cq = context;

	if (!cq->ibcq.comp_handler)
		return;

	spin_lock_bh(&cq->handler_lock);
	cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
	spin_unlock_bh(&cq->handler_lock);
}

void softib_cq_event(void *context, enum softib_hw_event event)
{
	struct ib_cq *ibcq = &((struct softib_cq *)context)->ibcq;
	struct ib_event ibevent = {
		.device = ibcq->device,
		.element.cq = ibcq,
		.event = (int)event,
	};

	if (ibcq->event_handler)
		ibcq->event_handler(&ibevent, ibcq->cq_context);
}

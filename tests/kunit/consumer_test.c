// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A kernel consumer's queues: posting, completion handlers, draining, purging. */

#include <linux/random.h>

#include "rig.h"

#define GRH_BYTES sizeof(struct ib_grh)

/* The CM makes handles, and ib_mad posts, with interrupts off. */
static void datagram_is_sent_with_interrupts_off(struct kunit *test)
{
	struct rig_end *a = rig_create_end(test, 0, IB_QPT_UD);
	struct rig_end *b = rig_create_end(test, 1, IB_QPT_UD);
	struct rdma_ah_attr attr;
	struct ib_sge sge = rig_sge(a, 0, 100);
	struct ib_ud_wr wr = {
		.wr = {
			.wr_id = 2, .sg_list = &sge, .num_sge = 1,
			.opcode = IB_WR_SEND_WITH_IMM, .send_flags = IB_SEND_SIGNALED,
			.ex.imm_data = cpu_to_be32(0x01020304),
		},
		.remote_qpn = b->qp->qp_num,
		.remote_qkey = RIG_QKEY,
	};
	struct ib_wc wc;
	int err;

	rig_connect(test, a, b);
	get_random_bytes(a->buffer, 100);
	RIG_OK(test, rdma_query_ah(rig_create_ah(test, a->pd, RIG_LID(1)), &attr));
	rdma_ah_set_sl(&attr, 3);

	local_irq_disable();
	wr.ah = rdma_create_ah(a->pd, &attr, 0);
	err = PTR_ERR_OR_ZERO(wr.ah);
	if (!err) {
		err = ib_req_notify_cq(b->cq, IB_CQ_NEXT_COMP) ?:
		      ib_poll_cq(b->cq, 1, &wc) ?:
		      rig_post_recv(b, 1) ?:
		      ib_post_send(a->qp, &wr.wr, NULL);
		rdma_destroy_ah(wr.ah, 0);
	}
	local_irq_enable();
	RIG_OK(test, err);

	rig_expect(test, a->cq, 2, IB_WC_SUCCESS);
	wc = rig_expect(test, b->cq, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_PTR_EQ(test, wc.qp, b->qp);
	KUNIT_EXPECT_EQ(test, wc.opcode, IB_WC_RECV);
	KUNIT_EXPECT_EQ(test, wc.byte_len, GRH_BYTES + 100);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IB_WC_WITH_IMM);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(wc.ex.imm_data), 0x01020304);
	KUNIT_EXPECT_EQ(test, wc.src_qp, a->qp->qp_num);
	KUNIT_EXPECT_EQ(test, wc.slid, RIG_LID(0));
	KUNIT_EXPECT_EQ(test, wc.sl, 3);
	KUNIT_EXPECT_EQ(test, wc.port_num, RIG_PORT);
	KUNIT_EXPECT_MEMEQ(test, b->buffer + GRH_BYTES, a->buffer, 100);
}

static void inline_data_is_taken_when_posted(struct kunit *test)
{
	struct rig_end *a = rig_create_end(test, 0, IB_QPT_RC);
	struct rig_end *b = rig_create_end(test, 1, IB_QPT_RC);
	char text[] = "gathered";
	struct ib_sge sges[] = { { (uintptr_t)text + 6, 2 }, { (uintptr_t)text, 6 } };
	struct ib_send_wr wr = {
		.sg_list = sges, .num_sge = 2, .opcode = IB_WR_SEND,
		.send_flags = IB_SEND_INLINE,
	};

	rig_connect(test, a, b);
	RIG_OK(test, ib_post_send(a->qp, &wr, NULL));
	memset(text, 0, sizeof(text));
	RIG_OK(test, rig_post_recv(b, 1));
	KUNIT_EXPECT_EQ(test, rig_expect(test, b->cq, 1, IB_WC_SUCCESS).byte_len, 8);
	KUNIT_EXPECT_STREQ(test, (char *)b->buffer, "edgather");

	sges[1] = rig_sge(a, 0, SOFTIB_MAX_INLINE);
	KUNIT_EXPECT_EQ(test, ib_post_send(a->qp, &wr, NULL), -EINVAL);
}

static void list_is_posted_up_to_its_first_bad_request(struct kunit *test)
{
	struct rig_end *a = rig_create_end(test, 0, IB_QPT_UC);
	struct ib_send_wr wrs[] = {
		{ .next = &wrs[1], .wr_id = 1, .opcode = IB_WR_SEND,
		  .send_flags = IB_SEND_SIGNALED },
		{ .opcode = IB_WR_SEND, .num_sge = SOFTIB_MAX_SGE + 1 },
		{ .opcode = IB_WR_LSO },
	};
	const struct ib_send_wr *bad = NULL;

	rig_raise(test, a, a, IB_QPS_RTS);
	KUNIT_EXPECT_EQ(test, ib_post_send(a->qp, wrs, &bad), -EINVAL);
	KUNIT_EXPECT_PTR_EQ(test, bad, &wrs[1]);
	rig_expect(test, a->cq, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, ib_post_send(a->qp, &wrs[2], &bad), -EINVAL);
}

static void full_queues_refuse_and_resume(struct kunit *test)
{
	struct rig_end *a = rig_create_end(test, 0, IB_QPT_RC);
	struct rig_end *b = rig_create_end(test, 1, IB_QPT_RC);
	int i;

	rig_connect(test, a, b);
	RIG_OK(test, rig_move(a, IB_QPS_SQD));
	for (i = 0; i < RIG_DEPTH; i++) {
		RIG_OK(test, rig_post_send(a, i, 8));
		RIG_OK(test, rig_post_recv(b, i));
	}
	KUNIT_EXPECT_EQ(test, rig_post_send(a, i, 8), -ENOMEM);
	KUNIT_EXPECT_EQ(test, rig_post_recv(b, i), -ENOMEM);

	RIG_OK(test, rig_move(a, IB_QPS_RTS));
	for (i = 0; i < 4 * RIG_DEPTH; i++) {
		rig_expect(test, b->cq, i, IB_WC_SUCCESS);
		RIG_OK(test, rig_post_recv(b, i + RIG_DEPTH));
		rig_expect(test, a->cq, i, IB_WC_SUCCESS);
		RIG_OK(test, rig_post_send(a, i + RIG_DEPTH, 8));
	}
}

struct handler_log {
	atomic_t running;
	atomic_t completions;
	atomic_t faults;
};

/* Keeps each QP sending, so that several workers complete on the CQ at once. */
static void resend(struct ib_cq *cq, void *context)
{
	struct handler_log *log = context;
	struct ib_wc wc;

	if (atomic_inc_return(&log->running) != 1 || !in_softirq())
		atomic_inc(&log->faults);

	ib_req_notify_cq(cq, IB_CQ_NEXT_COMP);
	while (ib_poll_cq(cq, 1, &wc) == 1) {
		if (wc.status ||
		    (wc.wr_id && rig_post_send(wc.qp->qp_context, wc.wr_id - 1, 8)))
			atomic_inc(&log->faults);
		atomic_inc(&log->completions);
	}
	udelay(100);
	atomic_dec(&log->running);
}

static void handler_runs_alone_and_may_post(struct kunit *test)
{
	struct handler_log *log = kunit_kzalloc(test, sizeof(*log), GFP_KERNEL);
	const int qps = 4, sends = 100;
	struct ib_qp_init_attr init;
	struct rig_end *end;
	struct ib_cq *cq;
	int i;

	KUNIT_ASSERT_NOT_NULL(test, log);
	cq = rig_create_cq(test, 0, qps, resend, log);
	RIG_OK(test, ib_req_notify_cq(cq, IB_CQ_NEXT_COMP));
	for (i = 0; i < qps; i++) {
		end = rig_open(test, 0);
		init = rig_qp_init(end, IB_QPT_UC);
		init.send_cq = cq;
		rig_create_qp(test, end, &init);
		rig_raise(test, end, end, IB_QPS_RTS);
		RIG_OK(test, rig_post_send(end, sends - 1, 8));
	}

	RIG_AWAIT(test, atomic_read(&log->completions) == qps * sends);
	KUNIT_EXPECT_EQ(test, atomic_read(&log->faults), 0);
}

static bool holds_entries(struct ib_cq *cq)
{
	return ib_req_notify_cq(cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0;
}

static void arming_reports_missed_entries_if_asked(struct kunit *test)
{
	struct rig_end *a = rig_create_end(test, 0, IB_QPT_UC);

	rig_raise(test, a, a, IB_QPS_RTS);
	KUNIT_EXPECT_FALSE(test, holds_entries(a->cq));
	RIG_OK(test, rig_post_send(a, 1, 8));
	RIG_AWAIT(test, holds_entries(a->cq));
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(a->cq, IB_CQ_NEXT_COMP), 0);
	rig_expect(test, a->cq, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_FALSE(test, holds_entries(a->cq));
}

static void count_call(struct ib_cq *cq, void *calls)
{
	atomic_inc(calls);
}

static void reset_and_destroy_purge_only_their_qp(struct kunit *test)
{
	atomic_t *calls = kunit_kzalloc(test, sizeof(*calls), GFP_KERNEL);
	struct ib_qp_init_attr init;
	struct rig_end *ends[3];
	struct ib_cq *cq;
	struct ib_wc wc;
	int i;

	KUNIT_ASSERT_NOT_NULL(test, calls);
	cq = rig_create_cq(test, 0, 15, count_call, calls);
	for (i = 0; i < 3; i++) {
		ends[i] = rig_open(test, 0);
		init = rig_qp_init(ends[i], IB_QPT_UC);
		init.recv_cq = cq;
		rig_create_qp(test, ends[i], &init);
		rig_raise(test, ends[i], ends[i], IB_QPS_INIT);
		RIG_OK(test, rig_move(ends[i], IB_QPS_ERR));
	}

	/* The first ten only move the indices, so that the rest wrap around. */
	for (i = 0; i < 22; i++) {
		RIG_OK(test, ib_req_notify_cq(cq, IB_CQ_NEXT_COMP));
		RIG_OK(test, rig_post_recv(ends[i % 3], i));
		RIG_AWAIT(test, atomic_read(calls) == i + 1);
		if (i < 10)
			rig_expect(test, cq, i, IB_WC_WR_FLUSH_ERR);
	}

	RIG_OK(test, rig_move(ends[0], IB_QPS_RESET));
	RIG_OK(test, ib_destroy_qp(xchg(&ends[1]->qp, NULL)));
	for (i = 11; i < 22; i += 3)
		rig_expect(test, cq, i, IB_WC_WR_FLUSH_ERR);
	KUNIT_EXPECT_EQ(test, ib_poll_cq(cq, 1, &wc), 0);
}

struct flushed {
	struct ib_cqe cqe;
	atomic_t count;
};

static void count_flush(struct ib_cq *cq, struct ib_wc *wc)
{
	if (wc->status == IB_WC_WR_FLUSH_ERR)
		atomic_inc(&container_of(wc->wr_cqe, struct flushed, cqe)->count);
}

KUNIT_DEFINE_ACTION_WRAPPER(free_cq, ib_free_cq, struct ib_cq *);
KUNIT_DEFINE_ACTION_WRAPPER(destroy_srq, ib_destroy_srq, struct ib_srq *);

static struct rig_end *open_with_poller(struct kunit *test, enum ib_poll_context how)
{
	struct rig_end *end = rig_open(test, 0);

	end->cq = ib_alloc_cq(end->pd->device, NULL, 4 * RIG_DEPTH, 1, how);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, end->cq);
	rig_defer(test, free_cq, end->cq);
	return end;
}

static void drain(struct kunit *test, enum ib_qp_type type, enum ib_poll_context how)
{
	struct flushed *flushed = kunit_kzalloc(test, sizeof(*flushed), GFP_KERNEL);
	struct rig_end *end = open_with_poller(test, how);
	struct ib_qp_init_attr init = rig_qp_init(end, type);
	struct ib_ud_wr send = { .wr = { .wr_cqe = &flushed->cqe, .opcode = IB_WR_SEND } };
	struct ib_recv_wr recv = { .wr_cqe = &flushed->cqe };
	int i;

	KUNIT_ASSERT_NOT_NULL(test, flushed);
	flushed->cqe.done = count_flush;
	send.ah = rig_create_ah(test, end->pd, RIG_LID(1));
	rig_create_qp(test, end, &init);
	rig_raise(test, end, end, IB_QPS_SQD);
	for (i = 0; i < 5; i++) {
		RIG_OK(test, ib_post_send(end->qp, &send.wr, NULL));
		RIG_OK(test, ib_post_recv(end->qp, &recv, NULL));
	}

	ib_drain_qp(end->qp);
	KUNIT_EXPECT_EQ(test, atomic_read(&flushed->count), 10);
}

static void draining_flushes_unsignalled_requests(struct kunit *test)
{
	drain(test, IB_QPT_RC, IB_POLL_SOFTIRQ);
	drain(test, IB_QPT_UC, IB_POLL_DIRECT);
	drain(test, IB_QPT_UD, IB_POLL_WORKQUEUE);
}

static struct ib_srq *create_srq(struct kunit *test, struct rig_end *end, u32 max_wr)
{
	struct ib_srq_init_attr init = { .attr = { max_wr, 1 } };
	struct ib_srq *srq = ib_create_srq(end->pd, &init);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, srq);
	rig_defer(test, destroy_srq, srq);
	return srq;
}

static void draining_a_qp_on_an_srq_reaches_its_last_request(struct kunit *test)
{
	struct rig_end *end = open_with_poller(test, IB_POLL_WORKQUEUE);
	struct ib_qp_init_attr init = rig_qp_init(end, IB_QPT_RC);

	init.srq = create_srq(test, end, 4);
	rig_create_qp(test, end, &init);
	rig_raise(test, end, end, IB_QPS_RTS);
	KUNIT_EXPECT_EQ(test, rig_post_recv(end, 1), -EINVAL);

	ib_drain_qp(end->qp);
	RIG_AWAIT(test, READ_ONCE(end->events) == BIT(IB_EVENT_QP_LAST_WQE_REACHED));
}

static void resized_srq_keeps_its_requests(struct kunit *test)
{
	struct rig_end *a = rig_create_end(test, 0, IB_QPT_RC);
	struct rig_end *b = rig_open(test, 1);
	struct ib_qp_init_attr init = rig_qp_init(b, IB_QPT_RC);
	struct ib_sge sge = rig_sge(b, 0, 64);
	struct ib_recv_wr wr = { .sg_list = &sge, .num_sge = 1 };
	struct ib_srq_attr attr = { .max_wr = 7 };
	int i;

	init.srq = create_srq(test, b, 3);
	rig_create_qp(test, b, &init);
	rig_connect(test, a, b);
	for (; wr.wr_id < 3; wr.wr_id++)
		RIG_OK(test, ib_post_srq_recv(init.srq, &wr, NULL));
	KUNIT_EXPECT_EQ(test, ib_post_srq_recv(init.srq, &wr, NULL), -ENOMEM);
	RIG_OK(test, ib_modify_srq(init.srq, &attr, IB_SRQ_MAX_WR));
	RIG_OK(test, ib_post_srq_recv(init.srq, &wr, NULL));

	for (i = 0; i < 4; i++) {
		RIG_OK(test, rig_post_send(a, i, 64));
		KUNIT_EXPECT_PTR_EQ(test, rig_expect(test, b->cq, i, IB_WC_SUCCESS).qp, b->qp);
	}
}

static struct kunit_case consumer_cases[] = {
	KUNIT_CASE(datagram_is_sent_with_interrupts_off),
	KUNIT_CASE(inline_data_is_taken_when_posted),
	KUNIT_CASE(list_is_posted_up_to_its_first_bad_request),
	KUNIT_CASE(full_queues_refuse_and_resume),
	KUNIT_CASE(handler_runs_alone_and_may_post),
	KUNIT_CASE(arming_reports_missed_entries_if_asked),
	KUNIT_CASE(reset_and_destroy_purge_only_their_qp),
	KUNIT_CASE(draining_flushes_unsignalled_requests),
	KUNIT_CASE(draining_a_qp_on_an_srq_reaches_its_last_request),
	KUNIT_CASE(resized_srq_keeps_its_requests),
	{}
};

static struct kunit_suite consumer_suite = {
	.name = "softib_consumer",
	.init = rig_init_active,
	.test_cases = consumer_cases,
};

kunit_test_suite(consumer_suite);

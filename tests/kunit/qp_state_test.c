// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The QP state table, IBA 10.3.1, and what each state lets a consumer post. */

#include "rig.h"

#define ANYWHERE (BIT(IB_QPS_RESET) | BIT(IB_QPS_ERR))

static const enum ib_qp_type types[] = { IB_QPT_RC, IB_QPT_UC, IB_QPT_UD };

/* SQE is missing, as only an error leads there. */
static const struct {
	enum ib_qp_state from;
	unsigned long allowed;
} table[] = {
	{ IB_QPS_RESET, BIT(IB_QPS_RESET) | BIT(IB_QPS_INIT) },
	{ IB_QPS_INIT, ANYWHERE | BIT(IB_QPS_INIT) | BIT(IB_QPS_RTR) },
	{ IB_QPS_RTR, ANYWHERE | BIT(IB_QPS_RTS) },
	{ IB_QPS_RTS, ANYWHERE | BIT(IB_QPS_RTS) | BIT(IB_QPS_SQD) },
	{ IB_QPS_SQD, ANYWHERE | BIT(IB_QPS_RTS) | BIT(IB_QPS_SQD) },
	{ IB_QPS_ERR, ANYWHERE },
};

static void enter(struct kunit *test, struct rig_end *end, enum ib_qp_state state)
{
	RIG_OK(test, rig_move(end, IB_QPS_RESET));
	rig_raise(test, end, end, state == IB_QPS_ERR ? IB_QPS_RTS : state);
	if (state == IB_QPS_ERR)
		RIG_OK(test, rig_move(end, state));
}

static void try_move(struct kunit *test, struct rig_end *end, enum ib_qp_state from,
		     enum ib_qp_state to, bool allowed)
{
	struct ib_qp_attr attr;
	int mask;

	enter(test, end, from);
	mask = rig_step(end, end, to, &attr);
	if (to <= from)
		mask = IB_QP_STATE;

	KUNIT_EXPECT_EQ_MSG(test, ib_modify_qp(end->qp, &attr, mask), allowed ? 0 : -EINVAL,
			    "type %d from %d to %d", end->qp->qp_type, from, to);
	KUNIT_EXPECT_EQ(test, rig_state(test, end), allowed ? to : from);
}

static void only_the_tables_moves_succeed(struct kunit *test)
{
	struct rig_end *end;
	int type, row, to;

	for (type = 0; type < ARRAY_SIZE(types); type++) {
		end = rig_create_end(test, 0, types[type]);
		for (row = 0; row < ARRAY_SIZE(table); row++)
			for (to = IB_QPS_RESET; to <= IB_QPS_ERR; to++)
				try_move(test, end, table[row].from, to,
					 table[row].allowed & BIT(to));
	}
}

static void expect_exact_mask(struct kunit *test, struct rig_end *end,
			      enum ib_qp_state state)
{
	struct ib_qp_attr attr;
	unsigned long mask = rig_step(end, end, state, &attr);
	unsigned int bit = 1;

	for_each_set_bit_from(bit, &mask, BITS_PER_TYPE(int))
		KUNIT_EXPECT_EQ_MSG(test, ib_modify_qp(end->qp, &attr, mask & ~BIT(bit)),
				    -EINVAL, "to %d without bit %u", state, bit);
	KUNIT_EXPECT_EQ(test, ib_modify_qp(end->qp, &attr, mask | IB_QP_CAP), -EINVAL);
	KUNIT_EXPECT_EQ(test, ib_modify_qp(end->qp, &attr, mask | IB_QP_RATE_LIMIT),
			-EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, rig_state(test, end), state - 1);
	RIG_OK(test, ib_modify_qp(end->qp, &attr, mask));
}

static void each_required_attribute_is_required(struct kunit *test)
{
	struct rig_end *end;
	int type, state;

	for (type = 0; type < ARRAY_SIZE(types); type++) {
		end = rig_create_end(test, 0, types[type]);
		for (state = IB_QPS_INIT; state <= IB_QPS_RTS; state++)
			expect_exact_mask(test, end, state);
	}
}

static void states_out_of_range_are_refused(struct kunit *test)
{
	struct rig_end *end = rig_create_end(test, 0, IB_QPT_UD);
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTS, .cur_qp_state = IB_QPS_ERR + 1 };

	enter(test, end, IB_QPS_RTS);
	KUNIT_EXPECT_EQ(test, rig_move(end, IB_QPS_ERR + 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, ib_modify_qp(end->qp, &attr, IB_QP_STATE | IB_QP_CUR_STATE),
			-EINVAL);
}

static void posting_waits_for_the_right_state(struct kunit *test)
{
	struct rig_end *end = rig_create_end(test, 0, IB_QPT_UC);
	int state;

	for (state = IB_QPS_RESET; state <= IB_QPS_SQD; state++) {
		enter(test, end, state);
		KUNIT_EXPECT_EQ(test, rig_post_recv(end, 1), state >= IB_QPS_INIT ? 0 : -EINVAL);
		KUNIT_EXPECT_EQ(test, rig_post_send(end, 2, 8), state >= IB_QPS_RTS ? 0 : -EINVAL);
	}
}

/* As ib_mad does after a send has failed. */
static void send_queue_error_has_a_way_back(struct kunit *test)
{
	struct rig_end *end = rig_create_end(test, 0, IB_QPT_UD);
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTS, .cur_qp_state = IB_QPS_SQE };
	struct ib_sge sge = rig_sge(end, 0, 8);
	struct ib_ud_wr wr = {
		.wr = { .wr_id = 1, .sg_list = &sge, .num_sge = 1, .opcode = IB_WR_SEND },
		.ah = rig_create_ah(test, end->pd, RIG_LID(1)),
		.remote_qpn = 9,
	};

	enter(test, end, IB_QPS_RTS);
	sge.lkey ^= 0x7700;
	RIG_OK(test, ib_post_send(end->qp, &wr.wr, NULL));
	rig_expect(test, end->cq, 1, IB_WC_LOC_PROT_ERR);
	KUNIT_EXPECT_EQ(test, rig_state(test, end), IB_QPS_SQE);

	RIG_OK(test, ib_modify_qp(end->qp, &attr, IB_QP_STATE | IB_QP_CUR_STATE));
	sge.lkey = end->pd->local_dma_lkey;
	wr.wr.send_flags = IB_SEND_SIGNALED;
	RIG_OK(test, ib_post_send(end->qp, &wr.wr, NULL));
	rig_expect(test, end->cq, 1, IB_WC_SUCCESS);
}

static struct kunit_case qp_state_cases[] = {
	KUNIT_CASE(only_the_tables_moves_succeed),
	KUNIT_CASE(each_required_attribute_is_required),
	KUNIT_CASE(states_out_of_range_are_refused),
	KUNIT_CASE(posting_waits_for_the_right_state),
	KUNIT_CASE(send_queue_error_has_a_way_back),
	{}
};

static struct kunit_suite qp_state_suite = {
	.name = "softib_qp_state",
	.init = rig_init_active,
	.test_cases = qp_state_cases,
};

kunit_test_suite(qp_state_suite);

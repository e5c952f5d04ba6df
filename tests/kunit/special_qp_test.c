// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* QP0 and QP1, shared by many agents that send more than their queues hold. */

#include "rig.h"

#define AGENTS		8
/* Twice ib_mad's send queue, and half of its receive queue. */
#define REQUESTS	256

struct crowd {
	struct ib_mad_agent *agents[AGENTS];
	struct ib_ah *ah;
	struct completion gate;
	atomic_t replies;
	atomic_t finished;
	atomic_t failures;
	u8 class;
};

static void request_finished(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct crowd *crowd = agent->context;

	if (wc->status != IB_WC_SUCCESS)
		atomic_inc(&crowd->failures);
	atomic_inc(&crowd->finished);
	ib_free_send_mad(wc->send_buf);
}

/* While this waits, ib_mad reaps no completion, so its send queue fills. */
static void reply_arrived(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
			  struct ib_mad_recv_wc *wc)
{
	struct crowd *crowd = agent->context;

	if (!wc->recv_buf.mad->mad_hdr.status && buf && buf->mad_agent == agent)
		atomic_inc(&crowd->replies);
	wait_for_completion_timeout(&crowd->gate, RIG_PATIENCE);
	ib_free_recv_mad(wc);
}

static void disperse(void *context)
{
	struct crowd *crowd = context;
	struct ib_mad_agent *agent;
	int i;

	complete_all(&crowd->gate);
	for (i = 0; i < AGENTS; i++) {
		agent = xchg(&crowd->agents[i], NULL);
		if (agent)
			ib_unregister_mad_agent(agent);
	}
}

static void send_request(struct kunit *test, struct crowd *crowd, u32 number)
{
	struct ib_mad_agent *agent = crowd->agents[number % AGENTS];
	u32 qpn = agent->qp->qp_num;
	struct ib_mad_send_buf *buf;
	struct ib_mad_hdr *hdr;

	buf = ib_create_send_mad(agent, qpn, 0, 0, IB_MGMT_MAD_HDR, IB_MGMT_MAD_DATA,
				 GFP_KERNEL, IB_MGMT_BASE_VERSION);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, buf);
	hdr = buf->mad;
	*hdr = rig_mad(test, crowd->class, IB_MGMT_METHOD_GET,
		       qpn ? cpu_to_be16(1) : IB_SMP_ATTR_NODE_INFO)->mad_hdr;
	hdr->tid = cpu_to_be64((u64)agent->hi_tid << 32 | number);
	buf->ah = crowd->ah;
	buf->timeout_ms = jiffies_to_msecs(RIG_PATIENCE);
	RIG_OK(test, ib_post_send_mad(buf, NULL));
}

/* Returns with the send queue full and the rest of the requests behind it. */
static struct crowd *overfill(struct kunit *test, enum ib_qp_type type, u8 class)
{
	struct crowd *crowd = kunit_kzalloc(test, sizeof(*crowd), GFP_KERNEL);
	struct ib_mad_agent *agent;
	int i;

	KUNIT_ASSERT_NOT_NULL(test, crowd);
	init_completion(&crowd->gate);
	crowd->class = class;
	crowd->ah = rig_create_ah(test, rig_open(test, 0)->pd, RIG_LID(1));
	rig_defer(test, disperse, crowd);
	for (i = 0; i < AGENTS; i++) {
		agent = ib_register_mad_agent(rig_device(0), RIG_PORT, type, NULL, 0,
					      request_finished, reply_arrived, crowd, 0);
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, agent);
		crowd->agents[i] = agent;
	}

	send_request(test, crowd, 0);
	RIG_AWAIT(test, atomic_read(&crowd->replies) == 1);
	for (i = 1; i < REQUESTS; i++)
		send_request(test, crowd, i);

	return crowd;
}

static void expect_all_answered(struct kunit *test, struct crowd *crowd)
{
	complete_all(&crowd->gate);
	RIG_AWAIT(test, atomic_read(&crowd->finished) == REQUESTS);
	KUNIT_EXPECT_EQ(test, atomic_read(&crowd->replies), REQUESTS);
	KUNIT_EXPECT_EQ(test, atomic_read(&crowd->failures), 0);
}

static void full_qp0_resumes(struct kunit *test)
{
	expect_all_answered(test, overfill(test, IB_QPT_SMI,
					   IB_MGMT_CLASS_SUBN_LID_ROUTED));
}

static void full_qp1_resumes(struct kunit *test)
{
	expect_all_answered(test, overfill(test, IB_QPT_GSI, IB_MGMT_CLASS_PERF_MGMT));
}

static void leaving_agents_get_each_request_back(struct kunit *test)
{
	struct crowd *crowd = overfill(test, IB_QPT_GSI, IB_MGMT_CLASS_PERF_MGMT);

	disperse(crowd);
	KUNIT_EXPECT_EQ(test, atomic_read(&crowd->finished), REQUESTS);
}

static void a_port_has_only_one_of_each(struct kunit *test)
{
	struct rig_end *end = rig_open(test, 0);
	struct ib_qp_init_attr init;
	int type;

	for (type = IB_QPT_SMI; type <= IB_QPT_GSI; type++) {
		init = rig_qp_init(end, type);
		init.port_num = RIG_PORT;
		KUNIT_EXPECT_TRUE(test, IS_ERR(ib_create_qp(end->pd, &init)));
		init.port_num = RIG_PORT + 1;
		KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_qp(end->pd, &init)), -EINVAL);
	}
}

static struct kunit_case special_qp_cases[] = {
	KUNIT_CASE(full_qp0_resumes),
	KUNIT_CASE(full_qp1_resumes),
	KUNIT_CASE(leaving_agents_get_each_request_back),
	KUNIT_CASE(a_port_has_only_one_of_each),
	{}
};

static struct kunit_suite special_qp_suite = {
	.name = "softib_special_qp",
	.init = rig_init_active,
	.test_cases = special_qp_cases,
};

kunit_test_suite(special_qp_suite);

// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Node 0's traps, on their way to whichever port is its subnet manager. */

#include <linux/unaligned.h>

#include "rig.h"

#define NOTICE_TRAP_NUMBER	4
#define NOTICE_ISSUER_LID	6

/* Keeps the first trap that arrives. */
struct manager {
	struct ib_mad trap;
	struct completion arrived;
	u16 slid;
	u32 src_qp;
};

static void receive_trap(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
			 struct ib_mad_recv_wc *wc)
{
	struct manager *manager = agent->context;

	if (!completion_done(&manager->arrived)) {
		manager->trap = *wc->recv_buf.mad;
		manager->slid = wc->wc->slid;
		manager->src_qp = wc->wc->src_qp;
		complete_all(&manager->arrived);
	}
	ib_free_recv_mad(wc);
}

KUNIT_DEFINE_ACTION_WRAPPER(unregister_agent, ib_unregister_mad_agent,
			    struct ib_mad_agent *);

static struct manager *start_manager(struct kunit *test, u32 node, u8 class)
{
	struct ib_mad_reg_req request = { .mgmt_class = class, .mgmt_class_version = 1 };
	struct manager *manager = kunit_kzalloc(test, sizeof(*manager), GFP_KERNEL);
	bool smi = class == IB_MGMT_CLASS_SUBN_LID_ROUTED;
	struct ib_mad_agent *agent;

	KUNIT_ASSERT_NOT_NULL(test, manager);
	init_completion(&manager->arrived);
	set_bit(IB_MGMT_METHOD_TRAP, request.method_mask);
	agent = ib_register_mad_agent(rig_device(node), RIG_PORT,
				      smi ? IB_QPT_SMI : IB_QPT_GSI, &request, 0,
				      NULL, receive_trap, manager, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, agent);
	rig_defer(test, unregister_agent, agent);
	return manager;
}

static void name_manager(struct kunit *test, u32 node)
{
	struct ib_smp *set = rig_get_attr(test, 0, IB_SMP_ATTR_PORT_INFO);

	rig_port_info(set)->sm_lid = cpu_to_be16(RIG_LID(node));
	RIG_OK(test, rig_set_attr(test, 0, set));
}

static void raise_trap(struct kunit *test, u8 class, u64 tid)
{
	struct ib_mad *trap = rig_mad(test, class, IB_MGMT_METHOD_TRAP,
				      IB_SMP_ATTR_NOTICE);

	trap->mad_hdr.tid = cpu_to_be64(tid);
	KUNIT_EXPECT_EQ(test, rig_process_mad(0, 0, trap, rig_mad(test, 0, 0, 0)),
			IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED);
}

static u64 await_trap(struct kunit *test, struct manager *manager)
{
	RIG_AWAIT(test, completion_done(&manager->arrived));
	KUNIT_EXPECT_EQ(test, manager->slid, RIG_LID(0));
	return be64_to_cpu(manager->trap.mad_hdr.tid);
}

static void new_description_is_sent_as_trap_144(struct kunit *test)
{
	struct manager *manager = start_manager(test, 1, IB_MGMT_CLASS_SUBN_LID_ROUTED);
	struct ib_device_modify modify = { .node_desc = "renamed" };
	const u8 *notice = ((struct ib_smp *)&manager->trap)->data;

	name_manager(test, 1);
	RIG_OK(test, ib_modify_device(rig_device(0), IB_DEVICE_MODIFY_NODE_DESC, &modify));

	await_trap(test, manager);
	KUNIT_EXPECT_EQ(test, manager->src_qp, 0);
	KUNIT_EXPECT_EQ(test, get_unaligned_be16(notice + NOTICE_TRAP_NUMBER), 144);
	KUNIT_EXPECT_EQ(test, get_unaligned_be16(notice + NOTICE_ISSUER_LID), RIG_LID(0));
	KUNIT_EXPECT_STREQ(test, (char *)rig_get_attr(test, 0, IB_SMP_ATTR_NODE_DESC)->data,
			   "renamed");
}

static void general_services_trap_goes_by_qp1(struct kunit *test)
{
	struct manager *manager = start_manager(test, 1, IB_MGMT_CLASS_PERF_MGMT);

	name_manager(test, 1);
	raise_trap(test, IB_MGMT_CLASS_PERF_MGMT, 7);
	KUNIT_EXPECT_EQ(test, await_trap(test, manager), 7);
	KUNIT_EXPECT_EQ(test, manager->src_qp, 1);
}

static void trap_with_no_manager_is_dropped(struct kunit *test)
{
	struct manager *manager = start_manager(test, 1, IB_MGMT_CLASS_SUBN_LID_ROUTED);

	raise_trap(test, IB_MGMT_CLASS_SUBN_LID_ROUTED, 1);
	name_manager(test, 1);
	raise_trap(test, IB_MGMT_CLASS_SUBN_LID_ROUTED, 2);
	KUNIT_EXPECT_EQ(test, await_trap(test, manager), 2);
}

static void traps_follow_the_manager(struct kunit *test)
{
	struct manager *remote = start_manager(test, 1, IB_MGMT_CLASS_SUBN_LID_ROUTED);
	struct manager *local = start_manager(test, 0, IB_MGMT_CLASS_SUBN_LID_ROUTED);

	name_manager(test, 1);
	raise_trap(test, IB_MGMT_CLASS_SUBN_LID_ROUTED, 1);
	name_manager(test, 0);
	raise_trap(test, IB_MGMT_CLASS_SUBN_LID_ROUTED, 2);
	KUNIT_EXPECT_EQ(test, await_trap(test, remote), 1);
	KUNIT_EXPECT_EQ(test, await_trap(test, local), 2);
}

static struct kunit_case trap_cases[] = {
	KUNIT_CASE(new_description_is_sent_as_trap_144),
	KUNIT_CASE(general_services_trap_goes_by_qp1),
	KUNIT_CASE(trap_with_no_manager_is_dropped),
	KUNIT_CASE(traps_follow_the_manager),
	{}
};

static struct kunit_suite trap_suite = {
	.name = "softib_trap",
	.init = rig_init_active,
	.test_cases = trap_cases,
};

kunit_test_suite(trap_suite);

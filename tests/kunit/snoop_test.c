// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The events that a subnet manager's Sets raise on node 0. */

#include <rdma/ib_cache.h>

#include "rig.h"

struct listener {
	struct ib_event_handler handler;
	unsigned long events;
};

static void note_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct listener *listener = container_of(handler, struct listener, handler);

	if (event->element.port_num == RIG_PORT)
		set_bit(event->event, &listener->events);
}

KUNIT_DEFINE_ACTION_WRAPPER(stop_listening, ib_unregister_event_handler,
			    struct ib_event_handler *);

static int snoop_init(struct kunit *test)
{
	struct listener *listener;

	RIG_OK(test, rig_init(test));
	listener = kunit_kzalloc(test, sizeof(*listener), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, listener);
	INIT_IB_EVENT_HANDLER(&listener->handler, rig_device(0), note_event);
	ib_register_event_handler(&listener->handler);
	rig_defer(test, stop_listening, &listener->handler);
	test->priv = listener;
	return 0;
}

static unsigned long take_events(struct kunit *test)
{
	struct listener *listener = test->priv;

	flush_workqueue(ib_wq);
	return xchg(&listener->events, 0);
}

static unsigned long events_of(struct kunit *test, struct ib_smp *set)
{
	RIG_OK(test, rig_set_attr(test, 0, set));
	return take_events(test);
}

static void new_lid_or_lmc_is_reported_once(struct kunit *test)
{
	struct ib_smp *set = rig_get_attr(test, 0, IB_SMP_ATTR_PORT_INFO);

	rig_port_info(set)->lid = cpu_to_be16(8);
	KUNIT_EXPECT_EQ(test, events_of(test, set), BIT(IB_EVENT_LID_CHANGE));
	KUNIT_EXPECT_EQ(test, events_of(test, set), 0);

	rig_port_info(set)->mkeyprot_resv_lmc = 2;
	set->attr_mod = cpu_to_be32(RIG_PORT);
	KUNIT_EXPECT_EQ(test, events_of(test, set), BIT(IB_EVENT_LID_CHANGE));
}

static void new_sm_lid_or_sl_is_reported_once(struct kunit *test)
{
	struct ib_smp *set = rig_get_attr(test, 0, IB_SMP_ATTR_PORT_INFO);

	rig_port_info(set)->sm_lid = cpu_to_be16(9);
	KUNIT_EXPECT_EQ(test, events_of(test, set), BIT(IB_EVENT_SM_CHANGE));
	KUNIT_EXPECT_EQ(test, events_of(test, set), 0);

	rig_port_info(set)->neighbormtu_mastersmsl |= 3;
	KUNIT_EXPECT_EQ(test, events_of(test, set), BIT(IB_EVENT_SM_CHANGE));
}

static void reregistration_is_reported_each_time(struct kunit *test)
{
	struct ib_smp *set = rig_get_attr(test, 0, IB_SMP_ATTR_PORT_INFO);

	rig_port_info(set)->clientrereg_resv_subnetto |= 0x80;
	KUNIT_EXPECT_EQ(test, events_of(test, set), BIT(IB_EVENT_CLIENT_REREGISTER));
	KUNIT_EXPECT_EQ(test, events_of(test, set), BIT(IB_EVENT_CLIENT_REREGISTER));
}

static void refused_set_reports_nothing(struct kunit *test)
{
	struct ib_smp *set = rig_get_attr(test, 0, IB_SMP_ATTR_PORT_INFO);

	rig_port_info(set)->lid = cpu_to_be16(8);
	rig_port_info(set)->clientrereg_resv_subnetto |= 0x80;
	set->attr_mod = cpu_to_be32(RIG_PORT + 1);
	KUNIT_EXPECT_EQ(test, rig_set_attr(test, 0, set),
			IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE);
	KUNIT_EXPECT_EQ(test, take_events(test), 0);
}

static void new_pkey_reaches_the_cache(struct kunit *test)
{
	struct ib_smp *set = rig_get_attr(test, 0, IB_SMP_ATTR_PKEY_TABLE);
	u16 pkey;

	KUNIT_EXPECT_EQ(test, events_of(test, set), 0);

	((__be16 *)set->data)[3] = cpu_to_be16(0x8001);
	KUNIT_EXPECT_EQ(test, events_of(test, set), BIT(IB_EVENT_PKEY_CHANGE));
	RIG_OK(test, ib_get_cached_pkey(rig_device(0), RIG_PORT, 3, &pkey));
	KUNIT_EXPECT_EQ(test, pkey, 0x8001);
	KUNIT_EXPECT_EQ(test, events_of(test, set), 0);
}

/* ib_core keeps GID_CHANGE from its clients, so only its cache shows it. */
static void new_prefix_and_alias_reach_the_cache(struct kunit *test)
{
	struct ib_smp *info = rig_get_attr(test, 0, IB_SMP_ATTR_PORT_INFO);
	struct ib_smp *guids = rig_get_attr(test, 0, IB_SMP_ATTR_GUID_INFO);
	const u64 prefix = 0xfec0000000000007, alias = 0x0253000000000999;
	union ib_gid gid;

	rig_port_info(info)->gid_prefix = cpu_to_be64(prefix);
	events_of(test, info);
	RIG_OK(test, rdma_query_gid(rig_device(0), RIG_PORT, 0, &gid));
	KUNIT_EXPECT_EQ(test, be64_to_cpu(gid.global.subnet_prefix), prefix);

	((__be64 *)guids->data)[2] = cpu_to_be64(alias);
	events_of(test, guids);
	RIG_OK(test, rdma_query_gid(rig_device(0), RIG_PORT, 2, &gid));
	KUNIT_EXPECT_EQ(test, be64_to_cpu(gid.global.subnet_prefix), prefix);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(gid.global.interface_id), alias);
}

static void port_reports_entering_and_leaving_active(struct kunit *test)
{
	struct softib_port_id far_end = { 1, RIG_PORT };
	enum ib_port_state state;

	rig_activate(test);
	RIG_AWAIT(test, take_events(test) & BIT(IB_EVENT_PORT_ACTIVE));

	RIG_OK(test, softib_fabric_set_link(softib_control_fabric(softib_server), far_end,
					    false, NULL));
	RIG_AWAIT(test, take_events(test) & BIT(IB_EVENT_PORT_ERR));
	RIG_OK(test, ib_get_cached_port_state(rig_device(0), RIG_PORT, &state));
	KUNIT_EXPECT_EQ(test, state, IB_PORT_DOWN);
}

static struct kunit_case snoop_cases[] = {
	KUNIT_CASE(new_lid_or_lmc_is_reported_once),
	KUNIT_CASE(new_sm_lid_or_sl_is_reported_once),
	KUNIT_CASE(reregistration_is_reported_each_time),
	KUNIT_CASE(refused_set_reports_nothing),
	KUNIT_CASE(new_pkey_reaches_the_cache),
	KUNIT_CASE(new_prefix_and_alias_reach_the_cache),
	KUNIT_CASE(port_reports_entering_and_leaving_active),
	{}
};

static struct kunit_suite snoop_suite = {
	.name = "softib_snoop",
	.init = snoop_init,
	.test_cases = snoop_cases,
};

kunit_test_suite(snoop_suite);

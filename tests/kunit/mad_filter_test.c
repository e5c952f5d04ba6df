// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Which MADs process_mad gives to the node's agents, and which it passes up. */

#include <rdma/ib_pma.h>

#include "rig.h"

#define PASSED_UP	IB_MAD_RESULT_SUCCESS
#define ANSWERED	(IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY)
#define CONSUMED	(IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED)

#define SUBN		IB_MGMT_CLASS_SUBN_LID_ROUTED
#define DIRECTED	IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE
#define PERF		IB_MGMT_CLASS_PERF_MGMT
#define GET		IB_MGMT_METHOD_GET
#define SET		IB_MGMT_METHOD_SET
#define GET_RESP	IB_MGMT_METHOD_GET_RESP

static const struct {
	const char *what;
	u8 class;
	u8 method;
	u16 attr;
	int result;
} filter_rows[] = {
	{ "NodeInfo", SUBN, GET, 0x11, ANSWERED },
	{ "directed NodeInfo", DIRECTED, GET, 0x11, ANSWERED },
	{ "a Set of a read-only attribute", SUBN, SET, 0x11, ANSWERED },
	{ "an unknown SMP attribute", SUBN, GET, 0x7f, ANSWERED },
	{ "ExtendedPortInfo", SUBN, GET, 0xff90, ANSWERED },
	{ "another vendor's SMP", SUBN, GET, 0xff01, PASSED_UP },
	{ "Get of SMInfo", SUBN, GET, 0x20, PASSED_UP },
	{ "Set of SMInfo", DIRECTED, SET, 0x20, PASSED_UP },
	{ "an SMP's reply", SUBN, GET_RESP, 0x11, PASSED_UP },
	{ "another node's trap", SUBN, IB_MGMT_METHOD_TRAP, 0x02, PASSED_UP },
	{ "TrapRepress", SUBN, IB_MGMT_METHOD_TRAP_REPRESS, 0x02, CONSUMED },
	{ "an SMP of another method", SUBN, IB_MGMT_METHOD_REPORT, 0x11, PASSED_UP },
	{ "a PMA's TrapRepress", PERF, IB_MGMT_METHOD_TRAP_REPRESS, 0x02, PASSED_UP },
	{ "the PMA's ClassPortInfo", PERF, GET, 0x01, ANSWERED },
	{ "a PMA's reply", PERF, GET_RESP, 0x12, PASSED_UP },
	{ "vendor class 0x09", 0x09, GET, 0x01, ANSWERED },
	{ "vendor class 0x0a", 0x0a, GET, 0x01, ANSWERED },
	{ "a vendor's reply", 0x0a, GET_RESP, 0x01, PASSED_UP },
	{ "an SA query", IB_MGMT_CLASS_SUBN_ADM, GET, 0x35, PASSED_UP },
	{ "device management", IB_MGMT_CLASS_DEVICE_MGMT, GET, 0x10, PASSED_UP },
	{ "a CM request", IB_MGMT_CLASS_CM, IB_MGMT_METHOD_SEND, 0x10, PASSED_UP },
	{ "ibping", 0x32, GET, 0, PASSED_UP },
};

static void each_mad_goes_its_way(struct kunit *test)
{
	struct ib_mad *in, *out;
	int i;

	for (i = 0; i < ARRAY_SIZE(filter_rows); i++) {
		const char *what = filter_rows[i].what;

		in = rig_mad(test, filter_rows[i].class, filter_rows[i].method,
			     cpu_to_be16(filter_rows[i].attr));
		in->mad_hdr.tid = cpu_to_be64(1000 + i);
		out = rig_mad(test, 0, 0, 0);
		KUNIT_EXPECT_EQ_MSG(test, rig_process_mad(0, 5, in, out),
				    filter_rows[i].result, "%s", what);
		if (filter_rows[i].result != ANSWERED)
			continue;

		KUNIT_EXPECT_EQ_MSG(test, out->mad_hdr.method, GET_RESP, "%s", what);
		KUNIT_EXPECT_EQ_MSG(test, be64_to_cpu(out->mad_hdr.tid), 1000 + i,
				    "%s", what);
	}
}

static void directed_reply_has_the_direction_bit(struct kunit *test)
{
	struct ib_mad *in = rig_mad(test, DIRECTED, GET, IB_SMP_ATTR_NODE_INFO);
	struct ib_mad *out = rig_mad(test, 0, 0, 0);
	struct ib_node_info *info = (void *)((struct ib_smp *)out)->data;

	KUNIT_ASSERT_EQ(test, rig_process_mad(1, 0xffff, in, out), ANSWERED);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(out->mad_hdr.status), 0x8000);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(info->node_guid), RIG_GUID(1));
}

static void unknown_attribute_is_refused(struct kunit *test)
{
	struct ib_mad *in = rig_mad(test, SUBN, GET, cpu_to_be16(0x7f));
	struct ib_mad *out = rig_mad(test, 0, 0, 0);

	KUNIT_ASSERT_EQ(test, rig_process_mad(0, 5, in, out), ANSWERED);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(out->mad_hdr.status),
			IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
}

static int process_locally(int flags, struct ib_mad *in, struct ib_mad *out)
{
	struct ib_device *ibdev = rig_device(0);
	size_t size = sizeof(*out);
	u16 pkey_index = 0;

	return ibdev->ops.process_mad(ibdev, flags, RIG_PORT, NULL, NULL, in, out,
				      &size, &pkey_index);
}

/* That is how sysfs reads the counters. */
static void request_needs_no_completion(struct kunit *test)
{
	struct ib_mad *in = rig_mad(test, PERF, GET, IB_PMA_PORT_COUNTERS);
	struct ib_pma_portcounters *counters = (void *)((struct ib_pma_mad *)in)->data;
	struct ib_mad *out = rig_mad(test, 0, 0, 0);

	counters->port_select = RIG_PORT;
	KUNIT_ASSERT_EQ(test, process_locally(IB_MAD_IGNORE_MKEY, in, out), ANSWERED);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(out->mad_hdr.status), 0);
}

static void only_the_kernel_skips_the_mkey_check(struct kunit *test)
{
	struct ib_smp *set = rig_get_attr(test, 0, IB_SMP_ATTR_PORT_INFO);
	struct ib_mad *get = rig_mad(test, SUBN, GET, IB_SMP_ATTR_PORT_INFO);
	struct ib_mad *out = rig_mad(test, 0, 0, 0);

	rig_port_info(set)->mkey = cpu_to_be64(0x5ec2e7);
	rig_port_info(set)->mkeyprot_resv_lmc = 2 << 6;
	RIG_OK(test, rig_set_attr(test, 0, set));

	KUNIT_EXPECT_EQ(test, rig_process_mad(0, 5, get, out), CONSUMED);
	KUNIT_EXPECT_EQ(test, process_locally(IB_MAD_IGNORE_MKEY, get, out), ANSWERED);
}

static struct kunit_case filter_cases[] = {
	KUNIT_CASE(each_mad_goes_its_way),
	KUNIT_CASE(directed_reply_has_the_direction_bit),
	KUNIT_CASE(unknown_attribute_is_refused),
	KUNIT_CASE(request_needs_no_completion),
	KUNIT_CASE(only_the_kernel_skips_the_mkey_check),
	{}
};

static struct kunit_suite filter_suite = {
	.name = "softib_mad_filter",
	.init = rig_init,
	.test_cases = filter_cases,
};

kunit_test_suite(filter_suite);

// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating and destroying devices and their objects. */

#include "rig.h"

static void qp_gets_at_least_what_it_asks(struct kunit *test)
{
	static const struct ib_qp_cap caps[] = {
		{ 0, 0, 0, 0, 0 },
		{ 1, 1, 1, 1, 0 },
		{ 16, 17, 4, 3, 100 },
		{ 16384, 2, SOFTIB_MAX_SGE, SOFTIB_MAX_SGE, SOFTIB_MAX_INLINE },
	};
	struct rig_end *end = rig_open(test, 0);
	const struct ib_device_attr *limits = &end->pd->device->attrs;
	struct ib_qp_init_attr init;
	struct ib_qp *qp;
	int i;

	for (i = 0; i < ARRAY_SIZE(caps); i++) {
		init = rig_qp_init(end, IB_QPT_RC);
		init.cap = caps[i];
		qp = ib_create_qp(end->pd, &init);
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
		KUNIT_EXPECT_GT(test, qp->qp_num, 1);
		KUNIT_EXPECT_GE(test, init.cap.max_send_wr, caps[i].max_send_wr);
		KUNIT_EXPECT_GE(test, init.cap.max_recv_wr, caps[i].max_recv_wr);
		KUNIT_EXPECT_GE(test, init.cap.max_send_sge, caps[i].max_send_sge);
		KUNIT_EXPECT_GE(test, init.cap.max_recv_sge, caps[i].max_recv_sge);
		KUNIT_EXPECT_GE(test, init.cap.max_inline_data, caps[i].max_inline_data);
		KUNIT_EXPECT_LE(test, init.cap.max_send_wr, limits->max_qp_wr);
		KUNIT_EXPECT_LE(test, init.cap.max_send_sge, limits->max_send_sge);
		KUNIT_EXPECT_LE(test, init.cap.max_recv_sge, limits->max_recv_sge);
		RIG_OK(test, ib_destroy_qp(qp));
	}
}

static void what_the_device_lacks_is_refused(struct kunit *test)
{
	struct ib_cq_init_attr cq = { .cqe = 1, .flags = IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN };
	struct rig_end *end = rig_open(test, 0);
	struct ib_device *ibdev = end->pd->device;
	struct ib_qp_init_attr init;

	init = rig_qp_init(end, IB_QPT_RAW_PACKET);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_qp(end->pd, &init)), -EOPNOTSUPP);
	init = rig_qp_init(end, IB_QPT_RAW_IPV6);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_qp(end->pd, &init)), -EOPNOTSUPP);
	init = rig_qp_init(end, IB_QPT_UD);
	init.create_flags = IB_QP_CREATE_IPOIB_UD_LSO;
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_qp(end->pd, &init)), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_cq(ibdev, NULL, NULL, NULL, &cq)), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_alloc_mr(end->pd, IB_MR_TYPE_SG_GAPS, 1)), -EOPNOTSUPP);
}

static void sizes_past_the_limits_are_refused(struct kunit *test)
{
	struct rig_end *end = rig_open(test, 0);
	struct ib_device *ibdev = end->pd->device;
	struct ib_cq_init_attr cq = { .cqe = ibdev->attrs.max_cqe + 1 };
	struct ib_srq_init_attr srq = { .attr = { ibdev->attrs.max_srq_wr + 1, 1 } };
	u32 pages = ibdev->attrs.max_fast_reg_page_list_len + 1;
	struct ib_qp_init_attr init = rig_qp_init(end, IB_QPT_RC);

	init.cap.max_recv_wr = ibdev->attrs.max_qp_wr + 1;
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_qp(end->pd, &init)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_cq(ibdev, NULL, NULL, NULL, &cq)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_srq(end->pd, &srq)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_alloc_mr(end->pd, IB_MR_TYPE_MEM_REG, pages)), -EINVAL);
}

static int attach(u32 node, const char *name, struct softib_error *error)
{
	struct softib_attach_request request = { node, name };

	return softib_control_attach(softib_server, &request, error);
}

static void detached_node_can_return_under_a_new_name(struct kunit *test)
{
	static const char * const bad_names[] = { "", "a/b", "ib%s", "..", "a b" };
	struct softib_error error;
	int i;

	KUNIT_EXPECT_EQ(test, attach(1, NULL, &error), -EBUSY);
	KUNIT_EXPECT_STREQ(test, error.text, "the node is attached already, as softib1");

	RIG_OK(test, softib_control_detach(softib_server, RIG_GUID(1), NULL));
	KUNIT_EXPECT_NULL(test, rig_device(1));
	KUNIT_EXPECT_EQ(test, attach(1, "softib0", &error), -EEXIST);
	KUNIT_EXPECT_EQ(test, attach(RIG_NODES, NULL, &error), -ENOENT);
	for (i = 0; i < ARRAY_SIZE(bad_names); i++)
		KUNIT_EXPECT_EQ(test, attach(1, bad_names[i], &error), -EINVAL);

	RIG_OK(test, attach(1, "lab_1", &error));
	KUNIT_EXPECT_STREQ(test, dev_name(&rig_device(1)->dev), "lab_1");
	KUNIT_EXPECT_EQ(test, be64_to_cpu(rig_device(1)->node_guid), RIG_GUID(1));
	KUNIT_EXPECT_PTR_NE(test, rig_device(0)->dev.parent, rig_device(1)->dev.parent);
}

/* As unloading rdma_rxe does. */
static void unregistering_behind_our_back_is_a_detach(struct kunit *test)
{
	ib_unregister_device(rig_device(0));
	KUNIT_EXPECT_NULL(test, rig_device(0));

	RIG_OK(test, attach(0, NULL, NULL));
	KUNIT_EXPECT_STREQ(test, dev_name(&rig_device(0)->dev), "softib0");
}

static int replace(struct kunit *test, const struct softib_attach_request requests[2])
{
	return softib_control_replace(softib_server, rig_build_fabric(test, 3), requests, 2, NULL);
}

static void fabric_is_replaced_whole_or_not_at_all(struct kunit *test)
{
	static const struct softib_attach_request same_node[] = { { 2 }, { 2 } };
	static const struct softib_attach_request no_node[] = { { 0 }, { 3 } };
	static const struct softib_attach_request same_name[] = { { 0, "a" }, { 1, "a" } };
	static const struct softib_attach_request good[] = { { 1 }, { 2, "softib0" } };
	u32 index = rig_device(0)->index;

	KUNIT_EXPECT_EQ(test, replace(test, same_node), -EBUSY);
	KUNIT_EXPECT_EQ(test, replace(test, no_node), -ENOENT);
	KUNIT_EXPECT_EQ(test, replace(test, same_name), -EEXIST);
	KUNIT_ASSERT_NOT_NULL(test, rig_device(0));
	KUNIT_EXPECT_EQ(test, rig_device(0)->index, index);

	RIG_OK(test, replace(test, good));
	KUNIT_EXPECT_NULL(test, rig_device(0));
	KUNIT_EXPECT_STREQ(test, dev_name(&rig_device(2)->dev), "softib0");
	KUNIT_EXPECT_STREQ(test, dev_name(&rig_device(1)->dev), "softib1");
}

static struct kunit_case lifetime_cases[] = {
	KUNIT_CASE(qp_gets_at_least_what_it_asks),
	KUNIT_CASE(what_the_device_lacks_is_refused),
	KUNIT_CASE(sizes_past_the_limits_are_refused),
	KUNIT_CASE(detached_node_can_return_under_a_new_name),
	KUNIT_CASE(unregistering_behind_our_back_is_a_detach),
	KUNIT_CASE(fabric_is_replaced_whole_or_not_at_all),
	{}
};

static struct kunit_suite lifetime_suite = {
	.name = "softib_lifetime",
	.init = rig_init,
	.test_cases = lifetime_cases,
};

kunit_test_suite(lifetime_suite);

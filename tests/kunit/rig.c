// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

#include <linux/module.h>

#include "rig.h"

#define PORT_STATE_MASK		0x0f
#define PHYS_STATE_MASK		0xf0

void rig_defer(struct kunit *test, kunit_action_t *action, void *object)
{
	RIG_OK(test, kunit_add_action_or_reset(test, action, object));
}

static int build_fabric(u32 nodes, struct softib_fabric **fabric)
{
	struct softib_cable_record cable = {
		.ends = { { 0, RIG_PORT }, { 1, RIG_PORT } },
	};
	struct softib_builder *builder;
	int err;
	u32 i;

	err = softib_builder_create(NULL, &builder, NULL);
	if (err)
		return err;

	for (i = 0; !err && i < nodes; i++) {
		struct softib_node_record node = {
			.guid = RIG_GUID(i),
			.type = SOFTIB_NODE_CA,
			.num_ports = 1,
			.description = "under test",
		};

		err = softib_builder_add_nodes(builder, &node, 1, NULL);
	}
	if (!err && nodes >= RIG_NODES)
		err = softib_builder_add_cables(builder, &cable, 1, NULL);
	if (err) {
		softib_builder_destroy(builder);
		return err;
	}

	return softib_builder_finish(builder, fabric, NULL);
}

struct softib_fabric *rig_build_fabric(struct kunit *test, u32 nodes)
{
	struct softib_fabric *fabric = NULL;

	RIG_OK(test, build_fabric(nodes, &fabric));
	return fabric;
}

static int load(u32 nodes)
{
	static const struct softib_attach_request requests[] = { { 0 }, { 1 } };
	struct softib_fabric *fabric;
	int err;

	err = build_fabric(nodes, &fabric);
	if (err)
		return err;

	return softib_control_replace(softib_server, fabric, requests, nodes, NULL);
}

static void unload(void *context)
{
	struct kunit *test = context;

	KUNIT_EXPECT_EQ(test, load(0), 0);
}

int rig_init(struct kunit *test)
{
	return load(RIG_NODES) ?: kunit_add_action_or_reset(test, unload, test);
}

struct ib_device *rig_device(u32 node)
{
	struct softib_dev *dev = softib_control_device(softib_server, RIG_GUID(node));

	return dev ? &dev->ibdev : NULL;
}

struct ib_mad *rig_mad(struct kunit *test, u8 class, u8 method, __be16 attr)
{
	struct ib_mad *mad = kunit_kzalloc(test, sizeof(*mad), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, mad);
	mad->mad_hdr.base_version = IB_MGMT_BASE_VERSION;
	mad->mad_hdr.mgmt_class = class;
	mad->mad_hdr.class_version = 1;
	mad->mad_hdr.method = method;
	mad->mad_hdr.attr_id = attr;
	return mad;
}

int rig_process_mad(u32 node, u16 slid, const struct ib_mad *in,
		    struct ib_mad *out)
{
	struct ib_device *ibdev = rig_device(node);
	struct ib_wc wc = { .slid = slid };
	size_t size = sizeof(*out);
	u16 pkey_index = 0;

	return ibdev->ops.process_mad(ibdev, 0, RIG_PORT, &wc, NULL, in, out,
				      &size, &pkey_index);
}

static struct ib_smp *exchange(struct kunit *test, u32 node, void *request)
{
	struct ib_mad *reply = rig_mad(test, 0, 0, 0);

	KUNIT_ASSERT_EQ(test, rig_process_mad(node, RIG_LID(0), request, reply),
			IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY);
	return (struct ib_smp *)reply;
}

struct ib_smp *rig_get_attr(struct kunit *test, u32 node, __be16 attr)
{
	struct ib_smp *smp;

	smp = exchange(test, node, rig_mad(test, IB_MGMT_CLASS_SUBN_LID_ROUTED,
					   IB_MGMT_METHOD_GET, attr));
	RIG_OK(test, be16_to_cpu(smp->status));
	smp->method = IB_MGMT_METHOD_SET;
	if (attr == IB_SMP_ATTR_PORT_INFO) {
		rig_port_info(smp)->linkspeed_portstate &= ~PORT_STATE_MASK;
		rig_port_info(smp)->portphysstate_linkdown &= ~PHYS_STATE_MASK;
	}

	return smp;
}

u16 rig_set_attr(struct kunit *test, u32 node, struct ib_smp *set)
{
	return be16_to_cpu(exchange(test, node, set)->status);
}

/* What a subnet manager does, but for naming itself. */
void rig_activate(struct kunit *test)
{
	struct ib_smp *set;
	u32 state, node;

	for (state = IB_PORT_ARMED; state <= IB_PORT_ACTIVE; state++) {
		for (node = 0; node < RIG_NODES; node++) {
			set = rig_get_attr(test, node, IB_SMP_ATTR_PORT_INFO);
			rig_port_info(set)->lid = cpu_to_be16(RIG_LID(node));
			rig_port_info(set)->linkspeed_portstate |= state;
			RIG_OK(test, rig_set_attr(test, node, set));
		}
	}
}

int rig_init_active(struct kunit *test)
{
	int err = rig_init(test);

	if (!err)
		rig_activate(test);

	return err;
}

static struct rdma_ah_attr address_of(u16 dlid)
{
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_IB };

	rdma_ah_set_dlid(&attr, dlid);
	rdma_ah_set_port_num(&attr, RIG_PORT);
	return attr;
}

static void destroy_ah(void *ah)
{
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
}

struct ib_ah *rig_create_ah(struct kunit *test, struct ib_pd *pd, u16 dlid)
{
	struct rdma_ah_attr attr = address_of(dlid);
	struct ib_ah *ah = rdma_create_ah(pd, &attr, RDMA_CREATE_AH_SLEEPABLE);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, ah);
	rig_defer(test, destroy_ah, ah);
	return ah;
}

KUNIT_DEFINE_ACTION_WRAPPER(destroy_cq, ib_destroy_cq, struct ib_cq *);
KUNIT_DEFINE_ACTION_WRAPPER(dealloc_pd, ib_dealloc_pd, struct ib_pd *);

struct ib_cq *rig_create_cq(struct kunit *test, u32 node, int entries,
			    ib_comp_handler handler, void *context)
{
	struct ib_cq_init_attr attr = { .cqe = entries };
	struct ib_cq *cq;

	cq = ib_create_cq(rig_device(node), handler, NULL, context, &attr);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
	rig_defer(test, destroy_cq, cq);
	return cq;
}

struct rig_end *rig_open(struct kunit *test, u32 node)
{
	struct rig_end *end = kunit_kzalloc(test, sizeof(*end), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, end);
	end->node = node;
	end->buffer = kunit_kzalloc(test, RIG_BUFFER_SIZE, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, end->buffer);
	end->pd = ib_alloc_pd(rig_device(node), 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, end->pd);
	rig_defer(test, dealloc_pd, end->pd);
	end->cq = rig_create_cq(test, node, 4 * RIG_DEPTH, NULL, NULL);
	return end;
}

static void note_event(struct ib_event *event, void *context)
{
	struct rig_end *end = context;

	set_bit(event->event, &end->events);
}

struct ib_qp_init_attr rig_qp_init(struct rig_end *end, enum ib_qp_type type)
{
	return (struct ib_qp_init_attr) {
		.event_handler = note_event,
		.qp_context = end,
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.cap = {
			.max_send_wr = RIG_DEPTH,
			.max_recv_wr = RIG_DEPTH,
			.max_send_sge = 2,
			.max_recv_sge = 2,
			.max_inline_data = 32,
		},
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = type,
	};
}

static void destroy_qp(void *context)
{
	struct rig_end *end = context;

	if (end->qp)
		ib_destroy_qp(end->qp);
}

void rig_create_qp(struct kunit *test, struct rig_end *end,
		   struct ib_qp_init_attr *init)
{
	struct ib_qp *qp = ib_create_qp(end->pd, init);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	end->qp = qp;
	rig_defer(test, destroy_qp, end);
}

struct rig_end *rig_create_end(struct kunit *test, u32 node,
			       enum ib_qp_type type)
{
	struct rig_end *end = rig_open(test, node);
	struct ib_qp_init_attr init = rig_qp_init(end, type);

	rig_create_qp(test, end, &init);
	return end;
}

int rig_step(const struct rig_end *end, const struct rig_end *peer,
	     enum ib_qp_state state, struct ib_qp_attr *attr)
{
	const int path = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN;
	const int responder = IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER;
	const int requester = IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
			      IB_QP_MAX_QP_RD_ATOMIC;
	bool ud = end->qp->qp_type == IB_QPT_UD;
	bool rc = end->qp->qp_type == IB_QPT_RC;

	*attr = (struct ib_qp_attr) {
		.qp_state = state,
		.path_mtu = IB_MTU_1024,
		.qkey = RIG_QKEY,
		.dest_qp_num = peer->qp->qp_num,
		.qp_access_flags = RIG_REMOTE_ACCESS,
		.ah_attr = address_of(RIG_LID(peer->node)),
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = 12,
		.port_num = RIG_PORT,
		.timeout = 18,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	switch (state) {
	case IB_QPS_INIT:
		return IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT |
		       (ud ? IB_QP_QKEY : IB_QP_ACCESS_FLAGS);
	case IB_QPS_RTR:
		return IB_QP_STATE | (ud ? 0 : path) | (rc ? responder : 0);
	case IB_QPS_RTS:
		return IB_QP_STATE | IB_QP_SQ_PSN | (rc ? requester : 0);
	default:
		return IB_QP_STATE;
	}
}

void rig_raise(struct kunit *test, struct rig_end *end,
	       const struct rig_end *peer, enum ib_qp_state state)
{
	struct ib_qp_attr attr;
	int step, mask;

	for (step = IB_QPS_INIT; step <= state; step++) {
		mask = rig_step(end, peer, step, &attr);
		RIG_OK(test, ib_modify_qp(end->qp, &attr, mask));
	}
}

void rig_connect(struct kunit *test, struct rig_end *a, struct rig_end *b)
{
	rig_raise(test, a, b, IB_QPS_RTS);
	rig_raise(test, b, a, IB_QPS_RTS);
}

int rig_move(struct rig_end *end, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	return ib_modify_qp(end->qp, &attr, IB_QP_STATE);
}

enum ib_qp_state rig_state(struct kunit *test, struct rig_end *end)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	RIG_OK(test, ib_query_qp(end->qp, &attr, IB_QP_STATE, &init));
	return attr.qp_state;
}

struct ib_sge rig_sge(const struct rig_end *end, u32 offset, u32 length)
{
	return (struct ib_sge) {
		.addr = ib_dma_map_single(end->pd->device, end->buffer + offset,
					  length, DMA_BIDIRECTIONAL),
		.length = length,
		.lkey = end->pd->local_dma_lkey,
	};
}

int rig_post_recv(struct rig_end *end, u64 wr_id)
{
	struct ib_sge sge = rig_sge(end, 0, RIG_BUFFER_SIZE);
	struct ib_recv_wr wr = { .wr_id = wr_id, .sg_list = &sge, .num_sge = 1 };

	return ib_post_recv(end->qp, &wr, NULL);
}

int rig_post_send(struct rig_end *end, u64 wr_id, u32 length)
{
	struct ib_sge sge = rig_sge(end, 0, length);
	struct ib_send_wr wr = {
		.wr_id = wr_id,
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = IB_WR_SEND,
		.send_flags = IB_SEND_SIGNALED,
	};

	return ib_post_send(end->qp, &wr, NULL);
}

struct ib_wc rig_expect(struct kunit *test, struct ib_cq *cq, u64 wr_id,
			enum ib_wc_status status)
{
	struct ib_wc wc;

	RIG_AWAIT(test, ib_poll_cq(cq, 1, &wc) == 1);
	KUNIT_EXPECT_EQ(test, wc.wr_id, wr_id);
	KUNIT_EXPECT_EQ_MSG(test, wc.status, status, "request %llu", wr_id);
	return wc;
}

MODULE_DESCRIPTION("KUnit tests of softib");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_IMPORT_NS(EXPORTED_FOR_KUNIT_TESTING);

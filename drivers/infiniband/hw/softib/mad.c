// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Management datagrams. The adapter's own agents answer those that are theirs.
 * The provider tells Linux what a subnet manager has changed, and sends the
 * agents' traps on their way.
 */

#include <linux/kref.h>
#include <linux/slab.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>

#include "verbs.h"

#define CLIENT_REREGISTER	0x80

/* A trap may wait in ib_mad's queue, so each holds a count on its handle. */
struct softib_sm {
	struct kref kref;
	struct ib_ah *ah;
};

static void release_sm(struct kref *kref)
{
	struct softib_sm *sm = container_of(kref, struct softib_sm, kref);

	rdma_destroy_ah(sm->ah, 0);
	kfree(sm);
}

static void drop_sm(struct softib_port *port)
{
	lockdep_assert_held(&port->mutex);

	if (port->sm)
		kref_put(&port->sm->kref, release_sm);
	port->sm = NULL;
}

/* Makes the handle, if it is missing and PortInfo names a subnet manager. */
static void find_sm(struct softib_dev *dev, u32 port_num)
{
	struct softib_port *port = &dev->ports[port_num - 1];
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_IB };
	struct softib_sm *sm;

	lockdep_assert_held(&port->mutex);

	if (port->sm || !port->agents[0] || !port->snooped.attr.sm_lid)
		return;

	sm = kmalloc(sizeof(*sm), GFP_KERNEL);
	if (!sm)
		return;

	rdma_ah_set_dlid(&attr, port->snooped.attr.sm_lid);
	rdma_ah_set_sl(&attr, port->snooped.attr.sm_sl);
	rdma_ah_set_port_num(&attr, port_num);
	sm->ah = rdma_create_ah(port->agents[0]->qp->pd, &attr,
				RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(sm->ah)) {
		kfree(sm);
		return;
	}

	kref_init(&sm->kref);
	port->sm = sm;
}

static bool is_smp(const struct ib_mad_hdr *hdr)
{
	return hdr->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
	       hdr->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
}

/* The handle goes first: freeing the buffer may let its PD be destroyed. */
static void free_trap(struct ib_mad_send_buf *buf)
{
	struct softib_sm *sm = buf->context[0];

	kref_put(&sm->kref, release_sm);
	ib_free_send_mad(buf);
}

static void trap_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	free_trap(wc->send_buf);
}

/* A trap that can't be sent is dropped, as its agent repeats it. */
static void forward_trap(struct softib_dev *dev, u32 port_num, u16 pkey_index,
			 const struct ib_mad *trap)
{
	struct softib_port *port = &dev->ports[port_num - 1];
	u32 qpn = is_smp(&trap->mad_hdr) ? 0 : 1;
	struct ib_mad_send_buf *buf;

	mutex_lock(&port->mutex);
	find_sm(dev, port_num);
	if (!port->sm)
		goto out_unlock;

	buf = ib_create_send_mad(port->agents[qpn], qpn, pkey_index, 0,
				 IB_MGMT_MAD_HDR, IB_MGMT_MAD_DATA, GFP_KERNEL,
				 IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf))
		goto out_unlock;

	memcpy(buf->mad, trap, sizeof(*trap));
	kref_get(&port->sm->kref);
	buf->context[0] = port->sm;
	buf->ah = port->sm->ah;
	if (ib_post_send_mad(buf, NULL))
		free_trap(buf);

out_unlock:
	mutex_unlock(&port->mutex);
}

/* Each of these reads the adapter into @snooped, and gives the events due. */

static u32 snoop_port_info(struct softib_hw *hw, u32 port_num,
			   struct softib_snooped *snooped)
{
	struct softib_hw_port_attr old = snooped->attr;
	struct softib_hw_port_attr *now = &snooped->attr;
	u32 events = 0;

	if (softib_hw_query_port(hw, port_num, now))
		return 0;

	if (now->lid != old.lid || now->lmc != old.lmc)
		events |= BIT(IB_EVENT_LID_CHANGE);
	if (now->sm_lid != old.sm_lid || now->sm_sl != old.sm_sl)
		events |= BIT(IB_EVENT_SM_CHANGE);
	if (now->gid_prefix != old.gid_prefix)
		events |= BIT(IB_EVENT_GID_CHANGE);

	return events;
}

static u32 snoop_guids(struct softib_hw *hw, u32 port_num,
		       struct softib_snooped *snooped)
{
	u32 events = 0;
	u64 guid;
	u16 i;

	for (i = 0; i < ARRAY_SIZE(snooped->guids); i++) {
		if (softib_hw_query_guid(hw, port_num, i, &guid) ||
		    guid == snooped->guids[i])
			continue;

		snooped->guids[i] = guid;
		events = BIT(IB_EVENT_GID_CHANGE);
	}

	return events;
}

static u32 snoop_pkeys(struct softib_hw *hw, u32 port_num,
		       struct softib_snooped *snooped)
{
	u32 events = 0;
	u16 i, pkey;

	for (i = 0; i < ARRAY_SIZE(snooped->pkeys); i++) {
		if (softib_hw_query_pkey(hw, port_num, i, &pkey) ||
		    pkey == snooped->pkeys[i])
			continue;

		snooped->pkeys[i] = pkey;
		events = BIT(IB_EVENT_PKEY_CHANGE);
	}

	return events;
}

static u32 snoop_port(struct softib_dev *dev, u32 port_num)
{
	struct softib_snooped *snooped = &dev->ports[port_num - 1].snooped;

	return snoop_port_info(dev->hw, port_num, snooped) |
	       snoop_guids(dev->hw, port_num, snooped) |
	       snoop_pkeys(dev->hw, port_num, snooped);
}

void softib_init_snooping(struct softib_dev *dev)
{
	u32 port_num;

	rdma_for_each_port(&dev->ibdev, port_num) {
		mutex_init(&dev->ports[port_num - 1].mutex);
		snoop_port(dev, port_num);
	}
}

/*
 * Events come from comparing the port with what it was, not from the request,
 * which may repeat old values or have fields that mean "no change".
 */
static void snoop_set(struct softib_dev *dev, u32 port_num,
		      const struct ib_smp *set)
{
	const struct ib_port_info *info = (const void *)set->data;
	unsigned long events = 0;
	struct softib_port *port;
	unsigned int event;

	if (set->attr_id == IB_SMP_ATTR_PORT_INFO) {
		port_num = (be32_to_cpu(set->attr_mod) & 0xff) ?: port_num;
		if (!rdma_is_port_valid(&dev->ibdev, port_num))
			return;
		if (info->clientrereg_resv_subnetto & CLIENT_REREGISTER)
			events = BIT(IB_EVENT_CLIENT_REREGISTER);
	} else if (set->attr_id != IB_SMP_ATTR_PKEY_TABLE &&
		   set->attr_id != IB_SMP_ATTR_GUID_INFO) {
		return;
	}

	port = &dev->ports[port_num - 1];
	mutex_lock(&port->mutex);
	events |= snoop_port(dev, port_num);
	if (events & BIT(IB_EVENT_SM_CHANGE)) {
		drop_sm(port);
		find_sm(dev, port_num);
	}
	for_each_set_bit(event, &events, BITS_PER_TYPE(u32))
		softib_dispatch_port_event(dev, port_num, event);
	mutex_unlock(&port->mutex);
}

/* The node's agents send their traps from LID 0, and never by directed route. */
static bool is_own_trap(const struct ib_mad_hdr *hdr, u16 slid)
{
	return hdr->method == IB_MGMT_METHOD_TRAP && !slid &&
	       hdr->mgmt_class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
}

/*
 * Sees each MAD that arrives, replies too, and the kernel's own requests, which
 * have no @wc. A plain success leaves the MAD to ib_mad's agents.
 */
int softib_process_mad(struct ib_device *ibdev, int flags, u32 port_num,
		       const struct ib_wc *wc, const struct ib_grh *grh,
		       const struct ib_mad *in, struct ib_mad *out,
		       size_t *out_size, u16 *out_pkey_index)
{
	struct softib_dev *dev = to_softib_dev(ibdev);
	const struct ib_mad_hdr *hdr = &in->mad_hdr;
	struct softib_hw_mad_source source = {
		.slid = wc ? wc->slid : be16_to_cpu(IB_LID_PERMISSIVE),
		.port = port_num,
		.ignore_mkey = flags & IB_MAD_IGNORE_MKEY,
	};

	if (wc && is_own_trap(hdr, source.slid)) {
		forward_trap(dev, port_num, wc->pkey_index, in);
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	}

	switch (softib_hw_mad_ifc(dev->hw, &source, in, out)) {
	case SOFTIB_MAD_REPLY:
		break;
	case SOFTIB_MAD_CONSUMED:
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	case SOFTIB_MAD_UNHANDLED:
		return IB_MAD_RESULT_SUCCESS;
	}

	if (is_smp(hdr) && hdr->method == IB_MGMT_METHOD_SET &&
	    !(out->mad_hdr.status & ~IB_SMP_DIRECTION))
		snoop_set(dev, port_num, (const struct ib_smp *)in);

	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

static struct ib_mad_agent *register_agent(struct softib_dev *dev, u32 port_num,
					   enum ib_qp_type type)
{
	return ib_register_mad_agent(&dev->ibdev, port_num, type, NULL, 0,
				     trap_sent, NULL, NULL, 0);
}

static int open_port(struct softib_dev *dev, u32 port_num)
{
	struct softib_port *port = &dev->ports[port_num - 1];
	struct ib_mad_agent *smi, *gsi;

	smi = register_agent(dev, port_num, IB_QPT_SMI);
	if (IS_ERR(smi))
		return PTR_ERR(smi);

	gsi = register_agent(dev, port_num, IB_QPT_GSI);
	if (IS_ERR(gsi)) {
		ib_unregister_mad_agent(smi);
		return PTR_ERR(gsi);
	}

	mutex_lock(&port->mutex);
	port->agents[0] = smi;
	port->agents[1] = gsi;
	find_sm(dev, port_num);
	mutex_unlock(&port->mutex);
	return 0;
}

/* Unregistering waits for process_mad, so it can't hold the port's mutex. */
static void close_port(struct softib_port *port)
{
	struct ib_mad_agent *smi = NULL, *gsi = NULL;

	mutex_lock(&port->mutex);
	swap(port->agents[0], smi);
	swap(port->agents[1], gsi);
	drop_sm(port);
	mutex_unlock(&port->mutex);

	if (smi) {
		ib_unregister_mad_agent(gsi);
		ib_unregister_mad_agent(smi);
	}
}

static void client_remove(struct ib_device *ibdev, void *client_data)
{
	struct softib_dev *dev = to_softib_dev(ibdev);
	u32 port_num;

	softib_enable_port_events(dev, false);
	rdma_for_each_port(ibdev, port_num)
		close_port(&dev->ports[port_num - 1]);
}

static int client_add(struct ib_device *ibdev)
{
	u32 port_num;
	int err;

	if (ibdev->ops.process_mad != softib_process_mad)
		return -EOPNOTSUPP;

	rdma_for_each_port(ibdev, port_num) {
		err = open_port(to_softib_dev(ibdev), port_num);
		if (err) {
			client_remove(ibdev, NULL);
			return err;
		}
	}

	softib_enable_port_events(to_softib_dev(ibdev), true);
	return 0;
}

/*
 * A move to another namespace, or unloading rdma_rxe, tears ib_mad down with no
 * call to the driver. Only a client hears of it early enough to let go.
 */
struct ib_client softib_mad_client = {
	.name = KBUILD_MODNAME,
	.add = client_add,
	.remove = client_remove,
};

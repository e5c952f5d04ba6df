// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Ports: their attributes, tables and events. */

#include <rdma/ib_mad.h>

#include "verbs.h"

int softib_query_port(struct ib_device *ibdev, u32 port_num,
		      struct ib_port_attr *attr)
{
	struct softib_hw_port_attr hw;
	int err;

	err = softib_hw_query_port(to_softib_hw(ibdev), port_num, &hw);
	if (err)
		return err;

	*attr = (struct ib_port_attr) {
		.subnet_prefix = hw.gid_prefix,
		.state = hw.state,
		.max_mtu = hw.max_mtu,
		.active_mtu = hw.active_mtu,
		.gid_tbl_len = SOFTIB_GID_TABLE_SIZE,
		.port_cap_flags = hw.capability_mask,
		.max_msg_sz = SOFTIB_MAX_MESSAGE_BYTES,
		.bad_pkey_cntr = hw.pkey_violations,
		.qkey_viol_cntr = hw.qkey_violations,
		.pkey_tbl_len = SOFTIB_PKEY_TABLE_SIZE,
		.sm_lid = hw.sm_lid,
		.lid = hw.lid,
		.lmc = hw.lmc,
		.max_vl_num = hw.vl_cap,
		.sm_sl = hw.sm_sl,
		.subnet_timeout = hw.subnet_timeout,
		.init_type_reply = hw.init_type_reply,
		.active_width = hw.active_width,
		.active_speed = hw.active_speed,
		.phys_state = hw.phys_state,
		.port_cap_flags2 = hw.capability_mask2,
	};
	return 0;
}

int softib_modify_port(struct ib_device *ibdev, u32 port_num, int mask,
		       struct ib_port_modify *modify)
{
	struct softib_hw_port_modify hw = {
		.set_capabilities = modify->set_port_cap_mask,
		.clear_capabilities = modify->clr_port_cap_mask,
		.reset_qkey_violations = mask & IB_PORT_RESET_QKEY_CNTR,
	};

	if (mask & ~IB_PORT_RESET_QKEY_CNTR)
		return -EOPNOTSUPP;

	return softib_hw_modify_port(to_softib_hw(ibdev), port_num, &hw);
}

int softib_get_port_immutable(struct ib_device *ibdev, u32 port_num,
			      struct ib_port_immutable *immutable)
{
	immutable->pkey_tbl_len = SOFTIB_PKEY_TABLE_SIZE;
	immutable->gid_tbl_len = SOFTIB_GID_TABLE_SIZE;
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

int softib_query_gid(struct ib_device *ibdev, u32 port_num, int index,
		     union ib_gid *gid)
{
	struct softib_hw *hw = to_softib_hw(ibdev);
	struct softib_hw_port_attr attr;
	u64 guid;
	int err;

	err = softib_hw_query_port(hw, port_num, &attr);
	if (err)
		return err;

	err = softib_hw_query_guid(hw, port_num, index, &guid);
	if (err)
		return err;

	/*
	 * The core takes an entry of all zeroes to be empty. It also takes the
	 * port's prefix from the last entry, so that one always has it.
	 */
	if (!guid && index != SOFTIB_GID_TABLE_SIZE - 1)
		attr.gid_prefix = 0;

	gid->global.subnet_prefix = cpu_to_be64(attr.gid_prefix);
	gid->global.interface_id = cpu_to_be64(guid);
	return 0;
}

int softib_query_pkey(struct ib_device *ibdev, u32 port_num, u16 index,
		      u16 *pkey)
{
	return softib_hw_query_pkey(to_softib_hw(ibdev), port_num, index, pkey);
}

void softib_dispatch_port_event(struct softib_dev *dev, u32 port_num,
				enum ib_event_type type)
{
	struct ib_event event = {
		.device = &dev->ibdev,
		.element.port_num = port_num,
		.event = type,
	};

	ib_dispatch_event(&event);
}

static void report_state(struct softib_dev *dev, u32 port_num)
{
	struct softib_port *port = &dev->ports[port_num - 1];

	lockdep_assert_held(&dev->event_lock);

	if (!dev->events_enabled || port->active == port->reported_active)
		return;

	port->reported_active = port->active;
	softib_dispatch_port_event(dev, port_num,
				   port->active ? IB_EVENT_PORT_ACTIVE :
						  IB_EVENT_PORT_ERR);
}

void softib_port_event(void *context, u8 port_num, enum softib_hw_event event)
{
	struct softib_dev *dev = context;

	spin_lock(&dev->event_lock);
	dev->ports[port_num - 1].active = event == SOFTIB_EVENT_PORT_ACTIVE;
	report_state(dev, port_num);
	spin_unlock(&dev->event_lock);
}

/*
 * Links change whenever they like, but ib_core can take events only while the
 * device is enabled. What it missed meanwhile is reported when it is again.
 */
void softib_enable_port_events(struct softib_dev *dev, bool enable)
{
	u32 port_num;

	spin_lock(&dev->event_lock);
	dev->events_enabled = enable;
	rdma_for_each_port(&dev->ibdev, port_num)
		report_state(dev, port_num);
	spin_unlock(&dev->event_lock);
}

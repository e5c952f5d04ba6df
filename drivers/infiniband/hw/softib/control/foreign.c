// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The machine's other RDMA devices. Programs find a device by its GUID, so a CA
 * from a dump of this machine's own cluster could be taken for the real one.
 */

#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include "control.h"
#include "verbs.h"

struct foreign_dev {
	struct list_head list;
	struct ib_device *ibdev;
};

static DEFINE_MUTEX(foreign_mutex);
static LIST_HEAD(foreign_devs);

static bool has_guid(struct ib_device *ibdev, u64 guid)
{
	union ib_gid gid;
	u32 port_num;

	if (ibdev->node_guid == cpu_to_be64(guid))
		return true;

	rdma_for_each_port(ibdev, port_num)
		if (rdma_protocol_ib(ibdev, port_num) &&
		    !rdma_query_gid(ibdev, port_num, 0, &gid) &&
		    gid.global.interface_id == cpu_to_be64(guid))
			return true;
	return false;
}

static int check_guid(u64 guid, struct softib_error *error)
{
	struct foreign_dev *other;
	int err = 0;

	mutex_lock(&foreign_mutex);
	list_for_each_entry(other, &foreign_devs, list)
		if (has_guid(other->ibdev, guid))
			err = softib_fail(error, -EADDRINUSE,
					  "GUID 0x%016llx belongs to %s, a device of this machine; attach another CA",
					  guid, other->ibdev->name);
	mutex_unlock(&foreign_mutex);
	return err;
}

int softib_check_foreign_guids(struct softib_fabric *fabric, u32 node,
			       struct softib_error *error)
{
	struct softib_port_id id = { .node = node };
	struct softib_node_state state;
	struct softib_port_state port;
	int err;

	err = softib_fabric_query_node(fabric, node, &state) ?:
	      check_guid(state.record.guid, error);
	while (!err && id.port++ < state.record.num_ports)
		err = softib_fabric_query_port(fabric, id, &port) ?:
		      check_guid(port.guid, error);
	return err;
}

bool softib_is_foreign_name(void *host, const char *name)
{
	struct foreign_dev *other;
	bool found = false;

	mutex_lock(&foreign_mutex);
	list_for_each_entry(other, &foreign_devs, list)
		found |= !strncmp(other->ibdev->name, name, IB_DEVICE_NAME_MAX);
	mutex_unlock(&foreign_mutex);
	return found;
}

static int foreign_add(struct ib_device *ibdev)
{
	struct foreign_dev *other;

	if (ibdev->ops.process_mad == softib_process_mad)
		return -EOPNOTSUPP;

	other = kzalloc(sizeof(*other), GFP_KERNEL);
	if (!other)
		return -ENOMEM;
	other->ibdev = ibdev;
	ib_set_client_data(ibdev, &softib_foreign_client, other);

	mutex_lock(&foreign_mutex);
	list_add(&other->list, &foreign_devs);
	mutex_unlock(&foreign_mutex);
	return 0;
}

static void foreign_remove(struct ib_device *ibdev, void *client_data)
{
	struct foreign_dev *other = client_data;

	mutex_lock(&foreign_mutex);
	list_del(&other->list);
	mutex_unlock(&foreign_mutex);
	kfree(other);
}

struct ib_client softib_foreign_client = {
	.name = KBUILD_MODNAME "_guids",
	.add = foreign_add,
	.remove = foreign_remove,
	.no_kverbs_req = true,
};

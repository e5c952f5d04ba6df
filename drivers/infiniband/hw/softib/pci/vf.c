// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Virtual functions: enabling them, and what "ip link set ... vf" gives them. */

#include <linux/if_link.h>

#include "pci.h"

static void sync_links(struct work_struct *work)
{
	struct softib_adapter *adapter = container_of(work, struct softib_adapter, vf_work);

	softib_control_sync_vf_links(adapter->server, adapter);
}

void softib_vfs_init(struct softib_adapter *adapter)
{
	spin_lock_init(&adapter->vf_lock);
	INIT_WORK(&adapter->vf_work, sync_links);
}

static int reset_vfs(struct pci_dev *pdev, int count)
{
	struct softib_adapter *adapter = softib_adapter_of(pdev->bus);
	struct softib_error error;
	int err;

	spin_lock(&adapter->vf_lock);
	adapter->vf_count = count;
	memset(adapter->vfs, 0, sizeof(adapter->vfs));
	spin_unlock(&adapter->vf_lock);

	err = softib_control_set_vfs(adapter->server, adapter, count, &error);
	if (err && err != -ENODEV)
		pci_err(pdev, "can't have %d virtual functions: %s\n", count, error.text);

	return err;
}

int softib_sriov_configure(struct pci_dev *pdev, int count)
{
	int err = 0;

	if (count) {
		err = reset_vfs(pdev, count) ?: pci_enable_sriov(pdev, count);
		if (!err)
			return count;
	}

	pci_disable_sriov(pdev);
	reset_vfs(pdev, 0);
	return err;
}

void softib_query_vf(void *handle, u32 function, struct softib_vf *vf)
{
	struct softib_adapter *adapter = handle;
	const struct softib_vf_settings *given = &adapter->vfs[function - 1];
	u64 own = adapter->description.first_vf_guid + function - 1;

	spin_lock(&adapter->vf_lock);
	vf->node_guid = given->node_guid ?: own;
	vf->port_guid = given->port_guid ?: own;
	vf->disabled = given->link_state == IFLA_VF_LINK_STATE_DISABLE;
	spin_unlock(&adapter->vf_lock);
}

/* NULL unless that virtual function is enabled. */
static struct softib_adapter *adapter_with_vf(struct ib_device *ibdev, int vf)
{
	struct softib_adapter *adapter = softib_adapter_of(to_pci_dev(ibdev->dev.parent)->bus);

	return vf >= 0 && vf < READ_ONCE(adapter->vf_count) ? adapter : NULL;
}

static int set_vf_link_state(struct ib_device *ibdev, int vf, u32 port, int state)
{
	struct softib_adapter *adapter = adapter_with_vf(ibdev, vf);

	if (!adapter || state < 0 || state > IFLA_VF_LINK_STATE_DISABLE)
		return -EINVAL;

	spin_lock(&adapter->vf_lock);
	adapter->vfs[vf].link_state = state;
	spin_unlock(&adapter->vf_lock);
	queue_work(system_long_wq, &adapter->vf_work);
	return 0;
}

static int get_vf_config(struct ib_device *ibdev, int vf, u32 port,
			 struct ifla_vf_info *info)
{
	struct softib_adapter *adapter = adapter_with_vf(ibdev, vf);

	if (!adapter)
		return -EINVAL;

	info->linkstate = READ_ONCE(adapter->vfs[vf].link_state);
	return 0;
}

/* It counts from the next bind. ib-sriov-cni takes a GUID back by setting all its bits. */
static int set_vf_guid(struct ib_device *ibdev, int vf, u32 port, u64 guid, int type)
{
	struct softib_adapter *adapter = adapter_with_vf(ibdev, vf);

	if (!adapter)
		return -EINVAL;
	if (guid == U64_MAX)
		guid = 0;

	spin_lock(&adapter->vf_lock);
	if (type == IFLA_VF_IB_NODE_GUID)
		adapter->vfs[vf].node_guid = guid;
	else
		adapter->vfs[vf].port_guid = guid;
	spin_unlock(&adapter->vf_lock);
	return 0;
}

static int get_vf_guid(struct ib_device *ibdev, int vf, u32 port,
		       struct ifla_vf_guid *node_guid, struct ifla_vf_guid *port_guid)
{
	struct softib_adapter *adapter = adapter_with_vf(ibdev, vf);
	struct softib_vf given;

	if (!adapter)
		return -EINVAL;

	softib_query_vf(adapter, vf + 1, &given);
	node_guid->guid = given.node_guid;
	port_guid->guid = given.port_guid;
	return 0;
}

const struct ib_device_ops softib_vf_ops = {
	.get_vf_config = get_vf_config,
	.get_vf_guid = get_vf_guid,
	.set_vf_guid = set_vf_guid,
	.set_vf_link_state = set_vf_link_state,
};

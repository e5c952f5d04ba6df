// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a device says of itself, through the verbs and in sysfs. */

#include <linux/sysfs.h>

#include "odp.h"
#include "verbs.h"

#define FW_MAJOR 1ULL
#define FW_MINOR 0ULL
#define FW_PATCH 0ULL

#define DEVICE_CAPS (IB_DEVICE_BAD_PKEY_CNTR | IB_DEVICE_BAD_QKEY_CNTR | \
		     IB_DEVICE_AUTO_PATH_MIG | IB_DEVICE_CHANGE_PHY_PORT | \
		     IB_DEVICE_CURR_QP_STATE_MOD | \
		     IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SYS_IMAGE_GUID | \
		     IB_DEVICE_RC_RNR_NAK_GEN | IB_DEVICE_SRQ_RESIZE | \
		     IB_DEVICE_MEM_WINDOW | IB_DEVICE_MEM_WINDOW_TYPE_2B | \
		     IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_ATOMIC_WRITE)

int softib_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			struct ib_udata *udata)
{
	struct softib_hw_node_attr node;

	if (udata && udata->inlen && !ib_is_udata_cleared(udata, 0, udata->inlen))
		return -EOPNOTSUPP;

	softib_hw_query_node(to_softib_hw(ibdev), &node);
	*attr = (struct ib_device_attr) {
		.fw_ver = FW_MAJOR << 32 | FW_MINOR << 16 | FW_PATCH,
		.sys_image_guid = cpu_to_be64(node.sys_image_guid),
		.max_mr_size = U64_MAX,
		.page_size_cap = SOFTIB_PAGE_SIZES,
		/* Not NodeInfo's, which may be those of a real adapter. */
		.vendor_id = SOFTIB_VENDOR_ID,
		.vendor_part_id = SOFTIB_CA_DEVICE_ID,
		.hw_ver = node.revision,
		.max_qp = SOFTIB_MAX_QP,
		.max_qp_wr = SOFTIB_MAX_WR,
		.device_cap_flags = DEVICE_CAPS,
		.kernel_cap_flags = to_softib_dev(ibdev)->is_vf ? IBK_VIRTUAL_FUNCTION : 0,
		.max_send_sge = softib_max_sge(ibdev),
		.max_recv_sge = softib_max_sge(ibdev),
		.max_sge_rd = softib_max_sge(ibdev),
		.max_cq = SOFTIB_MAX_CQ,
		.max_cqe = SOFTIB_MAX_CQE,
		.max_mr = SOFTIB_MAX_MR,
		.max_pd = SOFTIB_MAX_PD,
		.max_qp_rd_atom = SOFTIB_MAX_RD_ATOMIC,
		.max_res_rd_atom = SOFTIB_MAX_RD_ATOMIC * SOFTIB_MAX_QP,
		.max_qp_init_rd_atom = SOFTIB_MAX_RD_ATOMIC,
		.atomic_cap = IB_ATOMIC_HCA,
		.masked_atomic_cap = IB_ATOMIC_NONE,
		.max_mw = SOFTIB_MAX_MW,
		.max_mcast_grp = SOFTIB_MAX_MCAST_GROUPS,
		.max_mcast_qp_attach = SOFTIB_MAX_MCAST_QPS,
		.max_total_mcast_qp_attach = SOFTIB_MAX_MCAST_GROUPS *
					     SOFTIB_MAX_MCAST_QPS,
		.max_ah = SOFTIB_MAX_AH,
		.max_srq = SOFTIB_MAX_SRQ,
		.max_srq_wr = SOFTIB_MAX_WR,
		.max_srq_sge = softib_max_sge(ibdev),
		.max_fast_reg_page_list_len = SOFTIB_MAX_FAST_REG_PAGES,
		.max_pkeys = SOFTIB_PKEY_TABLE_SIZE,
		.local_ca_ack_delay = SOFTIB_MIN_ACK_TIMEOUT,
	};
	softib_odp_set_caps(attr);
	return 0;
}

int softib_modify_device(struct ib_device *ibdev, int mask,
			 struct ib_device_modify *modify)
{
	struct softib_dev *dev = to_softib_dev(ibdev);

	if (mask & ~(IB_DEVICE_MODIFY_SYS_IMAGE_GUID | IB_DEVICE_MODIFY_NODE_DESC))
		return -EOPNOTSUPP;

	mutex_lock(&dev->modify_mutex);
	if (mask & IB_DEVICE_MODIFY_SYS_IMAGE_GUID) {
		ibdev->attrs.sys_image_guid = cpu_to_be64(modify->sys_image_guid);
		softib_hw_set_sys_image_guid(dev->hw, modify->sys_image_guid);
	}
	if (mask & IB_DEVICE_MODIFY_NODE_DESC) {
		memcpy(ibdev->node_desc, modify->node_desc,
		       sizeof(ibdev->node_desc));
		softib_hw_set_description(dev->hw, modify->node_desc);
	}
	mutex_unlock(&dev->modify_mutex);
	return 0;
}

void softib_get_fw_str(struct ib_device *ibdev, char *str)
{
	snprintf(str, IB_FW_VERSION_NAME_MAX, "%llu.%llu.%llu", FW_MAJOR,
		 FW_MINOR, FW_PATCH);
}

static ssize_t hca_type_show(struct device *device,
			     struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "softib\n");
}
static DEVICE_ATTR_RO(hca_type);

static ssize_t board_id_show(struct device *device,
			     struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "SOFTIB_%uP\n",
			  rdma_device_to_ibdev(device)->phys_port_cnt);
}
static DEVICE_ATTR_RO(board_id);

static ssize_t hw_rev_show(struct device *device, struct device_attribute *attr,
			   char *buf)
{
	return sysfs_emit(buf, "%x\n", rdma_device_to_ibdev(device)->attrs.hw_ver);
}
static DEVICE_ATTR_RO(hw_rev);

static struct attribute *softib_attrs[] = {
	&dev_attr_hca_type.attr,
	&dev_attr_board_id.attr,
	&dev_attr_hw_rev.attr,
	NULL
};

const struct attribute_group softib_attr_group = {
	.attrs = softib_attrs,
};

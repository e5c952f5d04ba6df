// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a device: from a CA of the fabric to an ib_device, and back. */

#include <linux/cpumask.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/slab.h>

#include "odp.h"
#include "uabi.h"
#include "verbs.h"

/* Binds to the parents only so that sysfs names their driver. */
static struct platform_driver parent_driver = {
	.driver = {
		.name = KBUILD_MODNAME,
		.suppress_bind_attrs = true,
	},
};

static const struct softib_hw_ops hw_ops = {
	.completion = softib_cq_completion,
	.cq_event = softib_cq_event,
	.qp_event = softib_qp_event,
	.srq_event = softib_srq_event,
	.port_event = softib_port_event,
};

/*
 * Undoes as much of softib_dev_create() as was done. ib_core calls it when it
 * has unregistered the device, which it also does when rdma_rxe is unloaded.
 */
static void softib_dealloc_driver(struct ib_device *ibdev)
{
	struct softib_dev *dev = to_softib_dev(ibdev);

	if (dev->hw)
		softib_hw_close(dev->hw);
	if (dev->ca)
		softib_fabric_detach(dev->ca);
	platform_device_unregister(dev->parent);
	ibdev->dev.parent = NULL;
	kfree(dev->ports);
	WRITE_ONCE(dev->released, true);
	schedule_work(dev->on_release);
}

static const struct ib_device_ops device_ops = {
	.owner = THIS_MODULE,
	.device_group = &softib_attr_group,

	.alloc_hw_port_stats = softib_alloc_hw_port_stats,
	.alloc_mr = softib_alloc_mr,
	.alloc_mw = softib_alloc_mw,
	.alloc_pd = softib_alloc_pd,
	.attach_mcast = softib_attach_mcast,
	.create_ah = softib_create_ah,
	.create_cq = softib_create_cq,
	.create_qp = softib_create_qp,
	.create_srq = softib_create_srq,
	.create_user_ah = softib_create_user_ah,
	.dealloc_driver = softib_dealloc_driver,
	.dealloc_mw = softib_dealloc_mw,
	.dealloc_pd = softib_dealloc_pd,
	.dereg_mr = softib_dereg_mr,
	.destroy_ah = softib_destroy_ah,
	.destroy_cq = softib_destroy_cq,
	.destroy_qp = softib_destroy_qp,
	.destroy_srq = softib_destroy_srq,
	.detach_mcast = softib_detach_mcast,
	.get_dev_fw_str = softib_get_fw_str,
	.get_dma_mr = softib_get_dma_mr,
	.get_hw_stats = softib_get_hw_stats,
	.get_port_immutable = softib_get_port_immutable,
	.map_mr_sg = softib_map_mr_sg,
	.modify_device = softib_modify_device,
	.modify_port = softib_modify_port,
	.modify_qp = softib_modify_qp,
	.modify_srq = softib_modify_srq,
	.poll_cq = softib_poll_cq,
	.post_recv = softib_post_recv,
	.post_send = softib_post_send,
	.post_srq_recv = softib_post_srq_recv,
	.process_mad = softib_process_mad,
	.query_ah = softib_query_ah,
	.query_device = softib_query_device,
	.query_gid = softib_query_gid,
	.query_pkey = softib_query_pkey,
	.query_port = softib_query_port,
	.query_qp = softib_query_qp,
	.query_srq = softib_query_srq,
	.reg_user_mr = softib_reg_user_mr,
	.req_notify_cq = softib_req_notify_cq,
	.resize_user_cq = softib_resize_cq,

	INIT_RDMA_OBJ_SIZE(ib_ah, softib_ah, ibah),
	INIT_RDMA_OBJ_SIZE(ib_cq, softib_cq, ibcq),
	INIT_RDMA_OBJ_SIZE(ib_mw, softib_mw, ibmw),
	INIT_RDMA_OBJ_SIZE(ib_pd, softib_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_qp, softib_qp, ibqp),
	INIT_RDMA_OBJ_SIZE(ib_srq, softib_srq, ibsrq),
};

static int add_platform_parent(struct softib_dev *dev)
{
	struct platform_device *parent;

	parent = platform_device_register_simple(KBUILD_MODNAME,
						 PLATFORM_DEVID_AUTO, NULL, 0);
	if (IS_ERR(parent))
		return PTR_ERR(parent);

	dev->parent = parent;
	dev->ibdev.dev.parent = &parent->dev;
	return 0;
}

static int power_on(struct softib_dev *dev, const struct softib_node_record *node)
{
	struct ib_device *ibdev = &dev->ibdev;
	struct softib_hw *hw;
	int err;

	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->node_guid = cpu_to_be64(node->guid);
	ibdev->phys_port_cnt = node->num_ports;
	/* Vectors only spread ib_core's pollers: handlers run where the work did. */
	ibdev->num_comp_vectors = max(num_online_cpus(), 2U);
	memcpy(ibdev->node_desc, node->description, sizeof(ibdev->node_desc));

	dev->ports = kcalloc(node->num_ports, sizeof(*dev->ports), GFP_KERNEL);
	if (!dev->ports)
		return -ENOMEM;

	err = softib_hw_open(dev->ca, &hw_ops, dev, &hw);
	if (err)
		return err;
	dev->hw = hw;

	softib_init_snooping(dev);
	return 0;
}

struct softib_dev *softib_dev_create(struct softib_fabric *fabric, u32 node, bool on_pci,
				     struct work_struct *on_release,
				     struct softib_error *error)
{
	struct softib_node_state state;
	struct softib_dev *dev;
	struct softib_ca *ca;
	int err;

	dev = ib_alloc_device(softib_dev, ibdev);
	if (!dev)
		return ERR_PTR(softib_fail(error, -ENOMEM, "out of memory"));

	ib_set_device_ops(&dev->ibdev, &device_ops);
	softib_uabi_set_ops(&dev->ibdev);
	softib_odp_set_ops(&dev->ibdev);
	mutex_init(&dev->qps_mutex);
	INIT_LIST_HEAD(&dev->qps);
	mutex_init(&dev->modify_mutex);
	spin_lock_init(&dev->event_lock);
	dev->on_release = on_release;
	/* Unregistering drops ib_core's reference, and may happen at any time. */
	get_device(&dev->ibdev.dev);

	err = softib_fabric_attach(fabric, node, &ca, error);
	if (err)
		goto err_destroy;
	dev->ca = ca;

	err = softib_fabric_query_node(fabric, node, &state) ?:
	      (on_pci ? 0 : add_platform_parent(dev)) ?:
	      power_on(dev, &state.record);
	if (err) {
		softib_fail_to(error, err, "start the adapter");
		goto err_destroy;
	}

	return dev;

err_destroy:
	softib_dev_destroy(dev);
	return ERR_PTR(err);
}

int softib_dev_register(struct softib_dev *dev, const char *name)
{
	int err = ib_register_device(&dev->ibdev, name, NULL);

	if (err)
		return err;
	dev->registered = true;

	/* ib_core ignores a client that fails, but the device is no use then. */
	return READ_ONCE(dev->events_enabled) ? 0 : -ENOMEM;
}

void softib_dev_fail(struct softib_dev *dev)
{
	spin_lock(&dev->event_lock);
	if (dev->events_enabled)
		softib_dispatch_port_event(dev, 0, IB_EVENT_DEVICE_FATAL);
	spin_unlock(&dev->event_lock);

	softib_fail_qps(dev);
}

void softib_dev_destroy(struct softib_dev *dev)
{
	if (dev->registered)
		ib_unregister_device(&dev->ibdev);
	else
		ib_dealloc_device(&dev->ibdev);
	put_device(&dev->ibdev.dev);
}

int __init softib_device_init(void)
{
	int err;

	softib_name_counters();
	err = softib_odp_init();
	if (err)
		return err;

	err = platform_driver_register(&parent_driver);
	if (err)
		goto err_odp_exit;

	err = ib_register_client(&softib_mad_client);
	if (err)
		goto err_unregister_driver;

	return 0;

err_unregister_driver:
	platform_driver_unregister(&parent_driver);
err_odp_exit:
	softib_odp_exit();
	return err;
}

void softib_device_exit(void)
{
	ib_unregister_client(&softib_mad_client);
	platform_driver_unregister(&parent_driver);
	softib_odp_exit();
}

// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The control server, and its devices as ib_devices. */

#include <linux/ktime.h>

#include "control.h"
#include "pci/pci.h"

static_assert(SOFTIB_DEVICE_NAME_SIZE == IB_DEVICE_NAME_MAX);

struct softib_control *softib_server;

/* ib_core releases a device under locks that the server's own is outside of. */
static void reap(struct work_struct *work)
{
	struct softib_control *control = READ_ONCE(softib_server);

	if (control)
		softib_control_reap(control);
}

static DECLARE_WORK(reap_work, reap);

static int create(struct softib_fabric *fabric, u32 node, bool on_pci,
		  void **device, struct softib_error *error)
{
	struct softib_dev *dev = softib_dev_create(fabric, node, on_pci, &reap_work, error);
	int err;

	if (IS_ERR(dev))
		return PTR_ERR(dev);

	err = softib_check_foreign_guids(fabric, node, error);
	if (err)
		softib_dev_destroy(dev);
	else
		*device = dev;

	return err;
}

static int create_device(void *host, struct softib_fabric *fabric, u32 node,
			 void **device, struct softib_error *error)
{
	return create(fabric, node, false, device, error);
}

static int publish_device(void *device, const char *name, struct softib_error *error)
{
	int err = softib_dev_register(device, name ?: "softib%d");

	return err ? softib_fail_to(error, err, "register a device") : 0;
}

static void destroy_device(void *device)
{
	softib_dev_destroy(device);
}

/* A rename doesn't wait for the server's lock, and frees dev_name(). */
static bool device_name(void *device, char name[SOFTIB_DEVICE_NAME_SIZE])
{
	struct softib_dev *dev = device;

	strscpy(name, dev->ibdev.name, SOFTIB_DEVICE_NAME_SIZE);
	return !READ_ONCE(dev->released);
}

/* ib_core keeps copies of these. */
static void device_changed(void *device, const struct softib_node_record *node)
{
	struct softib_dev *dev = device;

	mutex_lock(&dev->modify_mutex);
	memcpy(dev->ibdev.node_desc, node->description, sizeof(dev->ibdev.node_desc));
	dev->ibdev.attrs.sys_image_guid = cpu_to_be64(node->sys_image_guid);
	dev->ibdev.attrs.hw_ver = node->revision;
	mutex_unlock(&dev->modify_mutex);
}

#ifdef SOFTIB_PCI
static int create_pci_device(void *host, struct softib_fabric *fabric, u32 node,
			     void **device, struct softib_error *error)
{
	return create(fabric, node, true, device, error);
}

static void fail_device(void *device)
{
	softib_dev_fail(device);
}

static const struct softib_function_ops function_ops = {
	.create = softib_adapter_create,
	.destroy = softib_adapter_destroy,
	.address = softib_adapter_address,
	.set_link = softib_adapter_set_link,
	.query_vf = softib_query_vf,
	.create_device = create_pci_device,
	.adopt_device = softib_pci_adopt_device,
	.fail_device = fail_device,
};
#endif

static const struct softib_control_ops ops = {
	.create_device = create_device,
	.publish_device = publish_device,
	.destroy_device = destroy_device,
	.device_name = device_name,
	.device_changed = device_changed,
	.name_is_foreign = softib_is_foreign_name,
	.add_remote = softib_udp_add,
	.remove_remote = softib_udp_remove,
	.send = softib_nl_send,
	.congested = softib_nl_congested,
	.listening = softib_nl_listening,
	.multicast = softib_nl_multicast,
	.wall_clock_ns = ktime_get_real_ns,
#ifdef SOFTIB_PCI
	.functions = &function_ops,
#endif
};

int __init softib_host_init(void)
{
	int err;

	err = ib_register_client(&softib_foreign_client);
	if (err)
		return err;

	err = softib_control_create(&ops, NULL, &softib_server);
	if (err) {
		ib_unregister_client(&softib_foreign_client);
		return err;
	}

	softib_pci_init(softib_server);
	return 0;
}

/* Destroying the devices queues the work again. */
void softib_host_exit(void)
{
	struct softib_control *control = softib_server;

	softib_pci_exit();
	WRITE_ONCE(softib_server, NULL);
	flush_work(&reap_work);
	softib_control_destroy(control);
	cancel_work_sync(&reap_work);
	ib_unregister_client(&softib_foreign_client);
}

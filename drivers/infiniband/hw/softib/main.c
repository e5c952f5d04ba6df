// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The module, and the fabric that its parameters describe. */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/crc32.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/utsname.h>

#include "control/control.h"

/* libibumad sees no more on one CA. */
#define MAX_PORTS		9
#define GUIDS_PER_FABRIC	((SOFTIB_MAX_NODE_PORTS + 1) * SOFTIB_DEFAULT_GUID_STEP)
#define SWITCH_NODE		0

static unsigned int hcas = SOFTIB_DEFAULT_CAS;
module_param(hcas, uint, 0444);
MODULE_PARM_DESC(hcas, "Adapters to attach, all on one switch; 0 for an empty fabric (default 2)");

static unsigned int ports = 1;
module_param(ports, uint, 0444);
MODULE_PARM_DESC(ports, "Ports of each adapter, 1 to " __stringify(MAX_PORTS) " (default 1)");

static unsigned long long guid_base;
module_param(guid_base, ullong, 0444);
MODULE_PARM_DESC(guid_base, "GUID of the switch; adapter N's is 16 * (N + 1) more (default: from the host name)");

static int __init check_parameters(struct softib_error *error)
{
	if (ports < 1 || ports > MAX_PORTS)
		return softib_fail(error, -EINVAL,
				   "ports=%u: an adapter has 1 to %d ports",
				   ports, MAX_PORTS);
	if (hcas > SOFTIB_MAX_NODE_PORTS / ports)
		return softib_fail(error, -EINVAL,
				   "hcas=%u ports=%u: the switch has at most %d ports",
				   hcas, ports, SOFTIB_MAX_NODE_PORTS);
	if (guid_base > U64_MAX - GUIDS_PER_FABRIC)
		return softib_fail(error, -EINVAL,
				   "guid_base=%#llx leaves no room for the GUIDs after it",
				   guid_base);

	return 0;
}

static u64 __init guid_from_host_name(void)
{
	const char *name = utsname()->nodename;

	return SOFTIB_DEFAULT_GUID(crc32_le(~0U, name, strlen(name)));
}

static int __init add_switch(struct softib_builder *builder,
			     struct softib_error *error)
{
	struct softib_node_record node = {
		.guid = guid_base,
		.vendor_id = SOFTIB_VENDOR_ID,
		.device_id = SOFTIB_SWITCH_DEVICE_ID,
		.type = SOFTIB_NODE_SWITCH,
		.num_ports = max_t(u32, hcas * ports, SOFTIB_DEFAULT_SWITCH_PORTS),
	};

	snprintf(node.description, sizeof(node.description), SOFTIB_DEFAULT_SWITCH_NAME,
		 utsname()->nodename);
	return softib_builder_add_nodes(builder, &node, 1, error);
}

static u32 __init hca_node(u32 hca)
{
	return SWITCH_NODE + 1 + hca;
}

static int __init add_hca(struct softib_builder *builder, u32 hca,
			  struct softib_error *error)
{
	struct softib_node_record node = {
		.guid = guid_base + (u64)hca_node(hca) * SOFTIB_DEFAULT_GUID_STEP,
		.vendor_id = SOFTIB_VENDOR_ID,
		.device_id = SOFTIB_CA_DEVICE_ID,
		.type = SOFTIB_NODE_CA,
		.num_ports = ports,
	};
	u32 port;
	int err;

	snprintf(node.description, sizeof(node.description), SOFTIB_DEFAULT_CA_NAME,
		 utsname()->nodename, hca);
	err = softib_builder_add_nodes(builder, &node, 1, error);

	for (port = 1; !err && port <= ports; port++) {
		struct softib_cable_record cable = {
			.ends = {
				{ .node = hca_node(hca), .port = port },
				{ .node = SWITCH_NODE, .port = hca * ports + port },
			},
		};

		err = softib_builder_add_cables(builder, &cable, 1, error);
	}

	return err;
}

static int __init build_fabric(struct softib_fabric **fabric,
			       struct softib_error *error)
{
	struct softib_builder *builder;
	int err;
	u32 i;

	err = softib_builder_create(NULL, &builder, error);
	if (err)
		return err;

	if (hcas)
		err = add_switch(builder, error);
	for (i = 0; !err && i < hcas; i++)
		err = add_hca(builder, i, error);
	if (err) {
		softib_builder_destroy(builder);
		return err;
	}

	return softib_builder_finish(builder, fabric, error);
}

static int __init load_fabric(struct softib_error *error)
{
	struct softib_attach_request *requests;
	struct softib_fabric *fabric;
	int err;
	u32 i;

	requests = kcalloc(hcas, sizeof(*requests), GFP_KERNEL);
	if (!requests)
		return softib_fail(error, -ENOMEM, "out of memory");
	for (i = 0; i < hcas; i++)
		requests[i].node = hca_node(i);

	if (!guid_base)
		guid_base = guid_from_host_name();
	err = build_fabric(&fabric, error);
	if (!err)
		err = softib_control_replace(softib_server, fabric, requests, hcas, error);

	kfree(requests);
	return err;
}

static int __init softib_init(void)
{
	struct softib_error error;
	int err;

	err = check_parameters(&error);
	if (err) {
		pr_err("%s\n", error.text);
		return err;
	}

	err = softib_os_init();
	if (err)
		return err;

	err = softib_device_init();
	if (err)
		goto err_os_exit;

	err = softib_host_init();
	if (err)
		goto err_device_exit;

	err = load_fabric(&error);
	if (err) {
		pr_err("%s\n", error.text);
		goto err_host_exit;
	}

	err = softib_nl_init(softib_server);
	if (err)
		goto err_host_exit;

	return 0;

err_host_exit:
	softib_host_exit();
err_device_exit:
	softib_device_exit();
err_os_exit:
	softib_os_exit();
	return err;
}

static void __exit softib_exit(void)
{
	softib_nl_exit();
	softib_host_exit();
	softib_device_exit();
	softib_os_exit();
}

module_init(softib_init);
module_exit(softib_exit);

MODULE_DESCRIPTION("InfiniBand adapters and their fabric, in software");
MODULE_LICENSE("Dual BSD/GPL");
/* udev loads these only for the hardware drivers that it knows. */
MODULE_SOFTDEP("pre: ib_umad ib_uverbs");

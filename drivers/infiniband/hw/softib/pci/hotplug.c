// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Adapters come to the PCI core and leave it. */

#include <linux/delay.h>
#include <linux/nodemask.h>

#include "pci.h"

/* Above those of firmware, and small enough for udev's names of interfaces to fit. */
#define FIRST_DOMAIN	0x100
/* Many programs take a domain for four digits. */
#define LAST_DOMAIN	0xffff
/* For programs to read their flushed completions, before their queues are unmapped. */
#define FALL_MS		1000

static struct softib_control *server;
static LLIST_HEAD(arrivals);

static DEFINE_MUTEX(hotplug_mutex);
static LIST_HEAD(adapters);
static bool has_driver;

static struct pci_host_bridge *bridge_of(struct softib_adapter *adapter)
{
	return pci_host_bridge_from_priv(adapter);
}

/* The server and the list each hold a reference. */
int softib_adapter_create(void *host, const struct softib_function *function, void **handle,
			  struct softib_error *error)
{
	struct softib_adapter *adapter;
	struct pci_host_bridge *bridge;

	if (function->total_vfs && !IS_ENABLED(CONFIG_PCI_IOV))
		return softib_fail(error, -EOPNOTSUPP,
				   "virtual functions need a kernel with CONFIG_PCI_IOV");

	bridge = pci_alloc_host_bridge(struct_size(adapter, functions, function->total_vfs + 1));
	if (!bridge)
		return softib_fail(error, -ENOMEM, "out of memory");

	adapter = pci_host_bridge_priv(bridge);
	adapter->description = *function;
	adapter->server = server;
	adapter->domain = -1;
	softib_config_init(adapter);
	softib_vfs_init(adapter);

	bridge->sysdata = &adapter->sysdata;
	bridge->ops = &softib_pci_ops;
	/* These services need an interrupt. */
	bridge->native_aer = 0;
	bridge->native_dpc = 0;
	bridge->native_pcie_hotplug = 0;
	bridge->native_pme = 0;
	bridge->native_shpc_hotplug = 0;

	get_device(&bridge->dev);
	llist_add(&adapter->arrival, &arrivals);
	*handle = adapter;
	return 0;
}

void softib_adapter_destroy(void *handle)
{
	struct softib_adapter *adapter = handle;

	WRITE_ONCE(adapter->forgotten, true);
	put_device(&bridge_of(adapter)->dev);
}

void softib_adapter_address(void *handle, u32 function,
			    char address[SOFTIB_PCI_ADDRESS_SIZE])
{
	const struct softib_adapter *adapter = handle;
	int domain = READ_ONCE(adapter->domain);

	address[0] = '\0';
	if (domain >= 0)
		snprintf(address, SOFTIB_PCI_ADDRESS_SIZE, "%04x:%02x:%02x.%u", domain,
			 SOFTIB_FUNCTION_BUS, PCI_SLOT(function), PCI_FUNC(function));
}

void softib_adapter_set_link(void *handle, struct softib_pci_link link)
{
	struct softib_adapter *adapter = handle;

	if (!link.width && !adapter->off_bus)
		atomic_set(&adapter->has_fallen, 1);
	WRITE_ONCE(adapter->off_bus, !link.width);
	softib_config_set_link(adapter, link);
}

/* Where the core has an allocator, freeing the bridge gives the number back. */
static int take_domain(void)
{
#ifdef HAVE_PCI_EMUL_DOMAIN
	return pci_bus_find_emul_domain_nr(0, FIRST_DOMAIN, LAST_DOMAIN);
#else
	int domain;

	for (domain = FIRST_DOMAIN; domain <= LAST_DOMAIN; domain++)
		if (!pci_find_bus(domain, 0))
			return domain;

	return -ENOSPC;
#endif
}

/* Adapters take turns among the nodes that have CPUs. */
static int numa_node_for(int domain)
{
	int turn = (domain - FIRST_DOMAIN) % num_node_state(N_CPU);
	int node;

	for_each_node_state(node, N_CPU)
		if (!turn--)
			return node;

	return NUMA_NO_NODE;
}

static int scan(struct softib_adapter *adapter)
{
	struct pci_host_bridge *bridge = bridge_of(adapter);
	int domain = take_domain();
	int err;

	if (domain < 0)
		return domain;

	bridge->domain_nr = domain;
	adapter->numa_node = numa_node_for(domain);
#ifdef CONFIG_X86
	adapter->sysdata.domain = domain;
	adapter->sysdata.node = adapter->numa_node;
#endif
	adapter->buses.flags = IORESOURCE_BUS;
	adapter->buses.end = SOFTIB_FUNCTION_BUS;
	pci_add_resource(&bridge->windows, &adapter->buses);

	err = pci_scan_root_bus_bridge(bridge);
	if (err)
		return err;

	WRITE_ONCE(adapter->domain, domain);
	adapter->probe_err = -ENODEV;
	pci_bus_add_devices(bridge->bus);
	return READ_ONCE(adapter->probe_err);
}

static int add_adapter(struct softib_adapter *adapter)
{
	int err;

	if (!has_driver) {
		err = softib_pci_driver_register();
		if (err)
			return err;
		has_driver = true;
	}

	pci_lock_rescan_remove();
	err = scan(adapter);
	pci_unlock_rescan_remove();
	return err;
}

static struct pci_dev *get_physical(struct softib_adapter *adapter)
{
	return pci_get_domain_bus_and_slot(adapter->domain, SOFTIB_FUNCTION_BUS, 0);
}

/*
 * A writer of sriov_numvfs takes the device's lock and then that of rescanning
 * and removing, while a removal takes them the other way round, and waits for
 * that writer too. So the file and the driver go first, with no lock held.
 */
static void quiesce(struct softib_adapter *adapter)
{
	static const struct attribute numvfs = { .name = "sriov_numvfs" };
	/* The function's own would lose its directory if someone removed it meanwhile. */
	struct kobject directory = {};
	struct pci_dev *pdev;

	pci_lock_rescan_remove();
	pdev = get_physical(adapter);
	if (pdev)
		directory.sd = sysfs_get(pdev->dev.kobj.sd);
	pci_unlock_rescan_remove();
	if (!pdev)
		return;

	if (directory.sd)
		sysfs_remove_file(&directory, &numvfs);
	sysfs_put(directory.sd);
	device_release_driver(&pdev->dev);
	pci_dev_put(pdev);
}

static void remove_adapter(struct softib_adapter *adapter)
{
	struct pci_host_bridge *bridge = bridge_of(adapter);

	WRITE_ONCE(adapter->forgotten, true);
	if (adapter->domain >= 0) {
		quiesce(adapter);
		pci_lock_rescan_remove();
		pci_stop_root_bus(bridge->bus);
		pci_remove_root_bus(bridge->bus);
		pci_unlock_rescan_remove();
	}
	cancel_work_sync(&adapter->vf_work);
	list_del(&adapter->list);
	pci_free_host_bridge(bridge);
}

/* The root port stays, with its link down. */
static void remove_fallen(struct softib_adapter *adapter)
{
	struct pci_dev *pdev;

	pr_err(KBUILD_MODNAME " %04x:%02x:00.0: the adapter has fallen off the bus\n",
	       adapter->domain, SOFTIB_FUNCTION_BUS);
	msleep(FALL_MS);
	quiesce(adapter);

	pci_lock_rescan_remove();
	pdev = get_physical(adapter);
	if (pdev)
		pci_stop_and_remove_bus_device(pdev);
	pci_unlock_rescan_remove();
	pci_dev_put(pdev);
	adapter->is_empty = true;
}

static void follow_link(struct softib_adapter *adapter)
{
	if (atomic_xchg(&adapter->has_fallen, 0))
		remove_fallen(adapter);

	if (adapter->is_empty && !READ_ONCE(adapter->off_bus)) {
		pci_lock_rescan_remove();
		pci_rescan_bus(bridge_of(adapter)->bus);
		pci_unlock_rescan_remove();
		adapter->is_empty = false;
	}
}

static void admit_arrivals(void)
{
	struct llist_node *first = llist_reverse_order(llist_del_all(&arrivals));
	struct softib_adapter *adapter;

	lockdep_assert_held(&hotplug_mutex);

	llist_for_each_entry(adapter, first, arrival)
		list_add_tail(&adapter->list, &adapters);
}

int softib_pci_settle(struct softib_error *error)
{
	struct softib_adapter *adapter, *next;
	int result = 0;

	mutex_lock(&hotplug_mutex);
	admit_arrivals();

	/* Removals come first, so that loading again gives the same addresses. */
	list_for_each_entry_safe(adapter, next, &adapters, list)
		if (READ_ONCE(adapter->forgotten))
			remove_adapter(adapter);

	list_for_each_entry_safe(adapter, next, &adapters, list) {
		int err = adapter->domain < 0 ? add_adapter(adapter) : 0;

		/* A later request may have overtaken this one, and its own turn follows. */
		if (READ_ONCE(adapter->forgotten))
			continue;
		if (!err || (adapter->domain >= 0 && READ_ONCE(adapter->off_bus))) {
			follow_link(adapter);
			continue;
		}

		result = softib_fail(error, err,
				     "can't add the PCI function of 0x%016llx, so that CA is not attached: %pe",
				     adapter->description.guid, ERR_PTR(err));
		softib_control_detach(server, adapter->description.guid, NULL);
		remove_adapter(adapter);
	}

	mutex_unlock(&hotplug_mutex);
	return result;
}

void softib_pci_init(struct softib_control *control)
{
	server = control;
}

void softib_pci_exit(void)
{
	struct softib_adapter *adapter, *next;

	mutex_lock(&hotplug_mutex);
	admit_arrivals();
	list_for_each_entry_safe(adapter, next, &adapters, list)
		remove_adapter(adapter);
	if (has_driver)
		softib_pci_driver_unregister();
	mutex_unlock(&hotplug_mutex);
}

/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Adapters as PCI functions. Each has a host bridge in a domain of its own, with
 * a root port on bus 0 and its functions on bus 1. They have no BAR and no
 * interrupt: there is only their configuration space.
 *
 * Lock order, outermost first:
 *   hotplug_mutex            the list of adapters, and their buses
 *   the PCI core's           that of rescanning and removing, and devices' own
 *   the control server's     taken by probe, remove and sriov_configure
 *   RTNL                     taken when IPoIB comes to a device, or leaves it
 *   softib_adapter.vf_lock   what the virtual functions have been given
 * So the server only marks an adapter, and softib_pci_settle() acts on that
 * afterwards. Likewise "ip link" only marks a virtual function.
 */
#ifndef SOFTIB_PCI_H
#define SOFTIB_PCI_H

#include <softib/control.h>

#ifdef SOFTIB_PCI

#include <linux/llist.h>
#include <linux/pci.h>
#include <linux/pci-ecam.h>
#include <linux/workqueue.h>

#include "softib.h"

#define SOFTIB_FUNCTION_BUS	1
#define SOFTIB_CONFIG_BYTES	0x140

/* All beyond these bytes reads as 0. */
struct softib_config {
	u8 bytes[SOFTIB_CONFIG_BYTES] __aligned(4);
};

/**
 * struct softib_vf_settings - what "ip link" has given a virtual function
 * @node_guid: or 0 for its own
 * @port_guid: likewise
 * @link_state: IFLA_VF_LINK_STATE_*
 */
struct softib_vf_settings {
	u64 node_guid;
	u64 port_guid;
	int link_state;
};

/**
 * struct softib_adapter - the private part of a host bridge, and so as old as it
 * @sysdata: what the architecture takes a bus's private data for
 * @description: from the server
 * @server: to which its driver turns
 * @arrival: among those that the server has made since the last settling
 * @list: among the others
 * @buses: the bridge's only window
 * @domain: or -1 until it has been added
 * @numa_node: likewise
 * @forgotten: by the server, so it is to be removed
 * @off_bus: its functions don't answer
 * @has_fallen: since the last settling
 * @is_empty: its functions were removed after a fall
 * @probe_err: of the physical function's last probe
 * @vf_lock: protects @vf_count and @vfs
 * @vf_count: that are enabled
 * @vfs: virtual function 0 is first
 * @vf_work: tells the server of their link states
 * @root_port: its configuration space
 * @functions: theirs; the physical one is first
 */
struct softib_adapter {
#ifdef CONFIG_X86
	struct pci_sysdata sysdata;
#else
	struct pci_config_window sysdata;
#endif
	struct softib_function description;
	struct softib_control *server;
	struct llist_node arrival;
	struct list_head list;
	struct resource buses;
	int domain;
	int numa_node;
	bool forgotten;
	bool off_bus;
	atomic_t has_fallen;
	bool is_empty;
	int probe_err;
	spinlock_t vf_lock;
	int vf_count;
	struct softib_vf_settings vfs[SOFTIB_MAX_VFS];
	struct work_struct vf_work;
	struct softib_config root_port;
	struct softib_config functions[];
};

/* config.c */

extern struct pci_ops softib_pci_ops;

void softib_config_init(struct softib_adapter *adapter);
void softib_config_set_link(struct softib_adapter *adapter, struct softib_pci_link link);

/* NULL for a bus that isn't softib's. */
static inline struct softib_adapter *softib_adapter_of(const struct pci_bus *bus)
{
	if (bus->ops != &softib_pci_ops)
		return NULL;

	return container_of(bus->sysdata, struct softib_adapter, sysdata);
}

/* vf.c */

extern const struct ib_device_ops softib_vf_ops;

void softib_vfs_init(struct softib_adapter *adapter);
int softib_sriov_configure(struct pci_dev *pdev, int count);
void softib_query_vf(void *adapter, u32 function, struct softib_vf *vf);

/* driver.c */

int softib_pci_driver_register(void);
void softib_pci_driver_unregister(void);
void softib_pci_adopt_device(void *device, void *parent);

/* hotplug.c */

int softib_adapter_create(void *host, const struct softib_function *function, void **adapter,
			  struct softib_error *error);
void softib_adapter_destroy(void *adapter);
void softib_adapter_address(void *adapter, u32 function,
			    char address[SOFTIB_PCI_ADDRESS_SIZE]);
void softib_adapter_set_link(void *adapter, struct softib_pci_link link);

/* The server must be there between these two. The second removes all functions. */
void softib_pci_init(struct softib_control *server);
void softib_pci_exit(void);

/*
 * Adds and removes functions until they are what the server has asked for. The
 * CA of one that can't be added is detached.
 */
int softib_pci_settle(struct softib_error *error);

#else

static inline void softib_pci_init(struct softib_control *server)
{
}

static inline void softib_pci_exit(void)
{
}

static inline int softib_pci_settle(struct softib_error *error)
{
	return 0;
}

#endif /* SOFTIB_PCI */
#endif /* SOFTIB_PCI_H */

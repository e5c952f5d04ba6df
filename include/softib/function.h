/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The part of the control server that is for attached CAs as PCI functions.
 *
 * A PCI core calls its drivers under locks of its own, and those calls need the
 * server. So the server's lock is inside the core's: the server only says which
 * functions there are to be, and its host adds and removes them once the request
 * is over. A device is there while its function is bound to the host's driver.
 */
#ifndef SOFTIB_FUNCTION_H
#define SOFTIB_FUNCTION_H

#include <softib/fabric.h>

#ifdef __cplusplus
extern "C" {
#endif

struct softib_control;

enum {
	SOFTIB_MAX_VFS = 64,
	SOFTIB_MAX_PCI_GENERATION = 6,
	/* As in "0100:01:00.0", with its NUL. */
	SOFTIB_PCI_ADDRESS_SIZE = 20,
};

/* Nobody has been assigned this vendor id, and no other driver claims it. */
#define SOFTIB_PCI_VENDOR_ID	0x5349
#define SOFTIB_PCI_PF_ID	0x0001
#define SOFTIB_PCI_VF_ID	0x0002
#define SOFTIB_PCI_ROOT_PORT_ID	0x0003

/* Of PCI Express: a generation from 1, and lanes. */
struct softib_pci_link {
	uint8_t generation;
	uint8_t width;
};

/**
 * struct softib_function - an adapter, as a PCI function
 * @guid: of its CA
 * @first_vf_guid: that virtual function 0 has unless it is given another; the
 *	others count up from there
 * @vendor_id: of PCI
 * @device_id: likewise
 * @vf_device_id: likewise
 * @link: the best that it can do
 * @total_vfs: up to SOFTIB_MAX_VFS
 */
struct softib_function {
	uint64_t guid;
	uint64_t first_vf_guid;
	uint16_t vendor_id;
	uint16_t device_id;
	uint16_t vf_device_id;
	struct softib_pci_link link;
	uint8_t total_vfs;
};

/* What a virtual function has been given. No GUID is 0. */
struct softib_vf {
	uint64_t node_guid;
	uint64_t port_guid;
	bool disabled;
};

/**
 * struct softib_function_ops - what the server needs from a host that has PCI
 * @create: allocates an adapter, which is to be added to the bus
 * @destroy: it is to be removed, and the server forgets it
 * @address: of one of its functions, or "" if it has not been added
 * @set_link: what it has trained to. A width of 0 means that it has fallen off
 *	the bus, and is to be removed until it gets another
 * @query_vf: for one that is enabled
 * @create_device: as that of softib_control_ops, but with no parent yet
 * @adopt_device: gives it the parent that softib_control_bind() was given,
 *	before it is published
 * @fail_device: raises a fatal event on a published one, and flushes its work
 *
 * Functions are numbered from 0, which is the physical one. All run under the
 * server's lock, so they call neither the server nor the PCI core.
 */
struct softib_function_ops {
	int (*create)(void *host, const struct softib_function *function, void **adapter,
		      struct softib_error *error);
	void (*destroy)(void *adapter);
	void (*address)(void *adapter, uint32_t function,
			char address[SOFTIB_PCI_ADDRESS_SIZE]);
	void (*set_link)(void *adapter, struct softib_pci_link link);
	void (*query_vf)(void *adapter, uint32_t function, struct softib_vf *vf);

	int (*create_device)(void *host, struct softib_fabric *fabric, uint32_t node,
			     void **device, struct softib_error *error);
	void (*adopt_device)(void *device, void *parent);
	void (*fail_device)(void *device);
};

/*
 * For the host's PCI driver. An adapter that the server has forgotten gives
 * -ENODEV, or has nothing done to it.
 */

/* Publishes a function's device. A virtual one takes the GUIDs that it has been given. */
int softib_control_bind(struct softib_control *control, void *adapter,
			uint32_t function, void *parent, struct softib_error *error);

/* Destroys that device. The CA stays, and keeps its function and its name. */
void softib_control_unbind(struct softib_control *control, void *adapter,
			   uint32_t function);

/* Replaces the CAs of an adapter's virtual functions with @count new ones. */
int softib_control_set_vfs(struct softib_control *control, void *adapter,
			   uint32_t count, struct softib_error *error);

/* Makes their links agree with what @query_vf says. */
void softib_control_sync_vf_links(struct softib_control *control, void *adapter);

#ifdef __cplusplus
}
#endif

#endif /* SOFTIB_FUNCTION_H */

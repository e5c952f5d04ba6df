/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The fabric that is loaded, and those of its CAs that are Linux devices.
 *
 * Lock order, outermost first:
 *   the control lock        the current fabric and the list of devices
 *   ib_core's own locks     taken when a device is registered or unregistered
 *   softib_port.mutex       send agents, the SM's handle, snooped state
 *   softib_qp.mutex         modify and query
 *   softib_cq.handler_lock  held over a completion handler, which may post
 *   a queue's lock          one kernel producer or consumer; interrupts off
 *   the model's locks
 * ib_core may unregister a device on its own, so nothing that it calls takes
 * the control lock.
 */
#ifndef SOFTIB_H
#define SOFTIB_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <rdma/ib_verbs.h>

#include <softib/fabric.h>
#include <softib/hw.h>

/* A locally administered OUI, so that no program takes a vendor's path. */
#define SOFTIB_VENDOR_ID	0x025349
#define SOFTIB_CA_DEVICE_ID	0x5349
#define SOFTIB_SWITCH_DEVICE_ID	0x5357

struct ib_mad_agent;
struct platform_device;
struct softib_sm;

/**
 * struct softib_snooped - what a port's consumers have been told of it
 * @attr: PortInfo
 * @guids: GUIDInfo
 * @pkeys: the P_Key table
 */
struct softib_snooped {
	struct softib_hw_port_attr attr;
	u64 guids[SOFTIB_GID_TABLE_SIZE];
	u16 pkeys[SOFTIB_PKEY_TABLE_SIZE];
};

/**
 * struct softib_port - a port of a device
 * @mutex: protects @agents, @sm and @snooped
 * @agents: send traps, on QP0 and QP1; NULL while ib_mad is away
 * @sm: the way to the subnet manager, or NULL if none is known
 * @snooped: compared with the adapter after each Set
 * @active: the adapter's last word; under the device's event_lock
 * @reported_active: ib_core's last event; likewise
 */
struct softib_port {
	struct mutex mutex;
	struct ib_mad_agent *agents[2];
	struct softib_sm *sm;
	struct softib_snooped snooped;
	bool active;
	bool reported_active;
};

/**
 * struct softib_dev - an attached CA
 * @ibdev: its name is dev_name(&ibdev.dev)
 * @hw: the adapter
 * @ca: the node, in the fabric
 * @parent: stands where a PCI function would
 * @list: in softib_devices
 * @node: its number in the fabric
 * @released: ib_core has let go of it, and only this structure is left
 * @modify_mutex: keeps ib_core's copy of the description equal to the node's
 * @event_lock: protects @events_enabled and the ports' states
 * @events_enabled: ib_core is ready for port events
 * @ports: port 1 is first
 */
struct softib_dev {
	struct ib_device ibdev;
	struct softib_hw *hw;
	struct softib_ca *ca;
	struct platform_device *parent;
	struct list_head list;
	u32 node;
	bool released;
	struct mutex modify_mutex;
	spinlock_t event_lock;
	bool events_enabled;
	struct softib_port *ports;
};

static inline struct softib_dev *to_softib_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct softib_dev, ibdev);
}

/* Fills @error, which may be NULL, and returns @err. */
__printf(3, 4)
int softib_fail(struct softib_error *error, int err, const char *format, ...);

/* Likewise, with "can't ACTION: CAUSE". */
int softib_fail_to(struct softib_error *error, int err, const char *action);

/* control.c: all but the first need the control lock, and all may sleep. */

void softib_control_lock(void);
void softib_control_unlock(void);

/* Never NULL once the module has loaded, though it may have no nodes. */
struct softib_fabric *softib_current_fabric(void);

/* Grows each time the fabric is replaced, so that a long dump can tell. */
u32 softib_fabric_generation(void);

/* In the order they were attached. */
extern struct list_head softib_devices;
#define softib_for_each_dev(dev) list_for_each_entry(dev, &softib_devices, list)

/* These give NULL if there is none. */
struct softib_dev *softib_dev_by_name(const char *name);
struct softib_dev *softib_dev_by_node(u32 node);

/**
 * struct softib_attach_request - a CA to make into a Linux device
 * @node: its number
 * @name: for the device; NULL takes the first free "softibN"
 */
struct softib_attach_request {
	u32 node;
	const char *name;
};

/* Returns the device, or an ERR_PTR and the cause in @error. */
struct softib_dev *softib_attach(const struct softib_attach_request *request,
				 struct softib_error *error);

/* Takes the device from its users and frees it. */
void softib_detach(struct softib_dev *dev);

/**
 * softib_replace_fabric() - make another fabric the current one
 * @fabric: owned by this call, whatever its result
 * @requests: its CAs to attach; those with no name are numbered in this order
 * @count: how many
 * @error: the cause of a failure
 *
 * Checks the requests and allocates the devices before it touches the old
 * fabric. Only ib_core's registration can fail after that, which needs the old
 * devices' names. The old fabric then stays, and its CAs are attached again as
 * after a reboot; @error says so.
 *
 * Return: 0 or a negative errno.
 */
int softib_replace_fabric(struct softib_fabric *fabric,
			  const struct softib_attach_request *requests,
			  u32 count, struct softib_error *error);

/* Detaches all devices and destroys the fabric, for unloading. */
void softib_drop_fabric(void);

/* device.c */

int softib_device_init(void);
void softib_device_exit(void);

struct softib_dev *softib_dev_create(struct softib_fabric *fabric, u32 node,
				     struct softib_error *error);

/* The device is gone if this fails. */
int softib_dev_register(struct softib_dev *dev, const char *name);

/* Destroys a device that was never registered. */
void softib_dev_discard(struct softib_dev *dev);

/* Destroys one that was, even if ib_core has released it already. */
void softib_dev_destroy(struct softib_dev *dev);

/* foreign.c */

extern struct ib_client softib_foreign_client;

/* Refuses a CA that has a GUID of one of the machine's other RDMA devices. */
int softib_check_foreign_guids(struct softib_fabric *fabric, u32 node,
			       struct softib_error *error);

bool softib_is_foreign_name(const char *name);

/* os.c */

int softib_os_init(void);
void softib_os_exit(void);

#endif /* SOFTIB_H */

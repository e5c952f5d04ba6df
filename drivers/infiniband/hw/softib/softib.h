/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The CAs of the fabric that are Linux devices.
 *
 * Lock order, outermost first:
 *   those of pci/pci.h      with the PCI core's
 *   the control server's    the current fabric and the list of devices
 *   ib_core's own locks     taken when a device is registered or unregistered
 *   softib_port.mutex       send agents, the SM's handle, snooped state
 *   softib_dev.qps_mutex    the list of QPs
 *   softib_qp.mutex         modify and query
 *   softib_cq.handler_lock  held over a completion handler, which may post
 *   a queue's lock          one kernel producer or consumer; interrupts off
 *   the model's locks
 * ib_core may unregister a device on its own, so nothing that it calls takes
 * the server's lock.
 */
#ifndef SOFTIB_H
#define SOFTIB_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <rdma/ib_verbs.h>

#include <softib/default_fabric.h>
#include <softib/fabric.h>
#include <softib/hw.h>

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
 * @parent: stands in for a PCI function, unless there is one
 * @on_release: scheduled once @released is set
 * @registered: ib_core has taken it
 * @released: ib_core has let go of it, and only this structure is left
 * @is_vf: its PCI function is a virtual one
 * @qps_mutex: protects @qps
 * @qps: all its QPs, for when it fails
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
	struct work_struct *on_release;
	bool registered;
	bool released;
	bool is_vf;
	struct mutex qps_mutex;
	struct list_head qps;
	struct mutex modify_mutex;
	spinlock_t event_lock;
	bool events_enabled;
	struct softib_port *ports;
};

static inline struct softib_dev *to_softib_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct softib_dev, ibdev);
}

/* error.c */

/* Fills @error, which may be NULL, and returns @err. */
__printf(3, 4)
int softib_fail(struct softib_error *error, int err, const char *format, ...);

/* Likewise, with "can't ACTION: CAUSE". */
int softib_fail_to(struct softib_error *error, int err, const char *action);

/* device.c */

int softib_device_init(void);
void softib_device_exit(void);

/* Allocates all that a device needs but a PCI parent, and doesn't show it to Linux. */
struct softib_dev *softib_dev_create(struct softib_fabric *fabric, u32 node, bool on_pci,
				     struct work_struct *on_release,
				     struct softib_error *error);

int softib_dev_register(struct softib_dev *dev, const char *name);

/* As when an adapter stops answering: raises a fatal event, and flushes all work. */
void softib_dev_fail(struct softib_dev *dev);

/* Whether it was registered or not, and even if ib_core has released it. */
void softib_dev_destroy(struct softib_dev *dev);

/* os.c */

int softib_os_init(void);
void softib_os_exit(void);

#endif /* SOFTIB_H */

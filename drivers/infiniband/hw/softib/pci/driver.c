// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The PCI driver, which makes a function a device. */

#include <linux/module.h>

#include "compat.h"
#include "pci.h"

void softib_pci_adopt_device(void *device, void *parent)
{
	struct softib_dev *dev = device;
	struct pci_dev *pdev = parent;

	dev->ibdev.dev.parent = &pdev->dev;
	dev->is_vf = pdev->is_virtfn;
	if (pdev->is_physfn)
		ib_set_device_ops(&dev->ibdev, &softib_vf_ops);
}

/* Through new_id or driver_override, anyone's function may come here. */
static int probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct softib_adapter *adapter = softib_adapter_of(pdev->bus);
	struct softib_error error;
	int err;

	if (!adapter || pci_is_root_bus(pdev->bus) || READ_ONCE(adapter->forgotten))
		return -ENODEV;

	err = pci_enable_device(pdev);
	if (err)
		goto out;
	pci_set_master(pdev);

	err = softib_control_bind(adapter->server, adapter, pdev->devfn, pdev, &error);
	if (err) {
		pci_err(pdev, "%s\n", error.text);
		pci_disable_device(pdev);
	}
out:
	if (!pdev->is_virtfn)
		WRITE_ONCE(adapter->probe_err, err);
	return err;
}

static void remove(struct pci_dev *pdev)
{
	struct softib_adapter *adapter = softib_adapter_of(pdev->bus);

	if (pdev->is_physfn)
		softib_sriov_configure(pdev, 0);
	softib_control_unbind(adapter->server, adapter, pdev->devfn);
	pci_disable_device(pdev);
}

static const struct pci_device_id ids[] = {
	{ PCI_DEVICE_SUB(PCI_ANY_ID, PCI_ANY_ID, SOFTIB_PCI_VENDOR_ID, SOFTIB_PCI_PF_ID) },
	{}
};

static struct pci_driver driver = {
	.name = KBUILD_MODNAME,
	.id_table = ids,
	.probe = probe,
	.remove = remove,
	.sriov_configure = softib_sriov_configure,
	.driver.probe_type = PROBE_FORCE_SYNCHRONOUS,
};

/* Keeps a function that has a real adapter's ids from that adapter's driver. */
static int claim(struct notifier_block *block, unsigned long action, void *data)
{
	struct pci_dev *pdev = to_pci_dev((struct device *)data);

	if (action == BUS_NOTIFY_ADD_DEVICE && softib_adapter_of(pdev->bus) &&
	    pdev->vendor != SOFTIB_PCI_VENDOR_ID)
		softib_set_driver_override(pdev, KBUILD_MODNAME);

	return NOTIFY_DONE;
}

static struct notifier_block claimer = { .notifier_call = claim };

int softib_pci_driver_register(void)
{
	int err = bus_register_notifier(&pci_bus_type, &claimer);

	if (err)
		return err;

	err = pci_register_driver(&driver);
	if (err)
		bus_unregister_notifier(&pci_bus_type, &claimer);

	return err;
}

void softib_pci_driver_unregister(void)
{
	pci_unregister_driver(&driver);
	bus_unregister_notifier(&pci_bus_type, &claimer);
}

// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The configuration space of an adapter's root port and functions. */

#include <linux/bitfield.h>

#include "pci.h"

#define EXPRESS			0x40
#define SRIOV			PCI_CFG_SPACE_SIZE
#define CLASS_INFINIBAND	0x0207
#define MULTI_FUNCTION		0x80
#define PAYLOAD_512_BYTES	2
/* 4 KiB to 4 MiB: those that every physical function must support. */
#define SRIOV_PAGE_SIZES	0x553

static_assert(SRIOV + PCI_EXT_CAP_SRIOV_SIZEOF <= SOFTIB_CONFIG_BYTES);

/* The words that software can change, in each function that has them. */
static const u16 writable[] = {
	PCI_COMMAND,
	EXPRESS + PCI_EXP_DEVCTL,
	EXPRESS + PCI_EXP_DEVCTL2,
	SRIOV + PCI_SRIOV_CTRL,
	SRIOV + PCI_SRIOV_NUM_VF,
	SRIOV + PCI_SRIOV_SYS_PGSIZE,
};

static u16 get16(const struct softib_config *config, int where)
{
	return le16_to_cpu(READ_ONCE(*(const __le16 *)&config->bytes[where]));
}

static void put16(struct softib_config *config, int where, u16 value)
{
	WRITE_ONCE(*(__le16 *)&config->bytes[where], cpu_to_le16(value));
}

static void put32(struct softib_config *config, int where, u32 value)
{
	put16(config, where, lower_16_bits(value));
	put16(config, where + 2, upper_16_bits(value));
}

/* As the link's capabilities and its status both have it. */
static u16 link_field(struct softib_pci_link link)
{
	return FIELD_PREP(PCI_EXP_LNKSTA_CLS, link.generation) |
	       FIELD_PREP(PCI_EXP_LNKSTA_NLW, link.width);
}

static void init_common(struct softib_config *config, u16 vendor, u16 device,
			u16 class, u8 express_type, struct softib_pci_link link)
{
	put16(config, PCI_VENDOR_ID, vendor);
	put16(config, PCI_DEVICE_ID, device);
	put16(config, PCI_STATUS, PCI_STATUS_CAP_LIST);
	put16(config, PCI_CLASS_DEVICE, class);
	config->bytes[PCI_CAPABILITY_LIST] = EXPRESS;

	config->bytes[EXPRESS + PCI_CAP_LIST_ID] = PCI_CAP_ID_EXP;
	put16(config, EXPRESS + PCI_EXP_FLAGS,
	      FIELD_PREP(PCI_EXP_FLAGS_VERS, 2) | FIELD_PREP(PCI_EXP_FLAGS_TYPE, express_type));
	put32(config, EXPRESS + PCI_EXP_DEVCAP, PCI_EXP_DEVCAP_RBER | PAYLOAD_512_BYTES);
	put16(config, EXPRESS + PCI_EXP_DEVCTL,
	      FIELD_PREP(PCI_EXP_DEVCTL_PAYLOAD, PAYLOAD_512_BYTES) | PCI_EXP_DEVCTL_READRQ_512B);
	put32(config, EXPRESS + PCI_EXP_LNKCAP, link_field(link));
	put32(config, EXPRESS + PCI_EXP_LNKCAP2, GENMASK(link.generation, 1));
	put16(config, EXPRESS + PCI_EXP_LNKCTL2, link.generation);
}

static void init_root_port(struct softib_config *config, struct softib_pci_link link)
{
	init_common(config, SOFTIB_PCI_VENDOR_ID, SOFTIB_PCI_ROOT_PORT_ID,
		    PCI_CLASS_BRIDGE_PCI, PCI_EXP_TYPE_ROOT_PORT, link);
	config->bytes[PCI_HEADER_TYPE] = PCI_HEADER_TYPE_BRIDGE;
	config->bytes[PCI_SECONDARY_BUS] = SOFTIB_FUNCTION_BUS;
	config->bytes[PCI_SUBORDINATE_BUS] = SOFTIB_FUNCTION_BUS;

	/* A window is closed only if its base is above its limit. */
	config->bytes[PCI_IO_BASE] = 0xf0;
	put16(config, PCI_MEMORY_BASE, 0xfff0);
	put16(config, PCI_PREF_MEMORY_BASE, 0xfff0);
}

/* The driver knows a function by its subsystem, whatever its own ids are. */
static void init_function(struct softib_config *config, u16 vendor, u16 device,
			  struct softib_pci_link link)
{
	init_common(config, vendor, device, CLASS_INFINIBAND, PCI_EXP_TYPE_ENDPOINT, link);
	put16(config, PCI_SUBSYSTEM_VENDOR_ID, SOFTIB_PCI_VENDOR_ID);
	put16(config, PCI_SUBSYSTEM_ID, SOFTIB_PCI_PF_ID);
}

static void init_sriov(struct softib_config *config, const struct softib_function *own)
{
	/* Without this, udev gives all of an adapter's functions the same name. */
	config->bytes[PCI_HEADER_TYPE] |= MULTI_FUNCTION;

	put32(config, SRIOV, PCI_EXT_CAP_ID_SRIOV | 1 << 16);
	put16(config, SRIOV + PCI_SRIOV_INITIAL_VF, own->total_vfs);
	put16(config, SRIOV + PCI_SRIOV_TOTAL_VF, own->total_vfs);
	put16(config, SRIOV + PCI_SRIOV_VF_OFFSET, 1);
	put16(config, SRIOV + PCI_SRIOV_VF_STRIDE, 1);
	put16(config, SRIOV + PCI_SRIOV_VF_DID, own->vf_device_id);
	put32(config, SRIOV + PCI_SRIOV_SUP_PGSIZE, SRIOV_PAGE_SIZES);
}

void softib_config_init(struct softib_adapter *adapter)
{
	const struct softib_function *own = &adapter->description;
	int i;

	init_root_port(&adapter->root_port, own->link);
	init_function(&adapter->functions[0], own->vendor_id, own->device_id, own->link);
	if (own->total_vfs)
		init_sriov(&adapter->functions[0], own);
	/* A virtual function has neither ids nor a link status of its own. */
	for (i = 1; i <= own->total_vfs; i++)
		init_function(&adapter->functions[i], U16_MAX, U16_MAX, own->link);

	softib_config_set_link(adapter, own->link);
}

void softib_config_set_link(struct softib_adapter *adapter, struct softib_pci_link link)
{
	put16(&adapter->root_port, EXPRESS + PCI_EXP_LNKSTA, link_field(link));
	put16(&adapter->functions[0], EXPRESS + PCI_EXP_LNKSTA, link_field(link));
}

static struct softib_config *find_config(struct pci_bus *bus, unsigned int devfn)
{
	struct softib_adapter *adapter = softib_adapter_of(bus);
	const struct softib_config *pf = &adapter->functions[0];

	if (pci_is_root_bus(bus))
		return devfn ? NULL : &adapter->root_port;
	if (devfn > adapter->description.total_vfs)
		return NULL;
	if (devfn && (!(get16(pf, SRIOV + PCI_SRIOV_CTRL) & PCI_SRIOV_CTRL_VFE) ||
		      devfn > get16(pf, SRIOV + PCI_SRIOV_NUM_VF)))
		return NULL;

	return &adapter->functions[devfn];
}

static int read_config(struct pci_bus *bus, unsigned int devfn, int where, int size,
		       u32 *value)
{
	const struct softib_config *config = find_config(bus, devfn);
	u32 dword = 0;

	if (!config || (!pci_is_root_bus(bus) && READ_ONCE(softib_adapter_of(bus)->off_bus)))
		dword = U32_MAX;
	else if (where < SOFTIB_CONFIG_BYTES)
		dword = get16(config, where & ~3) | (u32)get16(config, (where & ~3) + 2) << 16;

	*value = dword >> 8 * (where & 3) & GENMASK(8 * size - 1, 0);
	return PCIBIOS_SUCCESSFUL;
}

static int write_config(struct pci_bus *bus, unsigned int devfn, int where, int size,
			u32 value)
{
	struct softib_config *config = find_config(bus, devfn);
	int i;

	if (!config || (where >= SRIOV && !get16(config, SRIOV)))
		return PCIBIOS_SUCCESSFUL;

	for (; size--; where++, value >>= 8)
		for (i = 0; i < ARRAY_SIZE(writable); i++)
			if ((where & ~1) == writable[i])
				WRITE_ONCE(config->bytes[where], value & 0xff);

	return PCIBIOS_SUCCESSFUL;
}

/* arm64 takes a function's node from its bus's device. */
static int add_bus(struct pci_bus *bus)
{
	set_dev_node(&bus->dev, softib_adapter_of(bus)->numa_node);
	return 0;
}

struct pci_ops softib_pci_ops = {
	.add_bus = add_bus,
	.read = read_config,
	.write = write_config,
};

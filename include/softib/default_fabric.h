/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The fabric that "modprobe softib" makes, and "softib run" without a file:
 * one switch, and then adapters, which are cabled to its ports in order.
 */
#ifndef SOFTIB_DEFAULT_FABRIC_H
#define SOFTIB_DEFAULT_FABRIC_H

/* A locally administered OUI, so that no program takes a vendor's path. */
#define SOFTIB_VENDOR_ID		0x025349
#define SOFTIB_CA_DEVICE_ID		0x5349
#define SOFTIB_SWITCH_DEVICE_ID		0x5357

#define SOFTIB_DEFAULT_CAS		2
#define SOFTIB_DEFAULT_SWITCH_PORTS	36

/* For printf(), with the host name, and then an adapter's number. */
#define SOFTIB_DEFAULT_SWITCH_NAME	"%.48s switch"
#define SOFTIB_DEFAULT_CA_NAME		"%.46s softib%u"

/*
 * The switch's GUID, from the host name's CRC-32 before its final inversion.
 * It is locally administered: the same each time, and different between
 * machines. The SRP target listens on a node GUID as its service ID, and the
 * CM refuses those that start with 0x02: it assigns them itself.
 */
#define SOFTIB_DEFAULT_GUID(crc)	(0x0653ULL << 48 | (crc) * 0x10000ULL)
/* Each node has this many GUIDs: its own, then those of its ports. */
#define SOFTIB_DEFAULT_GUID_STEP	16

#endif /* SOFTIB_DEFAULT_FABRIC_H */

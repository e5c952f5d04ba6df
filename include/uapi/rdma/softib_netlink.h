/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR BSD-2-Clause */
/* Generated from Documentation/netlink/specs/softib.yaml by tools/netlink/generate.py. */
/*
 * The generic netlink protocol that controls softib's fabric. Numbers are in
 * the host's byte order, GUIDs too. Nodes have an index, which counts from 0 in
 * the order they were added; when one is removed, the last takes its index.
 * Ports count from 1, and port 0 is a switch's own. A refusal carries its cause
 * as extended ACK text and changes nothing. Only the *_GET commands work
 * without CAP_NET_ADMIN. An attribute that the header marks "out" is in no
 * request.
 */
#ifndef _UAPI_RDMA_SOFTIB_NETLINK_H
#define _UAPI_RDMA_SOFTIB_NETLINK_H

#define SOFTIB_NL_FAMILY_NAME "softib"
#define SOFTIB_NL_FAMILY_VERSION 1
#define SOFTIB_NL_GROUP_EVENTS "events"
#define SOFTIB_NL_GROUP_INCIDENTS "incidents"

/* Probabilities are in parts per billion. */
#define SOFTIB_NL_PROBABILITY_ONE 1000000000

/* In each set of attributes, 1 is the padding before a 64-bit value. */
#define SOFTIB_NL_PAD 1

/* The speed of one lane. */
enum softib_nl_speed {
	SOFTIB_NL_SPEED_SDR = 1,
	SOFTIB_NL_SPEED_DDR = 2,
	SOFTIB_NL_SPEED_QDR = 3,
	SOFTIB_NL_SPEED_FDR10 = 4,
	SOFTIB_NL_SPEED_FDR = 5,
	SOFTIB_NL_SPEED_EDR = 6,
	SOFTIB_NL_SPEED_HDR = 7,
	SOFTIB_NL_SPEED_NDR = 8,
};

enum softib_nl_pull {
	SOFTIB_NL_PULL_CABLE = 1,	/* by itself */
	SOFTIB_NL_PULL_NODE = 2,	/* by a drain of the port's node */
	SOFTIB_NL_PULL_PEER = 4,	/* by one of the node at the other end */
};

enum softib_nl_counter_op {
	SOFTIB_NL_COUNTER_OP_SET = 0,	/* and stop any steady growth */
	SOFTIB_NL_COUNTER_OP_ADD = 1,
	SOFTIB_NL_COUNTER_OP_RATE = 2,	/* add the value each second */
};

enum softib_nl_edit_op {
	SOFTIB_NL_EDIT_OP_ADD_NODE = 1,
	SOFTIB_NL_EDIT_OP_CHANGE_NODE = 2,	/* all but its type and its ports */
	SOFTIB_NL_EDIT_OP_REMOVE_NODE = 3,	/* with its cables and its device */
	SOFTIB_NL_EDIT_OP_ADDRESS_PORT = 4,	/* LID and LMC are only for a new node */
	SOFTIB_NL_EDIT_OP_CONNECT = 5,
	SOFTIB_NL_EDIT_OP_DISCONNECT = 6,
};

/* Commands, and the messages that answer them. */
enum softib_nl_cmd {
	SOFTIB_NL_CMD_UNSPEC,
	/*
	 * replies with GENERATION, NODE_COUNT, DEFAULTS, EVENT_COUNT, INCIDENT_COUNT
	 * and any CLOCK
	 */
	SOFTIB_NL_CMD_FABRIC_GET,
	/*
	 * dumps a NODE in each message: of all nodes, of those of each NODE_GUID that
	 * exists, or of those that a SEARCH finds
	 */
	SOFTIB_NL_CMD_NODE_GET,
	/*
	 * dumps a PORT in each message: of all nodes, or of those of each NODE_GUID
	 * that exists
	 */
	SOFTIB_NL_CMD_PORT_GET,
	/*
	 * starts to stage a fabric, with optional DEFAULTS. It belongs to the socket,
	 * replaces one that the socket staged before, and is dropped when the socket
	 * closes or a record is refused
	 */
	SOFTIB_NL_CMD_LOAD_BEGIN,
	/* stages any number of NODE, PORT and CABLE, in order */
	SOFTIB_NL_CMD_LOAD_ADD,
	/*
	 * replaces the fabric with the staged one, and attaches the CA of each ATTACH,
	 * in order. A DEVICE names the one before it
	 */
	SOFTIB_NL_CMD_LOAD_COMMIT,
	/*
	 * makes the CA NODE_GUID a Linux device, named DEVICE if that is given; replies
	 * with DEVICE
	 */
	SOFTIB_NL_CMD_ATTACH,
	SOFTIB_NL_CMD_DETACH,		/* removes the Linux device of NODE_GUID */
	/*
	 * plugs or pulls, as PLUGGED says, the cable of NODE_GUID's PORT_NUM, or
	 * without PORT_NUM all of the node's cables. With DRAIN the pull is the node's,
	 * and plugging undoes no other. Pulling all is always the node's
	 */
	SOFTIB_NL_CMD_LINK_SET,
	/* gives the cable of NODE_GUID's PORT_NUM the FAULT, or without one clears it */
	SOFTIB_NL_CMD_FAULT_SET,
	SOFTIB_NL_CMD_COUNTER_GET,	/* replies with each COUNTER of NODE_GUID's PORT_NUM */
	SOFTIB_NL_CMD_COUNTER_SET,	/* applies each COUNTER to that port, or none */
	/*
	 * sends the socket the packets on the cable of NODE_GUID's PORT_NUM. A socket
	 * has one capture, which ends when it closes
	 */
	SOFTIB_NL_CMD_CAPTURE_START,
	SOFTIB_NL_CMD_CAPTURE_STOP,	/* ends the socket's capture, if it has one */
	/*
	 * from the server, a CAPTURE with a packet. Packets are lost while the socket's
	 * receive buffer is over half full
	 */
	SOFTIB_NL_CMD_CAPTURE_PACKET,
	/*
	 * from the server, the last CAPTURE, with only LOST, after a stop or because
	 * the fabric has gone
	 */
	SOFTIB_NL_CMD_CAPTURE_END,
	/*
	 * has NODE_GUID's agent ask the SA for a path, as PING says, and ping along it.
	 * Without PORT_NUM, from its first Active port
	 */
	SOFTIB_NL_CMD_PING,
	/*
	 * from the server, a PING, with the sequence number of each ping that was
	 * accepted. It may come before the ACK
	 */
	SOFTIB_NL_CMD_PING_RESULT,
	/*
	 * gives NODE_GUID's PORT_NUM, which has no cable, one to the machine that
	 * REMOTE names, in the socket's network namespace. Without REMOTE, removes such
	 * a cable. A commit removes them all
	 */
	SOFTIB_NL_CMD_REMOTE_SET,
	SOFTIB_NL_CMD_INCIDENT_LIST,	/* dumps a recent INCIDENT in each message */
	/*
	 * dumps an INCIDENT for each port and each reason that it has had, with only
	 * NODE_GUID, PORT_NUM, REASON and COUNT: of all nodes, or of those of each
	 * NODE_GUID that exists
	 */
	SOFTIB_NL_CMD_INCIDENT_TOTALS,
	/*
	 * follows the switches' tables between the ports that NODE_GUID's PORT_NUM
	 * reaches, and replies with ROUTES. While that has NEXT, the check is to go on
	 * with a request that has it too
	 */
	SOFTIB_NL_CMD_ROUTES_GET,
	/*
	 * takes the request of a PING, and replies with a PING that has ERROR_TEXT if
	 * the fabric's state would make it fail
	 */
	SOFTIB_NL_CMD_PING_EXPLAIN,
	/*
	 * makes each EDIT to the live fabric, in order, or none. With MORE, only stages
	 * them for the socket's next UPDATE, and a refusal drops them. With DRY_RUN
	 * instead, only checks them. With GENERATION, fails with ESTALE if that has
	 * passed
	 */
	SOFTIB_NL_CMD_UPDATE,
	/*
	 * from the server to a group, an EVENT. Those named "incident" go to the group
	 * "incidents", which needs CAP_NET_ADMIN, and the others to "events"
	 */
	SOFTIB_NL_CMD_EVENT,
	/*
	 * dumps a TABLE in each message, for each port that has a link and each part of
	 * a switch's routes
	 */
	SOFTIB_NL_CMD_TABLES_GET,
	/*
	 * gives the PCI function of NODE_GUID the faults of FUNCTION, or without one
	 * clears them
	 */
	SOFTIB_NL_CMD_FUNCTION_SET,
	/*
	 * gives the adapter of NODE_GUID what HOST_FAULT has, and leaves its other
	 * counts alone
	 */
	SOFTIB_NL_CMD_HOST_FAULT_SET,
	/*
	 * replies with a HOST_FAULT that has what is left of the counts of NODE_GUID's
	 * adapter
	 */
	SOFTIB_NL_CMD_HOST_FAULT_GET,
	/*
	 * starts each FLOW, as TRAFFIC says. With MORE, only stages them for the
	 * socket's next TRAFFIC_START. A socket has one traffic, which ends when it
	 * closes
	 */
	SOFTIB_NL_CMD_TRAFFIC_START,
	SOFTIB_NL_CMD_TRAFFIC_STOP,	/* ends the socket's traffic before its time */
	/*
	 * replies with the socket's TRAFFIC, and each HOP of the first deadlock in its
	 * time
	 */
	SOFTIB_NL_CMD_TRAFFIC_GET,
	/*
	 * dumps a FLOW of that traffic in each message, in the order in which they were
	 * given
	 */
	SOFTIB_NL_CMD_FLOW_GET,
};

enum softib_nl_attr {
	SOFTIB_NL_A_GENERATION = 2,	/* u32, changes with each commit or update */
	SOFTIB_NL_A_NODE_COUNT = 3,	/* out: u32 */
	SOFTIB_NL_A_DEFAULTS = 4,	/* nest, softib_nl_defaults_attr */
	SOFTIB_NL_A_NODE = 5,		/* nest, softib_nl_node_attr */
	SOFTIB_NL_A_PORT = 6,		/* nest, softib_nl_port_attr */
	SOFTIB_NL_A_CABLE = 7,		/* nest, softib_nl_port_attr */
	SOFTIB_NL_A_ATTACH = 8,		/* u32, a node's index */
	SOFTIB_NL_A_NODE_GUID = 9,	/* u64 */
	SOFTIB_NL_A_PORT_NUM = 10,	/* u8 */
	SOFTIB_NL_A_DEVICE = 11,	/* string */
	SOFTIB_NL_A_PLUGGED = 12,	/* u8, max 1 */
	SOFTIB_NL_A_FAULT = 13,		/* nest, softib_nl_fault_attr */
	SOFTIB_NL_A_COUNTER = 14,	/* nest, softib_nl_counter_attr */
	SOFTIB_NL_A_CAPTURE = 15,	/* out: nest, softib_nl_capture_attr */
	SOFTIB_NL_A_PING = 16,		/* nest, softib_nl_ping_attr */
	SOFTIB_NL_A_REMOTE = 17,	/* nest, softib_nl_remote_attr */
	SOFTIB_NL_A_INCIDENT = 18,	/* out: nest, softib_nl_incident_attr */
	SOFTIB_NL_A_ROUTES = 19,	/* nest, softib_nl_routes_attr */
	SOFTIB_NL_A_EDIT = 20,		/* nest, softib_nl_edit_attr */
	SOFTIB_NL_A_MORE = 21,		/* flag */
	SOFTIB_NL_A_DRY_RUN = 22,	/* flag */
	SOFTIB_NL_A_DRAIN = 23,		/* flag */
	SOFTIB_NL_A_SEARCH = 24,	/* nest, softib_nl_search_attr */
	SOFTIB_NL_A_EVENT = 25,		/* out: nest, softib_nl_event_attr */
	SOFTIB_NL_A_EVENT_COUNT = 26,	/* out: u64, the last SERIAL of the first group */
	SOFTIB_NL_A_INCIDENT_COUNT = 27,	/* out: u64, and of the second */
	SOFTIB_NL_A_TABLE = 28,		/* out: nest, softib_nl_table_attr */
	SOFTIB_NL_A_FUNCTION = 29,	/* nest, softib_nl_function_attr */
	SOFTIB_NL_A_HOST_FAULT = 30,	/* nest, softib_nl_host_fault_attr */
	SOFTIB_NL_A_CLOCK = 31,		/* out: nest, softib_nl_clock_attr */
	SOFTIB_NL_A_TRAFFIC = 32,	/* nest, softib_nl_traffic_attr */
	SOFTIB_NL_A_FLOW = 33,		/* nest, softib_nl_flow_attr */
	SOFTIB_NL_A_HOP = 34,		/* out: nest, softib_nl_hop_attr */

	__SOFTIB_NL_A_COUNT,
	SOFTIB_NL_A_MAX = __SOFTIB_NL_A_COUNT - 1
};

/* What a topology doesn't say. Each is optional. */
enum softib_nl_defaults_attr {
	SOFTIB_NL_DEFAULTS_MTU = 2,	/* u16, bytes */
	SOFTIB_NL_DEFAULTS_DATA_VLS = 3,	/* u8 */
	SOFTIB_NL_DEFAULTS_LFT_SIZE = 4,	/* u32, LIDs */
	SOFTIB_NL_DEFAULTS_MFT_SIZE = 5,	/* u32, LIDs */
	SOFTIB_NL_DEFAULTS_SWITCH_PKEYS = 6,	/* u16 */
	SOFTIB_NL_DEFAULTS_WIDTH = 7,	/* u8, lanes */
	SOFTIB_NL_DEFAULTS_SPEED = 8,	/* u8, softib_nl_speed */
	SOFTIB_NL_DEFAULTS_PCI = 9,	/* flag, attached CAs are PCI functions */
	SOFTIB_NL_DEFAULTS_PCI_IDS = 10,	/* flag, with their nodes' own ids */
	SOFTIB_NL_DEFAULTS_VFS = 11,	/* u8, the most virtual functions of each */
	SOFTIB_NL_DEFAULTS_STRICT_SEED = 12,	/* u64, adapters are strict, and choose by this */
	SOFTIB_NL_DEFAULTS_TIMED = 13,	/* flag, links have rates, credits and latencies */
	SOFTIB_NL_DEFAULTS_SLOWDOWN = 14,	/* u32, that always holds */
	SOFTIB_NL_DEFAULTS_CREDITS = 15,	/* u32, of each lane */
	SOFTIB_NL_DEFAULTS_CABLE_NS = 16,	/* u32 */
	SOFTIB_NL_DEFAULTS_SWITCH_NS = 17,	/* u32 */

	__SOFTIB_NL_DEFAULTS_COUNT,
	SOFTIB_NL_DEFAULTS_MAX = __SOFTIB_NL_DEFAULTS_COUNT - 1
};

/* A load needs GUID, TYPE and PORT_COUNT. */
enum softib_nl_node_attr {
	SOFTIB_NL_NODE_GUID = 2,	/* u64 */
	SOFTIB_NL_NODE_TYPE = 3,	/* u8, NodeInfo:NodeType */
	SOFTIB_NL_NODE_PORT_COUNT = 4,	/* u8 */
	SOFTIB_NL_NODE_DESCRIPTION = 5,	/* binary, max-len 64 */
	SOFTIB_NL_NODE_SYS_IMAGE_GUID = 6,	/* u64 */
	SOFTIB_NL_NODE_VENDOR_ID = 7,	/* u32 */
	SOFTIB_NL_NODE_DEVICE_ID = 8,	/* u16 */
	SOFTIB_NL_NODE_REVISION = 9,	/* u32 */
	SOFTIB_NL_NODE_ENHANCED_PORT0 = 10,	/* flag */
	SOFTIB_NL_NODE_INDEX = 11,	/* out: u32 */
	SOFTIB_NL_NODE_DEVICE = 12,	/* out: string, if it is attached */
	SOFTIB_NL_NODE_FUNCTION = 13,	/* out: nest, softib_nl_function_attr */
	SOFTIB_NL_NODE_ADAPTER_GUID = 14,	/* out: u64, of the CA whose vSwitch or VF it is */

	__SOFTIB_NL_NODE_COUNT,
	SOFTIB_NL_NODE_MAX = __SOFTIB_NL_NODE_COUNT - 1
};

/*
 * In a load, a PORT gives the addresses of a CA's or router's port or of a
 * switch's port 0, and a CABLE joins a port to its peer. A dump has both in
 * one.
 */
enum softib_nl_port_attr {
	SOFTIB_NL_PORT_NODE = 2,	/* u32, a node's index */
	SOFTIB_NL_PORT_NUM = 3,		/* u8 */
	SOFTIB_NL_PORT_GUID = 4,	/* u64 */
	SOFTIB_NL_PORT_LID = 5,		/* u16 */
	SOFTIB_NL_PORT_LMC = 6,		/* u8 */
	SOFTIB_NL_PORT_PEER_NODE = 7,	/* u32, a node's index */
	SOFTIB_NL_PORT_PEER_NUM = 8,	/* u8 */
	SOFTIB_NL_PORT_WIDTH = 9,	/* u8, lanes */
	SOFTIB_NL_PORT_SPEED = 10,	/* u8, softib_nl_speed */
	SOFTIB_NL_PORT_STATE = 11,	/* out: u8, PortInfo:PortState */
	SOFTIB_NL_PORT_PHYS_STATE = 12,	/* out: u8, PortInfo:PortPhysicalState */
	SOFTIB_NL_PORT_SM_LID = 13,	/* out: u16, beside LID */
	SOFTIB_NL_PORT_ACTIVE_WIDTH = 14,	/* out: u8, while the link is up */
	SOFTIB_NL_PORT_ACTIVE_SPEED = 15,	/* out: u8, likewise */
	SOFTIB_NL_PORT_PULLED = 16,	/* out: flag */
	SOFTIB_NL_PORT_FAULT = 17,	/* out: nest, softib_nl_fault_attr */
	SOFTIB_NL_PORT_REMOTE = 18,	/* out: nest, softib_nl_remote_attr, no PEER then */
	SOFTIB_NL_PORT_PEER_GUID = 19,	/* out: u64, of the peer's node */
	SOFTIB_NL_PORT_PULLED_BY = 20,	/* out: u8, softib_nl_pull, beside PULLED */
	SOFTIB_NL_PORT_GROWING = 21,	/* out: flag, a counter has a RATE */
	SOFTIB_NL_PORT_IS_SM = 22,	/* out: flag, a subnet manager runs here */
	SOFTIB_NL_PORT_WAIT_NS = 23,	/* out: u64, in the CLOCK's window */
	SOFTIB_NL_PORT_CROWDED_NS = 24,	/* out: u64, likewise, it sent with a queue behind */

	__SOFTIB_NL_PORT_COUNT,
	SOFTIB_NL_PORT_MAX = __SOFTIB_NL_PORT_COUNT - 1
};

/* Each is optional, and holds in both directions. */
enum softib_nl_fault_attr {
	SOFTIB_NL_FAULT_LOSS = 2,	/* u32, a probability */
	SOFTIB_NL_FAULT_CORRUPT = 3,	/* u32, a probability */
	SOFTIB_NL_FAULT_DELAY_NS = 4,	/* u64 */
	SOFTIB_NL_FAULT_SEED = 5,	/* u64 */
	SOFTIB_NL_FAULT_FLAP_PERIOD_NS = 6,	/* u64, the link goes down once in each */
	SOFTIB_NL_FAULT_FLAP_DOWN_NS = 7,	/* u64, for so long */
	SOFTIB_NL_FAULT_FLAP_RANDOM = 8,	/* flag, SEED varies those times */
	SOFTIB_NL_FAULT_WIDTH = 9,	/* u8, the most lanes that it trains to */
	SOFTIB_NL_FAULT_SPEED = 10,	/* u8, softib_nl_speed, likewise */

	__SOFTIB_NL_FAULT_COUNT,
	SOFTIB_NL_FAULT_MAX = __SOFTIB_NL_FAULT_COUNT - 1
};

enum softib_nl_counter_attr {
	SOFTIB_NL_COUNTER_NAME = 2,	/* string, max-len 63, perfquery's or hw_counters' */
	SOFTIB_NL_COUNTER_VALUE = 3,	/* u64 */
	SOFTIB_NL_COUNTER_OP = 4,	/* u8, softib_nl_counter_op, optional */
	SOFTIB_NL_COUNTER_RATE = 5,	/* out: u64, its growth each second, if it has any */

	__SOFTIB_NL_COUNTER_COUNT,
	SOFTIB_NL_COUNTER_MAX = __SOFTIB_NL_COUNTER_COUNT - 1
};

enum softib_nl_capture_attr {
	SOFTIB_NL_CAPTURE_BYTES = 2,	/* out: binary, from the LRH through the VCRC */
	SOFTIB_NL_CAPTURE_TIME_NS = 3,	/* out: u64, CLOCK_REALTIME, or virtual time */
	SOFTIB_NL_CAPTURE_OUTBOUND = 4,	/* out: flag, the port sent it */
	SOFTIB_NL_CAPTURE_LOST = 5,	/* out: u64, packets not delivered so far */

	__SOFTIB_NL_CAPTURE_COUNT,
	SOFTIB_NL_CAPTURE_MAX = __SOFTIB_NL_CAPTURE_COUNT - 1
};

/*
 * A request needs only TO_GUID. With DLID instead, nothing is pinged, and the
 * result has the SL that the SA gives the path to that LID, or that multicast
 * group.
 */
enum softib_nl_ping_attr {
	SOFTIB_NL_PING_TO_GUID = 2,	/* u64 */
	SOFTIB_NL_PING_TO_PORT_NUM = 3,	/* u8 */
	SOFTIB_NL_PING_TIMEOUT_MS = 4,	/* u32, for each attempt */
	SOFTIB_NL_PING_ATTEMPTS = 5,	/* u32, the most; in a result, those made */
	SOFTIB_NL_PING_ERRNO = 6,	/* out: u32, of a failure */
	SOFTIB_NL_PING_ERROR_TEXT = 7,	/* out: string, of a failure */
	SOFTIB_NL_PING_ROUND_TRIP_NS = 8,	/* out: u64, of a success */
	/* out: u16, this and the rest are the SA's PathRecord */
	SOFTIB_NL_PING_SLID = 9,
	SOFTIB_NL_PING_DLID = 10,	/* u16 */
	SOFTIB_NL_PING_PKEY = 11,	/* u16 */
	SOFTIB_NL_PING_SL = 12,		/* u8 */
	SOFTIB_NL_PING_MTU = 13,	/* out: u16, bytes */
	SOFTIB_NL_PING_RATE = 14,	/* out: u8, PathRecord:Rate */

	__SOFTIB_NL_PING_COUNT,
	SOFTIB_NL_PING_MAX = __SOFTIB_NL_PING_COUNT - 1
};

/* A cable to another machine. Addresses alone are in network byte order. */
enum softib_nl_remote_attr {
	SOFTIB_NL_REMOTE_LISTEN_ADDRESS = 2,	/* binary, 4 or 16 bytes */
	SOFTIB_NL_REMOTE_LISTEN_PORT = 3,	/* u16 */
	SOFTIB_NL_REMOTE_PEER_ADDRESS = 4,	/* binary, of the same family */
	SOFTIB_NL_REMOTE_PEER_PORT = 5,	/* u16 */
	SOFTIB_NL_REMOTE_IFINDEX = 6,	/* u32, for link-local addresses; optional */
	SOFTIB_NL_REMOTE_VERSION = 7,	/* out: u8, of this end's framing */
	SOFTIB_NL_REMOTE_PEER_VERSION = 8,	/* out: u8, unless the peer is silent */

	__SOFTIB_NL_REMOTE_COUNT,
	SOFTIB_NL_REMOTE_MAX = __SOFTIB_NL_REMOTE_COUNT - 1
};

/*
 * Packets that were dropped alike, a QP that failed, a program's mistake or a
 * deadlock.
 */
enum softib_nl_incident_attr {
	SOFTIB_NL_INCIDENT_NODE_GUID = 2,	/* out: u64 */
	SOFTIB_NL_INCIDENT_PORT_NUM = 3,	/* out: u8 */
	SOFTIB_NL_INCIDENT_REASON = 4,	/* out: string, a name that never changes */
	SOFTIB_NL_INCIDENT_COUNT = 5,	/* out: u64, packets or failures */
	SOFTIB_NL_INCIDENT_TEXT = 6,	/* out: string, the cause in words */
	SOFTIB_NL_INCIDENT_AGE_NS = 7,	/* out: u64, of the last */
	SOFTIB_NL_INCIDENT_FAILED_QPN = 8,	/* out: u32, of a failure */
	SOFTIB_NL_INCIDENT_MISTAKEN_QPN = 9,	/* out: u32, of a mistake */
	SOFTIB_NL_INCIDENT_PID = 10,	/* out: u32, of that QP's maker, or 0 for the kernel */
	SOFTIB_NL_INCIDENT_PROCESS = 11,	/* out: string, its name */
	SOFTIB_NL_INCIDENT_WR_ID = 12,	/* out: u64, of the request at fault */
	/* out: u64, of a deadlock, the node that it waits for */
	SOFTIB_NL_INCIDENT_NEXT_GUID = 13,
	SOFTIB_NL_INCIDENT_NEXT_PORT_NUM = 14,	/* out: u8 */

	__SOFTIB_NL_INCIDENT_COUNT,
	SOFTIB_NL_INCIDENT_MAX = __SOFTIB_NL_INCIDENT_COUNT - 1
};

/* A part of a check of routes. The first fault ends the check. */
enum softib_nl_routes_attr {
	SOFTIB_NL_ROUTES_NEXT = 2,	/* u32, where the check goes on */
	SOFTIB_NL_ROUTES_FAULT = 3,	/* out: string */
	SOFTIB_NL_ROUTES_ABSENT = 4,	/* out: flag, that route is missing, not wrong */
	/* flag, check only whether that port, or switch, is cut off */
	SOFTIB_NL_ROUTES_ALONE = 5,
	SOFTIB_NL_ROUTES_NO_CABLE = 6,	/* out: flag, it is, by its cables */

	__SOFTIB_NL_ROUTES_COUNT,
	SOFTIB_NL_ROUTES_MAX = __SOFTIB_NL_ROUTES_COUNT - 1
};

/* A step of an update. Each needs OP, and a NODE with a GUID. */
enum softib_nl_edit_attr {
	SOFTIB_NL_EDIT_OP = 2,		/* u8, softib_nl_edit_op */
	SOFTIB_NL_EDIT_NODE = 3,	/* nest, softib_nl_node_attr */
	SOFTIB_NL_EDIT_PORT_NUM = 4,	/* u8 */
	SOFTIB_NL_EDIT_PORT_GUID = 5,	/* u64 */
	SOFTIB_NL_EDIT_LID = 6,		/* u16 */
	SOFTIB_NL_EDIT_LMC = 7,		/* u8 */
	SOFTIB_NL_EDIT_PEER_GUID = 8,	/* u64, of a node */
	SOFTIB_NL_EDIT_PEER_NUM = 9,	/* u8 */
	SOFTIB_NL_EDIT_WIDTH = 10,	/* u8, lanes; optional */
	SOFTIB_NL_EDIT_SPEED = 11,	/* u8, softib_nl_speed, optional */

	__SOFTIB_NL_EDIT_COUNT,
	SOFTIB_NL_EDIT_MAX = __SOFTIB_NL_EDIT_COUNT - 1
};

/* A node is found if it matches any of these. */
enum softib_nl_search_attr {
	/* string, whole words of its description, or the name of its device */
	SOFTIB_NL_SEARCH_TEXT = 2,
	SOFTIB_NL_SEARCH_GUID = 3,	/* u64, of the node or a port */
	SOFTIB_NL_SEARCH_LID = 4,	/* u16, that a port answers to */

	__SOFTIB_NL_SEARCH_COUNT,
	SOFTIB_NL_SEARCH_MAX = __SOFTIB_NL_SEARCH_COUNT - 1
};

/* Something that has happened. A gap in SERIAL is what a reader has lost. */
enum softib_nl_event_attr {
	SOFTIB_NL_EVENT_SERIAL = 2,	/* out: u64, from 1 in each group, in order */
	SOFTIB_NL_EVENT_TIME_NS = 3,	/* out: u64, CLOCK_REALTIME */
	SOFTIB_NL_EVENT_NAME = 4,	/* out: string, that never changes */
	SOFTIB_NL_EVENT_NODE_GUID = 5,	/* out: u64, unless it is of the whole fabric */
	SOFTIB_NL_EVENT_DESCRIPTION = 6,	/* out: binary, that node's */
	SOFTIB_NL_EVENT_PORT_NUM = 7,	/* out: u8, or 0 for the whole node */
	SOFTIB_NL_EVENT_VALUE = 8,	/* out: u64, for some names */
	SOFTIB_NL_EVENT_TEXT = 9,	/* out: string, in words */

	__SOFTIB_NL_EVENT_COUNT,
	SOFTIB_NL_EVENT_MAX = __SOFTIB_NL_EVENT_COUNT - 1
};

/* What a node goes by when it forwards data. It has either PORT_NUM or LID. */
enum softib_nl_table_attr {
	SOFTIB_NL_TABLE_NODE = 2,	/* out: u32, a node's index */
	SOFTIB_NL_TABLE_PORT_NUM = 3,	/* out: u8 */
	SOFTIB_NL_TABLE_DATA_LANES = 4,	/* out: u8, that are operational */
	SOFTIB_NL_TABLE_ENFORCEMENT = 5,	/* out: u8, of partitions: 8 inbound, 4 outbound */
	SOFTIB_NL_TABLE_PKEYS = 6,	/* out: binary, a u16 for each valid one */
	/*
	 * out: binary, a u64 for each input port, or one for all, with SL 0 in its top
	 * nibble
	 */
	SOFTIB_NL_TABLE_VL_MAPS = 7,
	SOFTIB_NL_TABLE_LID = 8,	/* out: u16 */
	/*
	 * out: binary, a u8 for each LID from a unicast one on, 255 for none; or a
	 * group's members
	 */
	SOFTIB_NL_TABLE_PORTS = 9,

	__SOFTIB_NL_TABLE_COUNT,
	SOFTIB_NL_TABLE_MAX = __SOFTIB_NL_TABLE_COUNT - 1
};

/* A PCI function. A virtual one has only ADDRESS and DEVICE. */
enum softib_nl_function_attr {
	SOFTIB_NL_FUNCTION_ADDRESS = 2,	/* out: string, as in sysfs */
	SOFTIB_NL_FUNCTION_DEVICE = 3,	/* out: string, the name that a bind gives */
	SOFTIB_NL_FUNCTION_GENERATION = 4,	/* out: u8, of its link at best */
	SOFTIB_NL_FUNCTION_WIDTH = 5,	/* out: u8, likewise */
	SOFTIB_NL_FUNCTION_MOST_GENERATION = 6,	/* u8, that the link trains to, or 0 */
	SOFTIB_NL_FUNCTION_MOST_WIDTH = 7,	/* u8, likewise */
	SOFTIB_NL_FUNCTION_FALLEN = 8,	/* flag, off the bus */

	__SOFTIB_NL_FUNCTION_COUNT,
	SOFTIB_NL_FUNCTION_MAX = __SOFTIB_NL_FUNCTION_COUNT - 1
};

/*
 * What an adapter does to its programs. Each count is of user space's calls
 * from now on, of which the last fails; 0 is for none.
 */
enum softib_nl_host_fault_attr {
	SOFTIB_NL_HOST_FAULT_REGISTRATION = 2,	/* u32, a count */
	SOFTIB_NL_HOST_FAULT_QP_CREATION = 3,	/* u32, a count */
	SOFTIB_NL_HOST_FAULT_QPN = 4,	/* u32, a QP to put in Error now */

	__SOFTIB_NL_HOST_FAULT_COUNT,
	SOFTIB_NL_HOST_FAULT_MAX = __SOFTIB_NL_HOST_FAULT_COUNT - 1
};

/*
 * Of a timed fabric. include/softib/timing.h has the details of this and the
 * next three.
 */
enum softib_nl_clock_attr {
	SOFTIB_NL_CLOCK_TIME_NS = 2,	/* out: u64 */
	SOFTIB_NL_CLOCK_WINDOW_NS = 3,	/* out: u64 */
	SOFTIB_NL_CLOCK_WAITED_NS = 4,	/* out: u64, of the wall clock */
	SOFTIB_NL_CLOCK_PACKET_HOPS = 5,	/* out: u64 */
	SOFTIB_NL_CLOCK_SLOWDOWN = 6,	/* out: u32, unless it jumps from event to event */
	SOFTIB_NL_CLOCK_BEHIND = 7,	/* out: flag */

	__SOFTIB_NL_CLOCK_COUNT,
	SOFTIB_NL_CLOCK_MAX = __SOFTIB_NL_CLOCK_COUNT - 1
};

/* Synthetic flows. A request needs DURATION_NS. */
enum softib_nl_traffic_attr {
	SOFTIB_NL_TRAFFIC_DURATION_NS = 2,	/* u64 */
	SOFTIB_NL_TRAFFIC_SEED = 3,	/* u64 */
	SOFTIB_NL_TRAFFIC_MOST_MBPS = 4,	/* u32 */
	SOFTIB_NL_TRAFFIC_PAYLOAD_BYTES = 5,	/* u16 */
	SOFTIB_NL_TRAFFIC_ELAPSED_NS = 6,	/* out: u64 */
	SOFTIB_NL_TRAFFIC_MEASURED_NS = 7,	/* out: u64 */
	SOFTIB_NL_TRAFFIC_ENDED = 8,	/* out: flag */
	SOFTIB_NL_TRAFFIC_LOST_HOST = 9,	/* out: flag */
	SOFTIB_NL_TRAFFIC_DEADLOCK_NS = 10,	/* out: u64, if there was one */
	SOFTIB_NL_TRAFFIC_RING_LENGTH = 11,	/* out: u32, likewise */

	__SOFTIB_NL_TRAFFIC_COUNT,
	SOFTIB_NL_TRAFFIC_MAX = __SOFTIB_NL_TRAFFIC_COUNT - 1
};

/* A request needs FROM_GUID and TO_GUID. */
enum softib_nl_flow_attr {
	SOFTIB_NL_FLOW_FROM_GUID = 2,	/* u64 */
	SOFTIB_NL_FLOW_FROM_PORT_NUM = 3,	/* u8 */
	SOFTIB_NL_FLOW_TO_GUID = 4,	/* u64 */
	SOFTIB_NL_FLOW_TO_PORT_NUM = 5,	/* u8 */
	SOFTIB_NL_FLOW_SL = 6,		/* u8 */
	SOFTIB_NL_FLOW_FOLLOWS = 7,	/* u32, a flow's index */
	SOFTIB_NL_FLOW_AHEAD_BYTES = 8,	/* u32 */
	SOFTIB_NL_FLOW_BYTES = 9,	/* out: u64 */
	SOFTIB_NL_FLOW_LATENCY_NS = 10,	/* out: u64 */
	SOFTIB_NL_FLOW_LONGEST_NS = 11,	/* out: u64 */
	SOFTIB_NL_FLOW_LOST = 12,	/* out: u64 */
	SOFTIB_NL_FLOW_NOTIFICATIONS = 13,	/* out: u64 */

	__SOFTIB_NL_FLOW_COUNT,
	SOFTIB_NL_FLOW_MAX = __SOFTIB_NL_FLOW_COUNT - 1
};

/* A lane in a deadlock's ring. */
enum softib_nl_hop_attr {
	SOFTIB_NL_HOP_NODE_GUID = 2,	/* out: u64 */
	SOFTIB_NL_HOP_PORT_NUM = 3,	/* out: u8 */
	SOFTIB_NL_HOP_VL = 4,		/* out: u8 */

	__SOFTIB_NL_HOP_COUNT,
	SOFTIB_NL_HOP_MAX = __SOFTIB_NL_HOP_COUNT - 1
};

#endif /* _UAPI_RDMA_SOFTIB_NETLINK_H */

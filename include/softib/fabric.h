/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The fabric's control interface: building one, changing it, looking at it and
 * breaking it.
 *
 * Unless its comment says otherwise, a call may sleep, keeps no pointer that it
 * is given, returns 0 or a negative errno, and changes nothing when it fails.
 * The model checks every value. Callers take turns for any one builder or
 * fabric; traffic and the calls of hw.h run beside them. Nodes are numbered
 * from 0 in the order they were added, and when one is removed the last takes
 * its number. Ports count from 1, and port 0 is a switch's own.
 * Numbers are in the host's byte order.
 */
#ifndef SOFTIB_FABRIC_H
#define SOFTIB_FABRIC_H

#include <softib/hw.h>

#include <softib/process.h>

#ifdef __cplusplus
extern "C" {
#endif

struct softib_builder;
struct softib_fabric;
struct softib_remote;
struct softib_tap;
struct softib_update;

enum {
	SOFTIB_MAX_NODES = 48 * 1024,
	SOFTIB_MAX_NODE_PORTS = 254,
	SOFTIB_MAX_FABRIC_PORTS = 1 << 20,	/* of all nodes together */
	SOFTIB_MAX_EDITS = 1 << 20,		/* in one update */
	SOFTIB_MAX_TAPS = 4,			/* on one cable */
	/* The longest packet, from its LRH through its VCRC. */
	SOFTIB_MAX_PACKET_BYTES = 4224,
	/* A probability of 1. */
	SOFTIB_PROBABILITY_ONE = 1000000000,
	SOFTIB_ERROR_SIZE = 200,
};

#define SOFTIB_MAX_DELAY_NS 10000000000ULL
#define SOFTIB_MIN_FLAP_NS 1000000ULL		/* of each of its two phases */
#define SOFTIB_MAX_FLAP_NS 86400000000000ULL	/* of its period */

/**
 * struct softib_error - why a call was refused
 * @text: one line that names the cause, with a NUL and no newline
 *
 * A call that takes one fills it whenever it fails. It may be NULL.
 */
struct softib_error {
	char text[SOFTIB_ERROR_SIZE];
};

/* NodeInfo:NodeType. */
enum softib_node_type {
	SOFTIB_NODE_CA = 1,
	SOFTIB_NODE_SWITCH = 2,
	SOFTIB_NODE_ROUTER = 3,
};

/* The speed of one lane, from the slowest. */
enum softib_speed {
	SOFTIB_SPEED_SDR = 1,
	SOFTIB_SPEED_DDR,
	SOFTIB_SPEED_QDR,
	SOFTIB_SPEED_FDR10,
	SOFTIB_SPEED_FDR,
	SOFTIB_SPEED_EDR,
	SOFTIB_SPEED_HDR,
	SOFTIB_SPEED_NDR,
};

/* Building */

enum {
	SOFTIB_DEFAULT_SLOWDOWN = 1000,
	SOFTIB_MAX_SLOWDOWN = 1000000,
	SOFTIB_MIN_CREDITS = 66,	/* for the longest packet */
	SOFTIB_DEFAULT_CREDITS = 512,
	SOFTIB_MAX_CREDITS = 2048,
	SOFTIB_DEFAULT_CABLE_NS = 10,
	SOFTIB_DEFAULT_SWITCH_NS = 100,
	SOFTIB_MAX_LATENCY_NS = 1000000000,
};

/**
 * struct softib_timing - the time in a fabric; see also timing.h
 * @slowdown: of virtual time against the wall clock. If it is left to its
 *	default, it holds only while an adapter has QPs other than QP0 and QP1
 * @credits: each lane's buffer at each port, in blocks of 64 bytes
 * @cable_ns: the latency of each cable, besides a fault's delay
 * @switch_ns: and of each switch
 * @enabled: otherwise packets take no time, and the rest must be 0
 * @steady: out: the slowdown was given
 */
struct softib_timing {
	uint32_t slowdown;
	uint32_t credits;
	uint32_t cable_ns;
	uint32_t switch_ns;
	bool enabled;
	bool steady;
};

/**
 * struct softib_fabric_defaults - what a topology doesn't say
 * @lft_size: LIDs in a switch's linear table, 64 to 49152; default 49152
 * @mft_size: LIDs in its multicast table, 32 to 16383; default 16383
 * @mtu: of each port, in bytes: 256, 512, 1024, 2048 or 4096, the default
 * @switch_pkeys: P_Keys that a switch's port enforces, 1 to 128; default 32
 * @data_vls: data lanes of each port: 1, 2, 4, 8 (the default) or 15
 * @width: of cables with none given, and of ports with no cable; default 4
 * @speed: likewise, an enum softib_speed; default HDR
 * @strict: adapters take every liberty that hardware has, and report mistakes
 * @strict_seed: for their choices; 0 is a seed like any other
 * @timing: of its links
 *
 * A field of 0 takes its default. A port with no cable has the speed of its
 * node's fastest cable, if there is one.
 */
struct softib_fabric_defaults {
	uint32_t lft_size;
	uint32_t mft_size;
	uint16_t mtu;
	uint16_t switch_pkeys;
	uint8_t data_vls;
	uint8_t width;
	uint8_t speed;
	bool strict;
	uint64_t strict_seed;
	struct softib_timing timing;
};

/**
 * struct softib_node_record - a node
 * @guid: not 0, and no other node's
 * @sys_image_guid: 0 stands for @guid
 * @vendor_id: 24 bits
 * @revision: NodeInfo:Revision
 * @device_id: NodeInfo:DeviceID
 * @type: enum softib_node_type
 * @num_ports: 1 to SOFTIB_MAX_NODE_PORTS, besides a switch's port 0
 * @enhanced_port0: of a switch; otherwise it has a base port 0
 * @description: padded with NULs, of which there may be none
 */
struct softib_node_record {
	uint64_t guid;
	uint64_t sys_image_guid;
	uint32_t vendor_id;
	uint32_t revision;
	uint16_t device_id;
	uint8_t type;
	uint8_t num_ports;
	bool enhanced_port0;
	char description[SOFTIB_NODE_DESC_SIZE];
};

/* Names a port. */
struct softib_port_id {
	uint32_t node;
	uint8_t port;
};

/**
 * struct softib_port_record - the addresses of a CA's or router's port, or of a
 *	switch's port 0
 * @id: of a node that has been added
 * @guid: no other port's; or 0. A port that is given none takes its node's
 *	GUID plus its number, or a locally administered one if that is in use
 * @lid: until a subnet manager sets another; unicast, or 0 for none
 * @lmc: likewise, 0 to 7
 *
 * A port needs no record. A later one replaces an earlier.
 */
struct softib_port_record {
	struct softib_port_id id;
	uint64_t guid;
	uint16_t lid;
	uint8_t lmc;
};

/**
 * struct softib_cable_record - a cable
 * @ends: two ports that have none yet, of nodes that have been added
 * @width: lanes: 1, 2, 4, 8 or 12; or 0 for the default
 * @speed: enum softib_speed; or 0 for the default
 *
 * Both ports support at least that width and speed, and the link trains to the
 * best that both have enabled and the cable carries.
 */
struct softib_cable_record {
	struct softib_port_id ends[2];
	uint8_t width;
	uint8_t speed;
};

/* @defaults may be NULL. */
int softib_builder_create(const struct softib_fabric_defaults *defaults,
			  struct softib_builder **builder,
			  struct softib_error *error);

/* Drops a builder and what it holds. Accepts NULL. */
void softib_builder_destroy(struct softib_builder *builder);

/*
 * Each adds a batch of records. After a failure the builder holds a part of
 * the batch, and refuses all else until it is destroyed.
 */
int softib_builder_add_nodes(struct softib_builder *builder,
			     const struct softib_node_record *records,
			     uint32_t count, struct softib_error *error);
int softib_builder_add_ports(struct softib_builder *builder,
			     const struct softib_port_record *records,
			     uint32_t count, struct softib_error *error);
int softib_builder_add_cables(struct softib_builder *builder,
			      const struct softib_cable_record *records,
			      uint32_t count, struct softib_error *error);

/**
 * softib_builder_finish() - check the records as a whole and make the fabric
 * @builder: destroyed by this call, whatever its result
 * @fabric: returns the fabric, which may have no nodes; its links are in Init
 * @error: the cause of a failure
 *
 * Fabrics are independent, so a new one can be made before the old one goes.
 *
 * Return: 0, -EINVAL, -EEXIST for a GUID that is used twice, or -ENOMEM.
 */
int softib_builder_finish(struct softib_builder *builder,
			  struct softib_fabric **fabric,
			  struct softib_error *error);

/* Ends its pings and taps. It must have no CA attached and no remote cable. */
void softib_fabric_destroy(struct softib_fabric *fabric);

/* Changing */

/**
 * enum softib_edit_op - a step of an update
 * @SOFTIB_EDIT_ADD_NODE: adds the record's node. Its GUID may be that of one
 *	that an earlier edit has removed
 * @SOFTIB_EDIT_CHANGE_NODE: gives a node the rest of the record, but for its
 *	type, its ports and the kind of its port 0
 * @SOFTIB_EDIT_REMOVE_NODE: removes a node with its cables
 * @SOFTIB_EDIT_ADDRESS_PORT: as a struct softib_port_record. Only a new node
 *	takes the LID and LMC, and another retrains if the GUID is new
 * @SOFTIB_EDIT_CONNECT: as a struct softib_cable_record
 * @SOFTIB_EDIT_DISCONNECT: removes a port's local cable, with its fault
 */
enum softib_edit_op {
	SOFTIB_EDIT_ADD_NODE = 1,
	SOFTIB_EDIT_CHANGE_NODE,
	SOFTIB_EDIT_REMOVE_NODE,
	SOFTIB_EDIT_ADDRESS_PORT,
	SOFTIB_EDIT_CONNECT,
	SOFTIB_EDIT_DISCONNECT,
};

/**
 * struct softib_edit - a step of an update, with the fields that it needs
 * @node: its GUID names the node, in every edit
 * @guid: of the port that is addressed, or of the node that it is connected to
 * @lid: of that port
 * @op: enum softib_edit_op
 * @port: of @node
 * @lmc: beside @lid
 * @peer_port: of the node @guid
 * @width: of a new cable
 * @speed: likewise
 */
struct softib_edit {
	struct softib_node_record node;
	uint64_t guid;
	uint16_t lid;
	uint8_t op;
	uint8_t port;
	uint8_t lmc;
	uint8_t peer_port;
	uint8_t width;
	uint8_t speed;
};

/**
 * softib_update_prepare() - check some edits, and allocate all that they need
 * @fabric: the fabric, which goes on running as it was
 * @edits: in order; GUIDs need be unique only after the last
 * @count: up to SOFTIB_MAX_EDITS
 * @update: returns what is to be applied or cancelled. Until then, the only
 *	calls on the fabric are softib_fabric_detach() and
 *	softib_remote_remove(), for nodes that the update removes
 * @error: the cause of a failure
 *
 * Return: 0, -EINVAL, -ENOENT, -EEXIST or -ENOMEM.
 */
int softib_update_prepare(struct softib_fabric *fabric,
			  const struct softib_edit *edits, uint32_t count,
			  struct softib_update **update,
			  struct softib_error *error);

/*
 * Both free the update. Before it is applied, each node that goes must be
 * detached and have no remote cable. Its pings are cancelled, and the taps of
 * each cable that goes are ended.
 */
void softib_update_apply(struct softib_update *update);
void softib_update_cancel(struct softib_update *update);

/* Looking */

uint32_t softib_fabric_node_count(const struct softib_fabric *fabric);

/* Gives the defaults in force, with no field 0. */
void softib_fabric_query_defaults(const struct softib_fabric *fabric,
				  struct softib_fabric_defaults *defaults);

/* Finds the node with a node GUID, or else a port GUID; or gives -ENOENT. */
int softib_fabric_find_guid(struct softib_fabric *fabric, uint64_t guid,
			    uint32_t *node);

/**
 * struct softib_search - ways in which a node may match; NULL or 0 is none
 * @text: within its description, with no letter or digit on either side
 * @guid: of the node or a port
 * @lid: that a port answers to
 */
struct softib_search {
	const char *text;
	uint64_t guid;
	uint16_t lid;
};

/* Moves *@node on to the first match from there, or gives -ENOENT. */
int softib_fabric_search(struct softib_fabric *fabric,
			 const struct softib_search *search, uint32_t *node);

/* The record has the description and system image GUID now in force. */
struct softib_node_state {
	struct softib_node_record record;
	bool attached;
};

int softib_fabric_query_node(struct softib_fabric *fabric, uint32_t node,
			     struct softib_node_state *state);

/**
 * struct softib_fault - what is wrong with a cable, in both directions
 * @delay_ns: added to each packet's way, up to SOFTIB_MAX_DELAY_NS
 * @seed: with the same seed and traffic, the same packets suffer
 * @loss: the chance that a packet vanishes, up to SOFTIB_PROBABILITY_ONE
 * @corrupt: the chance that one of its bits flips
 * @flap_period_ns: the link goes down once in each, at its end; 0 for never
 * @flap_down_ns: for so long
 * @flap_random: each phase takes from 0.5 to 1.5 times its time, by @seed
 * @width: the most that the link trains to, or 0; a change retrains it
 * @speed: likewise
 */
struct softib_fault {
	uint64_t delay_ns;
	uint64_t seed;
	uint32_t loss;
	uint32_t corrupt;
	uint64_t flap_period_ns;
	uint64_t flap_down_ns;
	bool flap_random;
	uint8_t width;
	uint8_t speed;
};

/* What has pulled a cable. */
enum softib_pull {
	SOFTIB_PULL_CABLE = 1,	/* a pull of it alone */
	SOFTIB_PULL_NODE = 2,	/* a drain of the port's node */
	SOFTIB_PULL_PEER = 4,	/* one of the node at the other end */
};

/**
 * struct softib_port_state - a port and its cable
 * @guid: on a switch, that of port 0; and so are @lid, @lmc and @sm_lid
 * @fault: of the cable; all 0 for none
 * @peer: the other end, if @cabled
 * @peer_guid: of that node
 * @remote: the context of the port's remote cable, or NULL
 * @lid: the base LID, or 0
 * @sm_lid: PortInfo:MasterSMLID
 * @lmc: PortInfo:LMC
 * @state: PortInfo:PortState, from 1 for Down to 4 for Active
 * @phys_state: PortInfo:PortPhysicalState: 2 Polling, 3 Disabled, 5 LinkUp
 * @width: the lanes of its cable, or of one that it may get
 * @speed: likewise, an enum softib_speed
 * @active_width: what the link has trained to, or 0 while it is down
 * @active_speed: likewise
 * @far_version: the framing that a remote cable hears, or 0 for silence
 * @cabled: the topology has a cable here
 * @pulled: what has pulled that or a remote one, as a mask of enum softib_pull
 * @growing: one of its counters grows steadily
 * @is_sm: PortInfo:CapabilityMask.IsSM
 * @wait_ns: in the window of a struct softib_clock, it had packets and sent none
 * @crowded_ns: likewise, it sent while a switch had others queued for it
 */
struct softib_port_state {
	uint64_t guid;
	struct softib_fault fault;
	struct softib_port_id peer;
	uint64_t peer_guid;
	void *remote;
	uint16_t lid;
	uint16_t sm_lid;
	uint8_t lmc;
	uint8_t state;
	uint8_t phys_state;
	uint8_t width;
	uint8_t speed;
	uint8_t active_width;
	uint8_t active_speed;
	uint8_t far_version;
	bool cabled;
	uint8_t pulled;
	bool growing;
	bool is_sm;
	uint64_t wait_ns;
	uint64_t crowded_ns;
};

int softib_fabric_query_port(struct softib_fabric *fabric,
			     struct softib_port_id id,
			     struct softib_port_state *state);

/**
 * enum softib_route_verdict - what the switches' tables do with a LID
 * @SOFTIB_ROUTES_SOUND: nothing is wrong
 * @SOFTIB_ROUTE_ABSENT: a host has no LID, or a table on the way from another
 *	host has no entry for it
 * @SOFTIB_ROUTE_BROKEN: an entry leads to a link that is not Active, to the
 *	wrong port, or round a loop
 * @SOFTIB_ROUTE_NO_CABLE: links join a port to at most half of the hosts
 *
 * A switch, or a CA with its switch's system image GUID, is no host. Routes from
 * and to those may be absent, as up/down routing leaves some out.
 */
enum softib_route_verdict {
	SOFTIB_ROUTES_SOUND,
	SOFTIB_ROUTE_ABSENT,
	SOFTIB_ROUTE_BROKEN,
	SOFTIB_ROUTE_NO_CABLE,
};

/**
 * struct softib_route_check - a check of routes, which is made in parts
 * @next_node: the first destination of the next part; 0 at the start and the end
 * @verdict: enum softib_route_verdict; the first fault ends the check
 * @words: that fault
 */
struct softib_route_check {
	uint32_t next_node;
	uint8_t verdict;
	struct softib_error words;
};

/*
 * Makes a part of a check, which takes milliseconds: follows the tables to each
 * LID of the ports that @from reaches over links that are up. It sends nothing,
 * and takes a route for sound once it enters an Active remote cable.
 */
int softib_fabric_check_routes(struct softib_fabric *fabric,
			       struct softib_port_id from,
			       struct softib_route_check *check,
			       struct softib_error *error);

/*
 * Whether one port, or a switch, is cut off: by its cables, or else by the
 * tables' routes to its LIDs. It is all one part.
 */
int softib_fabric_check_isolation(struct softib_fabric *fabric,
				  struct softib_port_id id,
				  struct softib_route_check *check,
				  struct softib_error *error);

enum {
	SOFTIB_ROUTES_PER_PART = 4096,
	SOFTIB_NO_ROUTE = 255,
};

/**
 * struct softib_routes - a part of a switch's tables, as it goes by them
 * @lid: where to start, from 0 on; returns where the part starts
 * @next_lid: where the next part is to start
 * @count: of @ports
 * @ports: for a unicast @lid, the port of each LID from there on, or
 *	SOFTIB_NO_ROUTE; for a multicast one, the members of that group
 */
struct softib_routes {
	uint32_t lid;
	uint32_t next_lid;
	uint32_t count;
	uint8_t ports[SOFTIB_ROUTES_PER_PART];
};

/* Gives -ENOENT past the last part, and for a node that is no switch. */
int softib_fabric_query_routes(struct softib_fabric *fabric, uint32_t node,
			       struct softib_routes *part);

/**
 * struct softib_port_tables - what a port goes by when it lets data pass
 * @vl_maps: the SLtoVLMappingTable for each input port, or one for all
 * @pkeys: the valid ones
 * @vl_map_count: of @vl_maps
 * @pkey_count: of @pkeys
 * @data_lanes: that are operational
 * @enforcement: PortInfo's bits for partitions: 8 inbound, 4 outbound
 */
struct softib_port_tables {
	uint64_t vl_maps[SOFTIB_MAX_NODE_PORTS + 1];
	uint16_t pkeys[SOFTIB_PKEY_TABLE_SIZE];
	uint8_t vl_map_count;
	uint8_t pkey_count;
	uint8_t data_lanes;
	uint8_t enforcement;
};

int softib_fabric_query_port_tables(struct softib_fabric *fabric,
				    struct softib_port_id id,
				    struct softib_port_tables *tables);

/* Attaching */

/**
 * softib_fabric_attach() - give a CA to an adapter, for softib_hw_open()
 * @fabric: the fabric
 * @node: a CA
 * @ca: returns it
 * @error: the cause of a failure
 *
 * Return: 0, -ENOENT, -EINVAL if the node is no CA, -EBUSY if it is attached
 * already, or -ENOMEM.
 */
int softib_fabric_attach(struct softib_fabric *fabric, uint32_t node,
		       struct softib_ca **ca, struct softib_error *error);

/*
 * Before softib_hw_open(): the adapter takes the CA over as it runs, so neither
 * opening nor closing it bounces a link. Closing still clears IsSM and the like.
 */
void softib_fabric_keep_links(struct softib_ca *ca);

/*
 * Takes a CA back, after softib_hw_close(). It needn't wait for its turn, but
 * must return before the fabric is destroyed.
 */
void softib_fabric_detach(struct softib_ca *ca);

/* Joining other machines */

enum {
	SOFTIB_FRAMING_VERSION = 1,
	SOFTIB_MIN_DATAGRAM_BYTES = 512,
	SOFTIB_MAX_DATAGRAM_BYTES = 8952,
	/* These two are what one UDP send can take. */
	SOFTIB_MAX_BATCH_DATAGRAMS = 64,
	SOFTIB_MAX_BATCH_BYTES = 65000,
	/* What flow control lets a peer send, in the smallest datagrams. */
	SOFTIB_WINDOW_DATAGRAMS = 1152,
};

/**
 * struct softib_remote_params - a cable to another machine
 * @send: sends datagrams that lie end to end, all but the last of
 *	@datagram_bytes, or loses them. Calls come one at a time, in process
 *	context with no lock held, and must start no I/O
 * @context: for @send
 * @datagram_bytes: the most that the network takes
 * @seed: random, so that the far end can tell this cable from an earlier one
 */
struct softib_remote_params {
	void (*send)(void *context, const void *datagrams, uint32_t length);
	void *context;
	uint32_t datagram_bytes;
	uint32_t seed;
};

/* Plugs one into a port that has no cable. It may send before the return. */
int softib_fabric_add_remote(struct softib_fabric *fabric,
			     struct softib_port_id id,
			     const struct softib_remote_params *params,
			     struct softib_remote **remote,
			     struct softib_error *error);

/*
 * Takes an untrusted datagram. Calls for one cable come one at a time, but
 * needn't wait for their turn with the fabric.
 */
void softib_remote_receive(struct softib_remote *remote, const void *datagram,
			   uint32_t length);

/* After the last datagram: ends its taps and frees it. No send follows. */
void softib_remote_remove(struct softib_remote *remote);

/* Breaking */

/* Pulls a port's cable, or plugs it whatever has pulled it. */
int softib_fabric_set_link(struct softib_fabric *fabric,
			   struct softib_port_id id, bool plugged,
			   struct softib_error *error);

/* Drains a node, or plugs all its cables whatever has pulled them. */
int softib_fabric_set_node_links(struct softib_fabric *fabric, uint32_t node,
				 bool plugged, struct softib_error *error);

/*
 * Pulls a port's cable on behalf of its node, or undoes that and no other pull.
 * Port 0 stands for all the node's cables.
 */
int softib_fabric_drain(struct softib_fabric *fabric, struct softib_port_id id,
			bool drained, struct softib_error *error);

/* Replaces the fault of a port's cable. One that is all 0 clears it. */
int softib_fabric_set_fault(struct softib_fabric *fabric,
			    struct softib_port_id id,
			    const struct softib_fault *fault,
			    struct softib_error *error);

/* The PMA's counters. The data counters are in units of 4 bytes. */
enum softib_counter {
	SOFTIB_COUNTER_XMIT_DATA,
	SOFTIB_COUNTER_RCV_DATA,
	SOFTIB_COUNTER_XMIT_PKTS,
	SOFTIB_COUNTER_RCV_PKTS,
	SOFTIB_COUNTER_UNICAST_XMIT_PKTS,
	SOFTIB_COUNTER_UNICAST_RCV_PKTS,
	SOFTIB_COUNTER_MULTICAST_XMIT_PKTS,
	SOFTIB_COUNTER_MULTICAST_RCV_PKTS,
	SOFTIB_COUNTER_SYMBOL_ERRORS,
	SOFTIB_COUNTER_LINK_ERROR_RECOVERY,
	SOFTIB_COUNTER_LINK_DOWNED,
	SOFTIB_COUNTER_RCV_ERRORS,
	SOFTIB_COUNTER_RCV_REMOTE_PHYSICAL_ERRORS,
	SOFTIB_COUNTER_RCV_SWITCH_RELAY_ERRORS,
	SOFTIB_COUNTER_XMIT_DISCARDS,
	SOFTIB_COUNTER_XMIT_CONSTRAINT_ERRORS,
	SOFTIB_COUNTER_RCV_CONSTRAINT_ERRORS,
	SOFTIB_COUNTER_LOCAL_LINK_INTEGRITY_ERRORS,
	SOFTIB_COUNTER_EXCESSIVE_BUFFER_OVERRUNS,
	SOFTIB_COUNTER_VL15_DROPPED,
	SOFTIB_COUNTER_XMIT_WAIT,
	SOFTIB_COUNTER_QP1_DROPPED,
	/* PortRcvErrorDetails */
	SOFTIB_COUNTER_LOCAL_PHYSICAL_ERRORS,
	SOFTIB_COUNTER_MALFORMED_PACKET_ERRORS,
	SOFTIB_COUNTER_BUFFER_OVERRUN_ERRORS,
	SOFTIB_COUNTER_DLID_MAPPING_ERRORS,
	SOFTIB_COUNTER_VL_MAPPING_ERRORS,
	SOFTIB_COUNTER_LOOPING_ERRORS,
	/* PortXmitDiscardDetails */
	SOFTIB_COUNTER_INACTIVE_DISCARDS,
	SOFTIB_COUNTER_NEIGHBOR_MTU_DISCARDS,
	SOFTIB_COUNTER_SW_LIFETIME_LIMIT_DISCARDS,
	SOFTIB_COUNTER_SW_HOQ_LIFETIME_LIMIT_DISCARDS,
	SOFTIB_COUNTER_COUNT,
};

/*
 * A counter's name as perfquery prints it, or NULL past the last. The numbers
 * from SOFTIB_COUNTER_COUNT on are those of enum softib_hw_counter, which only
 * an attached CA has.
 */
const char *softib_counter_name(uint32_t counter);

/**
 * enum softib_counter_op - what to do to a counter
 * @SOFTIB_COUNTER_SET: give it the value, and stop any steady growth
 * @SOFTIB_COUNTER_ADD: add the value once
 * @SOFTIB_COUNTER_RATE: add the value each second from now on; 0 stops that
 */
enum softib_counter_op {
	SOFTIB_COUNTER_SET,
	SOFTIB_COUNTER_ADD,
	SOFTIB_COUNTER_RATE,
};

/*
 * Counters hold 64 bits. A narrower field of a PMA attribute shows its largest
 * value once its counter has passed that.
 */
struct softib_counter_change {
	uint64_t value;
	uint32_t counter;	/* as softib_counter_name() takes it */
	uint32_t op;		/* enum softib_counter_op */
};

/* Makes all the changes, in order, or none. */
int softib_fabric_change_counters(struct softib_fabric *fabric,
				  struct softib_port_id id,
				  const struct softib_counter_change *changes,
				  uint32_t count, struct softib_error *error);

int softib_fabric_query_counters(struct softib_fabric *fabric,
				 struct softib_port_id id,
				 uint64_t values[SOFTIB_COUNTER_COUNT]);

/* SOFTIB_HW_COUNTER_COUNT values, or -ENOENT unless the node is attached. */
int softib_fabric_query_hw_counters(struct softib_fabric *fabric,
				    struct softib_port_id id, uint64_t *values);

/**
 * struct softib_host_faults - the calls of user space that an adapter will fail
 * @registration: which one from now, counting from 1; or 0 for none
 * @qp_creation: likewise
 */
struct softib_host_faults {
	uint32_t registration;
	uint32_t qp_creation;
};

/**
 * softib_fabric_set_host_faults() - have an attached CA's adapter fail its programs
 * @fabric: the fabric
 * @node: the CA
 * @registration: a new count for struct softib_host_faults, or NULL
 * @qp_creation: likewise
 * @qpn: a QP to put in Error now, with a fatal event; or NULL
 * @error: the cause of a failure
 *
 * Return: 0; -ENOENT if there is no such adapter or QP; or -EINVAL for QP0, QP1
 * and a QP in Reset or Error.
 */
int softib_fabric_set_host_faults(struct softib_fabric *fabric, uint32_t node,
				  const uint32_t *registration, const uint32_t *qp_creation,
				  const uint32_t *qpn, struct softib_error *error);
int softib_fabric_query_host_faults(struct softib_fabric *fabric, uint32_t node,
				    struct softib_host_faults *faults,
				    struct softib_error *error);

/* What a counter gains each second; 0 also if there is no such counter. */
uint64_t softib_fabric_query_growth(struct softib_fabric *fabric,
				    struct softib_port_id id, uint32_t counter);

/* Watching */

/**
 * struct softib_event - something that has happened
 * @name: in static storage. With no value: node_added, node_removed,
 *	node_changed; connected, disconnected, fault, link_up and link_down, at
 *	each end of a cable; sm_started, sm_stopped and p_keys. With
 *	one: port_state, lid, sm_lid, trap; routes and multicast_routes, with the
 *	first LID of a block that has changed; incident, with the count since the
 *	last one like it, which comes at most once a second
 * @node_guid: where
 * @value: if @has_value
 * @description: that node's
 * @port: of that node, or 0
 * @has_value: see @name
 * @is_incident: so its words may show keys and addresses
 * @words: what has happened to the node or the port
 */
struct softib_event {
	const char *name;
	uint64_t node_guid;
	uint64_t value;
	char description[SOFTIB_NODE_DESC_SIZE];
	uint8_t port;
	bool has_value;
	bool is_incident;
	struct softib_error words;
};

/**
 * struct softib_listener - who hears of events
 * @wants: whether anyone listens for incidents, or else for the other events
 * @event: follows only a true @wants
 *
 * Both are called in process context, on any CPUs at once, perhaps under
 * spinning locks and in read sections. They neither sleep nor call the model.
 */
struct softib_listener {
	bool (*wants)(const struct softib_listener *listener, bool incidents);
	void (*event)(const struct softib_listener *listener,
		      const struct softib_event *event);
};

/* @listener is kept until the fabric is destroyed. A new fabric has none. */
void softib_fabric_listen(struct softib_fabric *fabric,
			  const struct softib_listener *listener);

enum {
	/* A quarter each are for drops, QPs' failures, programs' mistakes and deadlocks. */
	SOFTIB_MAX_INCIDENTS = 512,
};

/**
 * struct softib_incident - packets that were dropped alike, a failed QP, a mistake
 *	or a port in a deadlock
 * @node_guid: where
 * @count: packets, or failures
 * @age_ns: of the last
 * @reason: its name, in static storage
 * @wr_id: of a mistake, the request at fault
 * @process: of a mistake, who made the QP
 * @qpn: the QP at fault, or that the packets were for
 * @port: of that node
 * @qp_failed: it is a failure
 * @mistake: it is a program's, which a strict adapter has seen
 * @deadlock: the port is in a ring of those that wait for each other's credits
 * @next_guid: the node of the next in that ring
 * @next_port: and its number
 * @words: the cause, which may show keys and addresses
 */
struct softib_incident {
	uint64_t node_guid;
	uint64_t count;
	uint64_t age_ns;
	const char *reason;
	uint64_t wr_id;
	struct softib_process process;
	uint32_t qpn;
	uint8_t port;
	bool qp_failed;
	bool mistake;
	bool deadlock;
	uint64_t next_guid;
	uint8_t next_port;
	struct softib_error words;
};

/* The recent ones are kept in no order. False if that place is empty. */
bool softib_fabric_query_incident(struct softib_fabric *fabric, uint32_t index,
				  struct softib_incident *incident);

/* A reason's name, or NULL past the last. */
const char *softib_reason_name(uint32_t reason);

/*
 * A port's count of drops or failures, since its node was made, for the first
 * reason from *@reason on that it has had; *@reason becomes that one. Or 0.
 */
uint64_t softib_fabric_next_reason(struct softib_fabric *fabric,
				   struct softib_port_id id, uint32_t *reason);

/**
 * struct softib_tap_ops - the receiver of a capture
 * @packet: gets a packet from its LRH through its VCRC, valid during the call,
 *	as it enters the cable: with the flipped bit if it is corrupted, and
 *	even if it is then lost. @outbound is true if the tapped port sent it.
 *	Runs in process context under a spinning lock of the cable, so calls
 *	come one at a time, and must neither sleep nor call the model, but for
 *	softib_fabric_time_ns()
 * @ended: the cable is being destroyed, and no packet follows; may sleep
 */
struct softib_tap_ops {
	void (*packet)(void *context, const void *bytes, uint32_t length,
		       bool outbound);
	void (*ended)(void *context);
};

/* Taps a port's cable, which may be down. @ops and @context are kept. */
int softib_fabric_add_tap(struct softib_fabric *fabric,
			  struct softib_port_id id,
			  const struct softib_tap_ops *ops, void *context,
			  struct softib_tap **tap, struct softib_error *error);

/*
 * Frees a tap, also one that has ended; no callback follows the return. It
 * takes its turn like a call on the tap's fabric.
 */
void softib_fabric_remove_tap(struct softib_tap *tap);

/**
 * struct softib_ping_result - how a ping ended
 * @status: 0; -ETIMEDOUT if the SA or the target never answered; -EHOSTUNREACH
 *	if the SA has no path; -EPROTO for a bad answer; -ECANCELED if the
 *	source was reset or removed
 * @error: the cause in words, unless @status is 0
 * @round_trip_ns: of the attempt that was answered
 * @attempts: pings that were sent
 * @mtu: of the path, in bytes; this and the rest are from the SA's PathRecord
 * @slid: the source's LID
 * @dlid: the target's
 * @pkey: the partition
 * @sl: the service level
 * @rate: PathRecord:Rate
 */
struct softib_ping_result {
	int status;
	struct softib_error error;
	uint64_t round_trip_ns;
	uint32_t attempts;
	uint16_t mtu;
	uint16_t slid;
	uint16_t dlid;
	uint16_t pkey;
	uint8_t sl;
	uint8_t rate;
};

/**
 * struct softib_ping - a path query, and then a ping along the path
 * @from: whose agent sends them. On a switch the port is ignored; elsewhere 0
 *	stands for the first Active port
 * @to: the target, likewise
 * @timeout_ms: for each attempt, up to 10000; 0 stands for 500
 * @attempts: for each of the two steps, up to 10; 0 stands for 3
 * @done: called once, in process context; must not sleep or call the model
 * @context: for @done
 * @pkey: the partition to ask for, with or without its top bit; 0 for any
 * @sl: the service level to ask for, if @has_sl
 * @has_sl: otherwise the SA chooses
 * @dlid: if not 0, nothing is pinged and @to is unused: the result has only the
 *	SL that the SA gives the path to that LID, or that multicast group
 */
struct softib_ping {
	struct softib_port_id from;
	struct softib_port_id to;
	uint32_t timeout_ms;
	uint32_t attempts;
	void (*done)(void *context, const struct softib_ping_result *result);
	void *context;
	uint16_t pkey;
	uint8_t sl;
	bool has_sl;
	uint16_t dlid;
};

/**
 * softib_fabric_ping() - start a ping
 * @fabric: the fabric
 * @ping: what to do. Its callback follows, perhaps before the return, if and
 *	only if this succeeds; the caller needn't keep its turn meanwhile
 * @error: the cause of a failure
 *
 * Return: 0, -ENOENT, -EINVAL, -ENOMEM, -EBUSY with too many pings in progress,
 * or -ENETDOWN if the source is not Active.
 */
int softib_fabric_ping(struct softib_fabric *fabric,
		       const struct softib_ping *ping,
		       struct softib_error *error);

/*
 * Looks for what would make a ping fail: in the subnet manager's port, the links,
 * the partitions and the tables. @cause is empty if those are in order.
 */
int softib_fabric_explain_path(struct softib_fabric *fabric,
			       const struct softib_ping *ping,
			       struct softib_error *cause,
			       struct softib_error *error);

#ifdef __cplusplus
}
#endif

#endif /* SOFTIB_FABRIC_H */

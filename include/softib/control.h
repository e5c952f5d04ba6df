/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The server of the control protocol, which <rdma/softib_netlink.h> describes.
 * It owns the current fabric, its devices and its remote cables. Its host
 * carries the messages, and does what only it can through softib_control_ops.
 *
 * The server sees a message as a command and a stream of attributes, none of
 * which it trusts. The headers, ACKs and the end of a dump are the host's.
 *
 * Calls may sleep, and take turns by the server's own lock. They return 0 or a
 * negative errno.
 */
#ifndef SOFTIB_CONTROL_H
#define SOFTIB_CONTROL_H

#include <softib/fabric.h>
#include <softib/function.h>

#ifdef __cplusplus
extern "C" {
#endif

struct softib_control;
struct softib_session;

enum {
	/* With its NUL. */
	SOFTIB_DEVICE_NAME_SIZE = 64,
	/* No message from the server has more bytes of attributes. */
	SOFTIB_MAX_ATTRS_BYTES = 6144,
};

/* The multicast groups. Only the privileged may hear the second. */
enum softib_group {
	SOFTIB_GROUP_EVENTS,
	SOFTIB_GROUP_INCIDENTS,
	SOFTIB_GROUP_COUNT,
};

/**
 * struct softib_message - what follows the netlink header
 * @attrs: the attributes, at any alignment; valid during the call
 * @length: their bytes
 * @seq: the sequence number of the request that it is or answers; 0 for an event
 * @cmd: enum softib_nl_cmd
 */
struct softib_message {
	const void *attrs;
	uint32_t length;
	uint32_t seq;
	uint8_t cmd;
};

/* A socket. The host embeds one, zeroed, and keeps it until it has closed it. */
struct softib_client {
	struct softib_session *session;
};

/**
 * struct softib_cursor - how far a dump has got; zero at first
 * @generation: of the fabric that the entries now being sent are from, or 0. If
 *	it changes within a dump, the host sets NLM_F_DUMP_INTR
 * @place: the server's own
 */
struct softib_cursor {
	uint32_t generation;
	uint32_t place[3];
};

/**
 * struct softib_request - a command, or a turn of a dump
 * @message: the request; the same in each turn
 * @client: who sent it; a dump needs none
 * @cursor: NULL unless NLM_F_DUMP is set
 * @reply: sends the reply or adds an entry to the dump, and may sleep. Gives
 *	-EMSGSIZE if the entry has to wait for the next turn
 * @privileged: the sender has CAP_NET_ADMIN, or what stands for it
 * @error: returns the extended ACK's text, which may be empty
 */
struct softib_request {
	struct softib_message message;
	struct softib_client *client;
	struct softib_cursor *cursor;
	int (*reply)(struct softib_request *request,
		     const struct softib_message *message);
	bool privileged;
	struct softib_error error;
};

/**
 * struct softib_remote_ends - the addresses of a cable to another machine
 * @listen_address: in network byte order
 * @peer_address: likewise, and that of one machine
 * @ifindex: for link-local addresses, or 0
 * @listen_port: not 0
 * @peer_port: not 0
 * @address_bytes: 4 or 16
 */
struct softib_remote_ends {
	uint8_t listen_address[16];
	uint8_t peer_address[16];
	uint32_t ifindex;
	uint16_t listen_port;
	uint16_t peer_port;
	uint8_t address_bytes;
};

/**
 * struct softib_control_ops - what the server needs from its host
 * @create_device: attaches a CA and allocates its device, but shows it to
 *	nobody. The fabric may not be the current one yet. The node's number
 *	holds only during the call
 * @publish_device: shows it under a name that has been checked, or for NULL as
 *	the first free "softibN". After a failure it is destroyed
 * @destroy_device: takes a device from its users, if it has been published,
 *	detaches its CA and frees it
 * @device_name: of a published one. Returns false, and the last name, if the
 *	device has gone on its own and only waits to be destroyed
 * @device_changed: an update has changed the node of a published one
 * @name_is_foreign: whether a device that isn't softib's has the name
 * @add_remote: opens a socket and calls softib_fabric_add_remote()
 * @remove_remote: calls softib_remote_remove() and closes the socket
 * @send: sends a client a message after its request is over
 * @congested: whether a client's queue is too full for a captured packet
 * @listening: whether a group has a member; cheap
 * @multicast: sends a group a message, or loses it. Calls come one at a time
 * @wall_clock_ns: CLOCK_REALTIME
 * @functions: NULL if the host has no PCI
 *
 * None may call the server. Those up to @remove_remote run under its lock and
 * may sleep. The rest run in process context on any CPU, perhaps under spinning
 * locks, and neither sleep nor call the model. @error may be NULL.
 */
struct softib_control_ops {
	int (*create_device)(void *host, struct softib_fabric *fabric, uint32_t node,
			     void **device, struct softib_error *error);
	int (*publish_device)(void *device, const char *name, struct softib_error *error);
	void (*destroy_device)(void *device);
	bool (*device_name)(void *device, char name[SOFTIB_DEVICE_NAME_SIZE]);
	void (*device_changed)(void *device, const struct softib_node_record *node);
	bool (*name_is_foreign)(void *host, const char *name);

	int (*add_remote)(struct softib_client *client, struct softib_fabric *fabric,
			  struct softib_port_id id, const struct softib_remote_ends *ends,
			  void **cable, struct softib_error *error);
	void (*remove_remote)(void *cable);

	int (*send)(struct softib_client *client, const struct softib_message *message);
	bool (*congested)(struct softib_client *client);
	bool (*listening)(void *host, enum softib_group group);
	void (*multicast)(void *host, enum softib_group group,
			  const struct softib_message *message);
	uint64_t (*wall_clock_ns)(void);

	const struct softib_function_ops *functions;
};

/* Keeps @ops and @host. The fabric has no nodes at first, and generation 0. */
int softib_control_create(const struct softib_control_ops *ops, void *host,
			  struct softib_control **control);

/* With its fabric, devices and remote cables. Every client has been closed. */
void softib_control_destroy(struct softib_control *control);

/**
 * softib_control_serve() - carry out a request
 * @control: the server
 * @request: whose @reply is called before the return, if there is one
 *
 * Return: 0; -EMSGSIZE if a dump needs another turn; -EOPNOTSUPP for an unknown
 * command, or one of the wrong kind; -EPERM; or what the command fails with.
 */
int softib_control_serve(struct softib_control *control, struct softib_request *request);

/* Drops what a client has staged, and ends its capture. No send to it follows. */
void softib_control_close(struct softib_control *control, struct softib_client *client);

/* Destroys the devices that have gone on their own, as every other call does first. */
void softib_control_reap(struct softib_control *control);

/* What a host may do without a message */

/**
 * struct softib_attach_request - a CA to make into a device
 * @node: its number
 * @name: for the device; NULL takes the first free "softibN"
 */
struct softib_attach_request {
	uint32_t node;
	const char *name;
};

/**
 * softib_control_replace() - make another fabric the current one
 * @control: the server
 * @fabric: owned by this call, whatever its result
 * @requests: its CAs to attach; those with no name are numbered in this order
 * @count: how many
 * @error: the cause of a failure
 *
 * Checks the requests and creates the devices before it touches the old fabric.
 * Only publishing can fail after that, which needs the old devices' names. The
 * old fabric then stays, and its CAs are attached again as after a reboot;
 * @error says so.
 *
 * Return: 0 or a negative errno.
 */
int softib_control_replace(struct softib_control *control, struct softib_fabric *fabric,
			   const struct softib_attach_request *requests, uint32_t count,
			   struct softib_error *error);

int softib_control_attach(struct softib_control *control,
			  const struct softib_attach_request *request,
			  struct softib_error *error);

/* These two take a node's GUID. The second gives NULL unless it is attached. */
int softib_control_detach(struct softib_control *control, uint64_t guid,
			  struct softib_error *error);
void *softib_control_device(struct softib_control *control, uint64_t guid);

/* The current fabric, for a caller who knows that no other call runs meanwhile. */
struct softib_fabric *softib_control_fabric(struct softib_control *control);

#ifdef __cplusplus
}
#endif

#endif /* SOFTIB_CONTROL_H */

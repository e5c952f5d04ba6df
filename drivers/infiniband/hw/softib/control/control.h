/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The kernel as the host of the control server, which <softib/control.h>
 * describes. host.c gives the server the functions below as its ops.
 */
#ifndef SOFTIB_CONTROL_HOST_H
#define SOFTIB_CONTROL_HOST_H

#include <softib/control.h>

#include "softib.h"

/* host.c */

/* Between these two, the server is there. */
int softib_host_init(void);
void softib_host_exit(void);
extern struct softib_control *softib_server;

/* netlink.c */

int softib_nl_init(struct softib_control *control);
void softib_nl_exit(void);
int softib_nl_send(struct softib_client *client, const struct softib_message *message);
bool softib_nl_congested(struct softib_client *client);
bool softib_nl_listening(void *host, enum softib_group group);
void softib_nl_multicast(void *host, enum softib_group group,
			 const struct softib_message *message);

/* client.c */

/**
 * struct softib_nl_client - a socket that has made a request, until it closes
 * @client: the server's part
 * @node: in the table of clients
 * @sk: held, so that its namespace stays and its closing can be seen
 * @portid: its address
 * @refusals: the last one for each task that uses the socket
 */
struct softib_nl_client {
	struct softib_client client;
	struct hlist_node node;
	struct sock *sk;
	u32 portid;
	struct list_head refusals;
};

static inline struct softib_nl_client *to_nl_client(struct softib_client *client)
{
	return container_of(client, struct softib_nl_client, client);
}

int softib_clients_init(struct softib_control *control);
void softib_clients_exit(void);

/* The sender of a request, made if need be; NULL without memory. */
struct softib_nl_client *softib_client_of(const struct sk_buff *request);

/* Gives a copy that lasts until this task's next request, or NULL. */
const char *softib_client_keep(struct softib_nl_client *client,
			       const struct softib_error *error);

/* foreign.c */

extern struct ib_client softib_foreign_client;

/* Refuses a CA that has a GUID of one of the machine's other RDMA devices. */
int softib_check_foreign_guids(struct softib_fabric *fabric, u32 node,
			       struct softib_error *error);

bool softib_is_foreign_name(void *host, const char *name);

/* udp.c */

int softib_udp_add(struct softib_client *client, struct softib_fabric *fabric,
		   struct softib_port_id id, const struct softib_remote_ends *ends,
		   void **cable, struct softib_error *error);
void softib_udp_remove(void *cable);

#endif /* SOFTIB_CONTROL_HOST_H */

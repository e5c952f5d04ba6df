/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Cables to other machines, over UDP. All of it needs the control lock. */
#ifndef SOFTIB_UDP_H
#define SOFTIB_UDP_H

#include <net/udp_tunnel.h>

#include <softib/os.h>

#include "softib.h"

/**
 * struct softib_udp - a remote cable's socket; the model's context for it
 * @list: in the list of cables
 * @config: its two addresses
 * @net: held, so that the socket's namespace stays
 * @socket: connected, so that it takes only the peer's datagrams
 * @remote: the model's end
 * @datagram_bytes: what fits the route's MTU
 * @no_segmentation: the route refuses to cut one send into many datagrams
 * @received: datagrams that wait for @work
 * @work: hands them to the model
 */
struct softib_udp {
	struct list_head list;
	struct udp_port_cfg config;
	struct net *net;
	struct socket *socket;
	struct softib_remote *remote;
	u32 datagram_bytes;
	bool no_segmentation;
	struct sk_buff_head received;
	struct softib_os_work work;
};

/* Plugs a cable into a port of the current fabric. */
int softib_udp_add(struct softib_port_id id, struct net *net,
		   const struct udp_port_cfg *config, struct softib_error *error);

void softib_udp_remove(struct softib_udp *udp);
void softib_udp_remove_all(void);

#endif /* SOFTIB_UDP_H */

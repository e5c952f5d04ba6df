// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The messages about cables to other machines. */

#include <net/ipv6.h>

#include "netlink.h"
#include "udp.h"

static int get_addresses(struct softib_nl_request *request, const struct nlattr *listen,
			 const struct nlattr *peer, struct udp_port_cfg *config)
{
	bool one_host;

	if (nla_len(listen) != nla_len(peer))
		return softib_fail(&request->error, -EINVAL,
				   "both addresses must be IPv4, or both IPv6");

	if (nla_len(peer) == sizeof(struct in_addr)) {
		__be32 address = nla_get_in_addr(peer);

		config->family = AF_INET;
		config->local_ip.s_addr = nla_get_in_addr(listen);
		config->peer_ip.s_addr = address;
		one_host = address && !ipv4_is_multicast(address) && !ipv4_is_lbcast(address);
#if IS_ENABLED(CONFIG_IPV6)
	} else if (nla_len(peer) == sizeof(struct in6_addr)) {
		config->family = AF_INET6;
		config->local_ip6 = nla_get_in6_addr(listen);
		config->peer_ip6 = nla_get_in6_addr(peer);
		one_host = ipv6_addr_type(&config->peer_ip6) & IPV6_ADDR_UNICAST;
#endif
	} else {
		return softib_fail(&request->error, -EAFNOSUPPORT,
				   "this kernel takes no address of %d bytes", nla_len(peer));
	}

	return one_host ? 0 : softib_fail(&request->error, -EINVAL,
					  "the peer's address must be that of one machine");
}

static int add_remote(struct softib_nl_request *request, struct softib_port_id id,
		      const struct nlattr *nest)
{
	struct nlattr *attrs[SOFTIB_NL_REMOTE_MAX + 1];
	struct udp_port_cfg config = {
		.use_udp_checksums = true,
		.use_udp6_tx_checksums = true,
		.use_udp6_rx_checksums = true,
		.ipv6_v6only = true,
	};

	if (softib_nl_unnest(attrs, nest))
		return -EINVAL;

	config.local_udp_port = htons(softib_nl_value(attrs[SOFTIB_NL_REMOTE_LISTEN_PORT]));
	config.peer_udp_port = htons(softib_nl_value(attrs[SOFTIB_NL_REMOTE_PEER_PORT]));
	config.bind_ifindex = softib_nl_value(attrs[SOFTIB_NL_REMOTE_IFINDEX]);
	if (!config.local_udp_port || !config.peer_udp_port ||
	    !attrs[SOFTIB_NL_REMOTE_LISTEN_ADDRESS] || !attrs[SOFTIB_NL_REMOTE_PEER_ADDRESS])
		return softib_nl_missing(request, "an address or a UDP port");

	return get_addresses(request, attrs[SOFTIB_NL_REMOTE_LISTEN_ADDRESS],
			     attrs[SOFTIB_NL_REMOTE_PEER_ADDRESS], &config) ?:
	       softib_udp_add(id, genl_info_net(request->info), &config, &request->error);
}

int softib_nl_remote_set(struct softib_nl_request *request)
{
	const struct nlattr *nest = request->info->attrs[SOFTIB_NL_A_REMOTE];
	struct softib_port_state port = {};
	struct softib_port_id id;
	int err;

	err = softib_nl_find_port(request, &id);
	if (err)
		return err;

	/* Say so before the socket of the same command, run twice, is found in use. */
	err = softib_fabric_query_port(softib_current_fabric(), id, &port);
	if (nest && !err && (port.cabled || port.remote))
		return softib_fail(&request->error, -EBUSY, "port %u already has a cable", id.port);
	if (nest)
		return add_remote(request, id, nest);
	if (!port.remote)
		return softib_fail(&request->error, -ENOENT,
				   "port %u has no cable to another machine", id.port);

	softib_udp_remove(port.remote);
	return 0;
}

int softib_nl_put_remote(struct sk_buff *msg, const void *data)
{
	const struct softib_port_state *port = data;
	const struct udp_port_cfg *config = &((const struct softib_udp *)port->remote)->config;
	int size = config->family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);

	/* Each address is in a union of the two families'. */
	return nla_put(msg, SOFTIB_NL_REMOTE_LISTEN_ADDRESS, size, &config->local_ip) ||
	       nla_put_u16(msg, SOFTIB_NL_REMOTE_LISTEN_PORT, ntohs(config->local_udp_port)) ||
	       nla_put(msg, SOFTIB_NL_REMOTE_PEER_ADDRESS, size, &config->peer_ip) ||
	       nla_put_u16(msg, SOFTIB_NL_REMOTE_PEER_PORT, ntohs(config->peer_udp_port)) ||
	       nla_put_u8(msg, SOFTIB_NL_REMOTE_VERSION, SOFTIB_FRAMING_VERSION) ||
	       (port->far_version &&
		nla_put_u8(msg, SOFTIB_NL_REMOTE_PEER_VERSION, port->far_version));
}

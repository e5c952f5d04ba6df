// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The generic netlink family, which carries the server's messages. */

#include <linux/module.h>
#include <net/genetlink.h>
#include <net/sock.h>
#include <rdma/softib_netlink.h>

#include "compat.h"
#include "control.h"
#include "pci/pci.h"

static int serve_do(struct sk_buff *skb, struct genl_info *info);
static int serve_dump(struct sk_buff *skb, struct netlink_callback *cb);

#include "commands.h"

static const struct genl_multicast_group groups[SOFTIB_GROUP_COUNT] = {
	[SOFTIB_GROUP_EVENTS] = { SOFTIB_NL_GROUP_EVENTS },
	[SOFTIB_GROUP_INCIDENTS] = { SOFTIB_NL_GROUP_INCIDENTS,
				     .flags = GENL_MCAST_CAP_NET_ADMIN },
};

/* There is one fabric, which every network namespace sees. */
static struct genl_family family __ro_after_init = {
	.name = SOFTIB_NL_FAMILY_NAME,
	.version = SOFTIB_NL_FAMILY_VERSION,
	.netnsok = true,
	.parallel_ops = true,
	.ops = commands,
	.n_ops = ARRAY_SIZE(commands),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
	.module = THIS_MODULE,
};

static struct softib_control *server;

/* The fabric outlives the family, whose groups' numbers may then be another's. */
static bool has_groups;

/* A turn of a dump, and the datagram that it fills. */
struct turn {
	struct softib_request request;
	struct sk_buff *skb;
	struct netlink_callback *cb;
};

/* Returns the generic header, or NULL if there is no room. */
static void *put_message(struct sk_buff *skb, u32 portid, int flags,
			 const struct softib_message *message)
{
	void *header;

	if (skb_tailroom(skb) < nlmsg_total_size(genlmsg_msg_size(message->length)))
		return NULL;

	header = genlmsg_put(skb, portid, message->seq, &family, flags, message->cmd);
	skb_put_data(skb, message->attrs, message->length);
	genlmsg_end(skb, header);
	return header;
}

static struct sk_buff *new_datagram(u32 portid, const struct softib_message *message,
				    gfp_t gfp)
{
	struct sk_buff *skb = genlmsg_new(message->length, gfp);

	if (skb)
		put_message(skb, portid, 0, message);

	return skb;
}

static int unicast(struct softib_nl_client *client,
		   const struct softib_message *message, gfp_t gfp)
{
	struct sk_buff *skb;

	/* The address of a closed socket may be another's already. */
	if (sock_flag(client->sk, SOCK_DEAD))
		return -ECONNREFUSED;

	skb = new_datagram(client->portid, message, gfp);
	return skb ? genlmsg_unicast(sock_net(client->sk), skb, client->portid) : -ENOMEM;
}

int softib_nl_send(struct softib_client *client, const struct softib_message *message)
{
	return unicast(to_nl_client(client), message, GFP_ATOMIC | __GFP_NOWARN);
}

bool softib_nl_congested(struct softib_client *client)
{
	const struct sock *sk = to_nl_client(client)->sk;

	return sk_rmem_alloc_get(sk) > READ_ONCE(sk->sk_rcvbuf) / 2;
}

/* Netlink keeps one mask of the groups that have members, for all namespaces. */
bool softib_nl_listening(void *host, enum softib_group group)
{
	/* Pairs with the release in softib_nl_init(). */
	return smp_load_acquire(&has_groups) && genl_has_listeners(&family, &init_net, group);
}

void softib_nl_multicast(void *host, enum softib_group group,
			 const struct softib_message *message)
{
	struct sk_buff *skb = new_datagram(0, message, GFP_ATOMIC | __GFP_NOWARN);
	struct sk_buff *copy;
	struct net *net;

	rcu_read_lock();
	for_each_net_rcu(net) {
		if (!READ_ONCE(has_groups))
			break;
		/* Joining takes CAP_NET_ADMIN only in the namespace, which any user can make. */
		if (group == SOFTIB_GROUP_INCIDENTS && net->user_ns != &init_user_ns)
			continue;

		copy = skb ? skb_clone(skb, GFP_ATOMIC | __GFP_NOWARN) : NULL;
		if (copy)
			genlmsg_multicast_netns(&family, net, copy, 0, group, GFP_ATOMIC);
		else
			genl_set_err(&family, net, 0, group, -ENOBUFS);
	}
	rcu_read_unlock();
	consume_skb(skb);
}

static bool may_change_functions(u8 cmd)
{
	return cmd == SOFTIB_NL_CMD_LOAD_COMMIT || cmd == SOFTIB_NL_CMD_UPDATE ||
	       cmd == SOFTIB_NL_CMD_ATTACH || cmd == SOFTIB_NL_CMD_DETACH ||
	       cmd == SOFTIB_NL_CMD_FUNCTION_SET;
}

/* Generic netlink has checked the sender's privilege, by the same description. */
static int serve(struct softib_request *request, const struct sk_buff *skb,
		 const struct nlmsghdr *nlh, struct netlink_ext_ack *extack)
{
	struct softib_nl_client *client = softib_client_of(skb);
	const struct genlmsghdr *header = nlmsg_data(nlh);
	int err;

	if (!client) {
		NL_SET_ERR_MSG(extack, "out of memory");
		return -ENOMEM;
	}

	request->message.attrs = nlmsg_attrdata(nlh, GENL_HDRLEN);
	request->message.length = nlmsg_attrlen(nlh, GENL_HDRLEN);
	request->message.seq = nlh->nlmsg_seq;
	request->message.cmd = header->cmd;
	request->client = &client->client;
	request->privileged = true;

	err = softib_control_serve(server, request);
	if (may_change_functions(header->cmd)) {
		int hotplug_err = softib_pci_settle(err ? NULL : &request->error);

		err = err ?: hotplug_err;
	}
	if (err && request->error.text[0])
		extack->_msg = softib_client_keep(client, &request->error);

	return err;
}

static int reply(struct softib_request *request, const struct softib_message *message)
{
	return unicast(to_nl_client(request->client), message, GFP_KERNEL);
}

static int serve_do(struct sk_buff *skb, struct genl_info *info)
{
	struct softib_request request = { .reply = reply };

	return serve(&request, skb, info->nlhdr, info->extack);
}

static int add_entry(struct softib_request *request, const struct softib_message *message)
{
	struct turn *turn = container_of(request, struct turn, request);
	void *header;

	header = put_message(turn->skb, NETLINK_CB(turn->cb->skb).portid, NLM_F_MULTI, message);
	if (!header)
		return -EMSGSIZE;

	turn->cb->seq = request->cursor->generation;
	genl_dump_check_consistent(turn->cb, header);
	return 0;
}

static int serve_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct softib_cursor *cursor = (void *)cb->ctx;
	struct turn turn = { { .cursor = cursor, .reply = add_entry }, skb, cb };
	int err;

	BUILD_BUG_ON(sizeof(*cursor) > sizeof(cb->ctx));

	err = serve(&turn.request, cb->skb, cb->nlh, cb->extack);
	cb->seq = cursor->generation;
	return err == -EMSGSIZE ? skb->len : err;
}

int __init softib_nl_init(struct softib_control *control)
{
	int err;

	server = control;
	err = softib_clients_init(control);
	if (err)
		return err;

	err = genl_register_family(&family);
	if (err) {
		softib_clients_exit();
		return err;
	}

	/* Whoever sees this also sees the groups' numbers. */
	smp_store_release(&has_groups, true);
	return 0;
}

void softib_nl_exit(void)
{
	WRITE_ONCE(has_groups, false);
	synchronize_rcu();
	genl_unregister_family(&family);
	softib_clients_exit();
}

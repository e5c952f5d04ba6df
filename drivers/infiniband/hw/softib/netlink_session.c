// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the module keeps for a socket between its requests. */

#include <linux/notifier.h>
#include <linux/slab.h>
#include <net/sock.h>

#include "netlink.h"

/*
 * Every generic netlink socket on the machine passes through the notifier as it
 * closes, so the list has a lock of its own: the control lock is held for long.
 */
static DEFINE_SPINLOCK(sessions_lock);
static LIST_HEAD(sessions);

void softib_nl_peer_get(struct softib_nl_peer *peer,
			const struct softib_nl_request *request)
{
	peer->sk = NETLINK_CB(request->skb).sk;
	peer->portid = request->info->snd_portid;
	peer->seq = request->info->snd_seq;
	sock_hold(peer->sk);
}

void softib_nl_peer_put(struct softib_nl_peer *peer)
{
	sock_put(peer->sk);
}

/* The address of a closed socket may be another's already. */
static bool peer_closed(const struct softib_nl_peer *peer)
{
	return sock_flag(peer->sk, SOCK_DEAD);
}

int softib_nl_peer_send(const struct softib_nl_peer *peer, u8 cmd, int type,
			size_t size, softib_nl_fill_fn *fill, const void *data)
{
	struct sk_buff *msg;
	void *header;

	if (peer_closed(peer))
		return -ECONNREFUSED;

	msg = genlmsg_new(nla_total_size(size), GFP_ATOMIC | __GFP_NOWARN);
	if (!msg)
		return -ENOMEM;

	header = genlmsg_put(msg, peer->portid, peer->seq, &softib_nl_family, 0, cmd);
	if (!header || softib_nl_put_nest(msg, type, fill, data)) {
		nlmsg_free(msg);
		return -EMSGSIZE;
	}

	genlmsg_end(msg, header);
	return genlmsg_unicast(sock_net(peer->sk), msg, peer->portid);
}

static struct softib_nl_session *find_session(const struct sock *sk)
{
	struct softib_nl_session *session, *found = NULL;

	spin_lock(&sessions_lock);
	list_for_each_entry(session, &sessions, list)
		if (session->peer.sk == sk)
			found = session;
	spin_unlock(&sessions_lock);

	return found;
}

/* A socket can't close during its own request, so the session outlasts it. */
struct softib_nl_session *softib_nl_session(struct softib_nl_request *request)
{
	struct softib_nl_session *session;

	session = find_session(NETLINK_CB(request->skb).sk);
	if (session)
		return session;

	session = kzalloc(sizeof(*session), GFP_KERNEL);
	if (!session)
		return NULL;

	softib_nl_peer_get(&session->peer, request);
	spin_lock(&sessions_lock);
	list_add(&session->list, &sessions);
	spin_unlock(&sessions_lock);

	return session;
}

static void end_sessions(struct list_head *list)
{
	struct softib_nl_session *session, *next;

	list_for_each_entry_safe(session, next, list, list) {
		list_del(&session->list);
		softib_control_lock();
		softib_nl_drop_capture(session);
		softib_nl_drop_load(session);
		softib_control_unlock();
		softib_nl_peer_put(&session->peer);
		kfree(session);
	}
}

static int socket_released(struct notifier_block *block, unsigned long event,
			   void *data)
{
	const struct netlink_notify *notify = data;
	struct softib_nl_session *session, *next;
	LIST_HEAD(closed);

	if (event != NETLINK_URELEASE || notify->protocol != NETLINK_GENERIC)
		return NOTIFY_DONE;

	spin_lock(&sessions_lock);
	list_for_each_entry_safe(session, next, &sessions, list)
		if (session->peer.portid == notify->portid &&
		    peer_closed(&session->peer))
			list_move(&session->list, &closed);
	spin_unlock(&sessions_lock);

	end_sessions(&closed);
	return NOTIFY_DONE;
}

static struct notifier_block release_notifier = {
	.notifier_call = socket_released,
};

int __init softib_nl_sessions_init(void)
{
	return netlink_register_notifier(&release_notifier);
}

/* Without the family and the notifier, nothing else touches the list. */
void softib_nl_sessions_exit(void)
{
	netlink_unregister_notifier(&release_notifier);
	end_sessions(&sessions);
}

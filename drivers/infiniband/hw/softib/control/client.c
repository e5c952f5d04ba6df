// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the module keeps for a socket between its requests. */

#include <linux/hashtable.h>
#include <linux/notifier.h>
#include <linux/slab.h>
#include <net/netlink.h>
#include <net/sock.h>

#include "control.h"

/*
 * Netlink reads an extended ACK's text after the handler has returned, and its
 * own buffer is too short or, in older kernels, missing. Tasks that share a
 * socket may be refused at once, so each has its own.
 */
struct refusal {
	struct list_head list;
	const struct task_struct *task;
	struct softib_error error;
};

/*
 * Every generic netlink socket on the machine passes through the notifier as it
 * closes, so this lock is never held while waiting for the server's.
 */
static DEFINE_MUTEX(clients_mutex);
static DEFINE_HASHTABLE(clients, 6);
static struct softib_control *server;

/* A socket can't close during its own request, so the client outlasts that. */
struct softib_nl_client *softib_client_of(const struct sk_buff *request)
{
	const struct netlink_skb_parms *sender = &NETLINK_CB(request);
	struct softib_nl_client *client;

	mutex_lock(&clients_mutex);
	hash_for_each_possible(clients, client, node, sender->portid)
		if (client->sk == sender->sk)
			goto out_unlock;

	client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);
	if (!client)
		goto out_unlock;

	client->sk = sender->sk;
	client->portid = sender->portid;
	INIT_LIST_HEAD(&client->refusals);
	sock_hold(client->sk);
	hash_add(clients, &client->node, client->portid);

out_unlock:
	mutex_unlock(&clients_mutex);
	return client;
}

const char *softib_client_keep(struct softib_nl_client *client,
			       const struct softib_error *error)
{
	struct refusal *refusal;

	mutex_lock(&clients_mutex);
	list_for_each_entry(refusal, &client->refusals, list)
		if (refusal->task == current)
			goto out_unlock;

	refusal = kmalloc(sizeof(*refusal), GFP_KERNEL_ACCOUNT);
	if (refusal) {
		refusal->task = current;
		list_add(&refusal->list, &client->refusals);
	}

out_unlock:
	mutex_unlock(&clients_mutex);
	return refusal ? memcpy(refusal->error.text, error->text, sizeof(error->text)) : NULL;
}

static void end_client(struct softib_nl_client *client)
{
	struct refusal *refusal, *next;

	softib_control_close(server, &client->client);
	list_for_each_entry_safe(refusal, next, &client->refusals, list)
		kfree(refusal);
	sock_put(client->sk);
	kfree(client);
}

/* The address of a closed socket may be another's already. */
static struct softib_nl_client *take_closed(u32 portid)
{
	struct softib_nl_client *client;

	mutex_lock(&clients_mutex);
	hash_for_each_possible(clients, client, node, portid) {
		if (client->portid == portid && sock_flag(client->sk, SOCK_DEAD)) {
			hash_del(&client->node);
			break;
		}
	}
	mutex_unlock(&clients_mutex);
	return client;
}

static int socket_released(struct notifier_block *block, unsigned long event,
			   void *data)
{
	const struct netlink_notify *notify = data;
	struct softib_nl_client *client;

	if (event == NETLINK_URELEASE && notify->protocol == NETLINK_GENERIC)
		while ((client = take_closed(notify->portid)))
			end_client(client);

	return NOTIFY_DONE;
}

static struct notifier_block release_notifier = {
	.notifier_call = socket_released,
};

int __init softib_clients_init(struct softib_control *control)
{
	server = control;
	return netlink_register_notifier(&release_notifier);
}

/* Without the family and the notifier, nothing else touches the table. */
void softib_clients_exit(void)
{
	struct softib_nl_client *client;
	struct hlist_node *next;
	int bucket;

	netlink_unregister_notifier(&release_notifier);
	hash_for_each_safe(clients, bucket, next, client, node)
		end_client(client);
}

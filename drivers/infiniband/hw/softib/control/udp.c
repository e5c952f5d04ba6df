// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The sockets of cables to other machines. The model does their protocol. */

#include <linux/random.h>
#include <linux/slab.h>
#include <linux/udp.h>
#include <linux/workqueue.h>
#include <net/udp_tunnel.h>

#include <softib/os.h>

#include "compat.h"
#include "control.h"

/* Datagrams that carry no packet need room too. */
#define MAX_RECEIVED	(2 * SOFTIB_WINDOW_DATAGRAMS)
#define SEND_BUFFER	SZ_4M
/* Datagrams that the worker takes before it lets other work run. */
#define RECEIVE_BATCH	128
#define WORKQUEUE_FLAGS	(WQ_PERCPU | WQ_HIGHPRI | WQ_CPU_INTENSIVE | WQ_MEM_RECLAIM)

/**
 * struct softib_udp - a remote cable's socket; the model's context for it
 * @net: held, so that the socket's namespace stays
 * @socket: connected, so that it takes only the peer's datagrams
 * @remote: the model's end
 * @datagram_bytes: what fits the route's MTU
 * @no_segmentation: the route refuses to cut one send into many datagrams
 * @received: datagrams that wait for @work
 * @work: hands them to the model
 * @workqueue: runs @work on the CPU that took the datagram. Waking another
 *	takes longer than the work, above all in a VM whose host is short of cores
 * @whole: where @work puts one that is in pieces
 */
struct softib_udp {
	struct net *net;
	struct socket *socket;
	struct softib_remote *remote;
	u32 datagram_bytes;
	bool no_segmentation;
	struct sk_buff_head received;
	struct work_struct work;
	struct workqueue_struct *workqueue;
	u8 whole[SOFTIB_MAX_DATAGRAM_BYTES];
};

static int send_some(struct softib_udp *udp, const void *bytes, u32 length)
{
	struct {
		struct cmsghdr header;
		u16 size;
	} control = {
		.header = { CMSG_LEN(sizeof(u16)), SOL_UDP, UDP_SEGMENT },
		.size = udp->datagram_bytes,
	};
	struct msghdr msg = { .msg_flags = MSG_DONTWAIT };
	struct kvec data = { (void *)bytes, length };

	if (length > udp->datagram_bytes) {
		msg.msg_control = &control;
		msg.msg_controllen = sizeof(control);
	}

	return kernel_sendmsg(udp->socket, &msg, &data, 1, length);
}

static void send_datagrams(void *context, const void *bytes, u32 length)
{
	struct softib_udp *udp = context;
	u32 done;

	if (length > udp->datagram_bytes && !udp->no_segmentation) {
		int err = send_some(udp, bytes, length);

		if (err != -EIO && err != -EINVAL && err != -EMSGSIZE)
			return;
		udp->no_segmentation = true;
	}

	for (done = 0; done < length; done += udp->datagram_bytes)
		send_some(udp, bytes + done, min(length - done, udp->datagram_bytes));
}

/* In softirq context. The far end's numbering shows what is dropped here. */
static int datagram_arrived(struct sock *sk, struct sk_buff *skb)
{
	struct softib_udp *udp = rcu_dereference_sk_user_data(sk);

	if (!udp || skb_queue_len_lockless(&udp->received) >= MAX_RECEIVED) {
		kfree_skb(skb);
		return 0;
	}

	skb_dst_drop(skb);
	skb_queue_tail(&udp->received, skb);
	queue_work(udp->workqueue, &udp->work);
	return 0;
}

static void receive_datagram(struct softib_udp *udp, struct sk_buff *skb)
{
	const u32 length = skb->len - sizeof(struct udphdr);
	const void *bytes;

	/* No cable sends a longer one, but the framing has no limit. */
	if (length > sizeof(udp->whole) && skb_linearize(skb))
		return;
	bytes = skb_header_pointer(skb, sizeof(struct udphdr), length, udp->whole);
	if (bytes)
		softib_remote_receive(udp->remote, bytes, length);
}

static void receive_datagrams(struct work_struct *work)
{
	struct softib_udp *udp = container_of(work, struct softib_udp, work);
	int i;

	for (i = 0; i < RECEIVE_BATCH; i++) {
		struct sk_buff *skb = skb_dequeue(&udp->received);

		if (!skb)
			return;
		receive_datagram(udp, skb);
		consume_skb(skb);
	}

	queue_work(udp->workqueue, work);
}

static u32 datagram_bytes_of(struct sock *sk)
{
	u32 headers = sizeof(struct udphdr) +
		      (sk->sk_family == AF_INET ? sizeof(struct iphdr) : sizeof(struct ipv6hdr));
	struct dst_entry *route = sk_dst_get(sk);
	u32 mtu = route ? dst_mtu(route) : IPV6_MIN_MTU;

	dst_release(route);
	return min_t(u32, max(mtu, headers) - headers, SOFTIB_MAX_DATAGRAM_BYTES);
}

static int open_socket(struct softib_udp *udp, const struct softib_remote_ends *ends,
		       struct softib_error *error)
{
	struct udp_port_cfg config = {
		.family = ends->address_bytes == sizeof(struct in_addr) ? AF_INET : AF_INET6,
		.local_udp_port = htons(ends->listen_port),
		.peer_udp_port = htons(ends->peer_port),
		.bind_ifindex = ends->ifindex,
		.use_udp_checksums = true,
		.use_udp6_tx_checksums = true,
		.use_udp6_rx_checksums = true,
		.ipv6_v6only = true,
	};
	int err;

	if (config.family == AF_INET) {
		memcpy(&config.local_ip, ends->listen_address, sizeof(config.local_ip));
		memcpy(&config.peer_ip, ends->peer_address, sizeof(config.peer_ip));
	} else {
#if IS_ENABLED(CONFIG_IPV6)
		memcpy(&config.local_ip6, ends->listen_address, sizeof(config.local_ip6));
		memcpy(&config.peer_ip6, ends->peer_address, sizeof(config.peer_ip6));
#else
		return softib_fail(error, -EAFNOSUPPORT,
				   "this kernel takes no address of 16 bytes");
#endif
	}

	err = udp_sock_create(udp->net, &config, &udp->socket);
	switch (err) {
	case 0:
		break;
	case -EADDRINUSE:
		return softib_fail(error, err, "UDP port %u is in use", ends->listen_port);
	case -EADDRNOTAVAIL:
		return softib_fail(error, err, "the address to listen on is not this machine's");
	case -ENETUNREACH:
	case -EHOSTUNREACH:
		return softib_fail(error, err, "there is no route to the peer");
	default:
		return softib_fail_to(error, err, "open a UDP socket between these addresses");
	}

	udp->socket->sk->sk_allocation = GFP_ATOMIC | __GFP_NOWARN;
	udp->socket->sk->sk_sndbuf = SEND_BUFFER;
	udp->datagram_bytes = datagram_bytes_of(udp->socket->sk);
	return 0;
}

int softib_udp_add(struct softib_client *client, struct softib_fabric *fabric,
		   struct softib_port_id id, const struct softib_remote_ends *ends,
		   void **cable, struct softib_error *error)
{
	struct net *net = sock_net(to_nl_client(client)->sk);
	struct udp_tunnel_sock_cfg tunnel = { .encap_type = 1, .encap_rcv = datagram_arrived };
	struct softib_remote_params params = { .send = send_datagrams, .seed = get_random_u32() };
	struct softib_udp *udp;
	int err;

	udp = kzalloc(sizeof(*udp), GFP_KERNEL);
	if (!udp)
		return softib_fail(error, -ENOMEM, "out of memory");
	udp->net = get_net(net);
	skb_queue_head_init(&udp->received);
	INIT_WORK(&udp->work, receive_datagrams);
	udp->workqueue = alloc_workqueue(KBUILD_MODNAME "-cable", WORKQUEUE_FLAGS, 0);
	if (!udp->workqueue) {
		err = softib_fail(error, -ENOMEM, "out of memory");
		goto err_free;
	}

	err = open_socket(udp, ends, error);
	if (err)
		goto err_destroy_workqueue;

	params.context = udp;
	params.datagram_bytes = udp->datagram_bytes;
	err = softib_fabric_add_remote(fabric, id, &params, &udp->remote, error);
	if (err)
		goto err_close;

	tunnel.sk_user_data = udp;
	setup_udp_tunnel_sock(net, softib_tunnel_socket(udp->socket), &tunnel);
	*cable = udp;
	return 0;

err_close:
	udp_tunnel_sock_release(softib_tunnel_socket(udp->socket));
err_destroy_workqueue:
	destroy_workqueue(udp->workqueue);
err_free:
	put_net(net);
	kfree(udp);
	return err;
}

void softib_udp_remove(void *cable)
{
	struct softib_udp *udp = cable;

	rcu_assign_sk_user_data(udp->socket->sk, NULL);
	synchronize_rcu();
	cancel_work_sync(&udp->work);
	destroy_workqueue(udp->workqueue);
	skb_queue_purge(&udp->received);

	softib_remote_remove(udp->remote);
	udp_tunnel_sock_release(softib_tunnel_socket(udp->socket));
	put_net(udp->net);
	kfree(udp);
}

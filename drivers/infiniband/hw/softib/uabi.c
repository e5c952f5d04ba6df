// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The user ABI is that of rxe, so that the provider library which each
 * distribution ships drives these devices.
 */

#include <linux/build_bug.h>
#include <linux/uaccess.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_rxe.h>

#include "uabi.h"
#include "verbs.h"

#define RXE_ABI_VERSION 2

#define ASSERT_FIELD(ours, our_field, theirs, their_field)		\
	static_assert(offsetof(struct ours, our_field) ==		\
		      offsetof(struct theirs, their_field) &&		\
		      sizeof_field(struct ours, our_field) ==		\
		      sizeof_field(struct theirs, their_field))
#define ASSERT_HEADER(ours, theirs) \
	ASSERT_FIELD(softib_ring_header, ours, rxe_queue_buf, theirs)
#define ASSERT_SEND(ours, theirs) \
	ASSERT_FIELD(softib_user_send_wqe, ours, rxe_send_wqe, theirs)
#define ASSERT_RECV(field) \
	ASSERT_FIELD(softib_user_recv_wqe, field, rxe_recv_wqe, field)
#define ASSERT_SGE(field) ASSERT_FIELD(softib_sge, field, rxe_sge, field)
#define ASSERT_CQE(field) \
	ASSERT_FIELD(softib_user_cqe, field, ib_uverbs_wc, field)

static_assert(sizeof(struct softib_ring_header) == sizeof(struct rxe_queue_buf));
ASSERT_HEADER(log2_slot_size, log2_elem_size);
ASSERT_HEADER(index_mask, index_mask);
ASSERT_HEADER(producer, producer_index);
ASSERT_HEADER(consumer, consumer_index);

static_assert(sizeof(struct softib_sge) == sizeof(struct rxe_sge));
ASSERT_SGE(addr);
ASSERT_SGE(length);
ASSERT_SGE(lkey);

static_assert(sizeof(struct softib_user_send_wqe) ==
	      offsetof(struct rxe_send_wqe, dma.sge));
ASSERT_SEND(wr_id, wr.wr_id);
ASSERT_SEND(opcode, wr.opcode);
ASSERT_SEND(send_flags, wr.send_flags);
ASSERT_SEND(ex, wr.ex);
ASSERT_SEND(rdma.remote_addr, wr.wr.rdma.remote_addr);
ASSERT_SEND(rdma.rkey, wr.wr.rdma.rkey);
ASSERT_SEND(atomic.remote_addr, wr.wr.atomic.remote_addr);
ASSERT_SEND(atomic.compare_add, wr.wr.atomic.compare_add);
ASSERT_SEND(atomic.swap, wr.wr.atomic.swap);
ASSERT_SEND(atomic.rkey, wr.wr.atomic.rkey);
ASSERT_SEND(ud.remote_qpn, wr.wr.ud.remote_qpn);
ASSERT_SEND(ud.remote_qkey, wr.wr.ud.remote_qkey);
ASSERT_SEND(ud.ah_num, wr.wr.ud.ah_num);
ASSERT_SEND(mw.addr, wr.wr.mw.addr);
ASSERT_SEND(mw.length, wr.wr.mw.length);
ASSERT_SEND(mw.mr_lkey, wr.wr.mw.mr_lkey);
ASSERT_SEND(mw.mw_rkey, wr.wr.mw.mw_rkey);
ASSERT_SEND(mw.rkey, wr.wr.mw.rkey);
ASSERT_SEND(mw.access, wr.wr.mw.access);
ASSERT_SEND(dma.length, dma.length);
ASSERT_SEND(dma.num_sge, dma.num_sge);

static_assert(sizeof(struct softib_user_recv_wqe) ==
	      offsetof(struct rxe_recv_wqe, dma.sge));
ASSERT_RECV(wr_id);
ASSERT_RECV(dma.num_sge);

static_assert(sizeof(struct softib_user_cqe) == sizeof(struct ib_uverbs_wc));
ASSERT_CQE(wr_id);
ASSERT_CQE(status);
ASSERT_CQE(opcode);
ASSERT_CQE(vendor_err);
ASSERT_CQE(byte_len);
ASSERT_CQE(ex);
ASSERT_CQE(qp_num);
ASSERT_CQE(src_qp);
ASSERT_CQE(wc_flags);
ASSERT_CQE(pkey_index);
ASSERT_CQE(slid);
ASSERT_CQE(sl);
ASSERT_CQE(dlid_path_bits);
ASSERT_CQE(port_num);

/* A context has no state but what ib_core keeps for it. */
static int softib_alloc_ucontext(struct ib_ucontext *ucontext,
				 struct ib_udata *udata)
{
	return 0;
}

static void softib_release_ucontext(struct ib_ucontext *ucontext)
{
}

static const struct ib_device_ops uabi_ops = {
	.driver_id = RDMA_DRIVER_RXE,
	.uverbs_abi_ver = RXE_ABI_VERSION,

	.alloc_ucontext = softib_alloc_ucontext,
	.dealloc_ucontext = softib_release_ucontext,
	/* Without this, a detach would wait for each user to close. */
	.disassociate_ucontext = softib_release_ucontext,
	.mmap = softib_mmap,
	.mmap_free = softib_mmap_free,

	INIT_RDMA_OBJ_SIZE(ib_ucontext, softib_ucontext, ibucontext),
};

void softib_uabi_set_ops(struct ib_device *ibdev)
{
	ib_set_device_ops(ibdev, &uabi_ops);

	/*
	 * The doorbell is an empty post. The commands that poll and that post
	 * receives stay off, so those verbs only ever see kernel queues.
	 */
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) |
				  BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
}

static struct mminfo mapping_of(const struct softib_queue *queue)
{
	struct mminfo info = {};

	if (queue && queue->user) {
		info.offset = rdma_user_mmap_get_offset(&queue->mmap_entry);
		info.size = queue->size;
	}

	return info;
}

static int reply(struct ib_udata *udata, void *response, size_t size)
{
	if (!udata)
		return 0;
	if (udata->outlen < size)
		return -EINVAL;

	return ib_copy_to_udata(udata, response, size);
}

int softib_uabi_reply_ah(u32 ah_num, struct ib_udata *udata)
{
	struct rxe_create_ah_resp response = { .ah_num = ah_num };

	return reply(udata, &response, sizeof(response));
}

/* Creating and resizing have the same reply. */
int softib_uabi_reply_cq(const struct softib_queue *queue,
			 struct ib_udata *udata)
{
	struct rxe_create_cq_resp response = { .mi = mapping_of(queue) };

	static_assert(sizeof(response) == sizeof(struct rxe_resize_cq_resp));
	return reply(udata, &response, sizeof(response));
}

int softib_uabi_reply_qp(const struct softib_queue *sq,
			 const struct softib_queue *rq, struct ib_udata *udata)
{
	struct rxe_create_qp_resp response = {
		.rq_mi = mapping_of(rq),
		.sq_mi = mapping_of(sq),
	};

	return reply(udata, &response, sizeof(response));
}

int softib_uabi_reply_srq(const struct softib_queue *queue,
			  struct ib_udata *udata)
{
	struct rxe_create_srq_resp response = { .mi = mapping_of(queue) };

	return reply(udata, &response, sizeof(response));
}

/* Modifying an SRQ has no reply of its own: the command says where to write. */
int softib_uabi_reply_srq_resize(const struct softib_queue *queue,
				 struct ib_udata *udata)
{
	struct mminfo info = mapping_of(queue);
	struct rxe_modify_srq_cmd command;

	if (!udata)
		return 0;
	if (udata->inlen < sizeof(command))
		return -EINVAL;
	if (ib_copy_from_udata(&command, udata, sizeof(command)) ||
	    copy_to_user(u64_to_user_ptr(command.mmap_info_addr), &info,
			 sizeof(info)))
		return -EFAULT;

	return 0;
}

// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Allocating rings, and mapping them into the context that made them. */

#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "verbs.h"

static const struct {
	u32 kernel;
	u32 user;
} entry_sizes[] = {
	[SOFTIB_SEND_QUEUE] = { sizeof(struct softib_send_wqe),
				sizeof(struct softib_user_send_wqe) },
	[SOFTIB_RECV_QUEUE] = { sizeof(struct softib_recv_wqe),
				sizeof(struct softib_user_recv_wqe) },
	[SOFTIB_COMPLETION_QUEUE] = { sizeof(struct softib_cqe),
				      sizeof(struct softib_user_cqe) },
};

static void free_queue(struct softib_queue *queue)
{
	vfree(queue->ring.header);
	kfree(queue);
}

/* The offset is only a name, so it takes one page whatever the ring's size. */
static int offer_mapping(struct softib_queue *queue, struct ib_udata *udata)
{
	struct softib_ucontext *context =
		rdma_udata_to_drv_context(udata, struct softib_ucontext,
					  ibucontext);

	return rdma_user_mmap_entry_insert(&context->ibucontext,
					   &queue->mmap_entry, PAGE_SIZE);
}

/**
 * softib_queue_create() - allocate an empty queue
 * @kind: what it holds
 * @entries: at least how many; within the adapter's limits
 * @room: at least how many bytes follow each; likewise
 * @udata: the command of a user, or NULL for a kernel consumer
 *
 * Return: the queue, or an ERR_PTR.
 */
struct softib_queue *softib_queue_create(enum softib_queue_kind kind,
					 u32 entries, u32 room,
					 struct ib_udata *udata)
{
	gfp_t gfp = udata ? GFP_KERNEL_ACCOUNT : GFP_KERNEL;
	struct softib_queue *queue;
	struct softib_hw_ring *ring;
	int err = -ENOMEM;

	queue = kzalloc(sizeof(*queue), gfp);
	if (!queue)
		return ERR_PTR(-ENOMEM);

	queue->user = udata;
	queue->entry_size = udata ? entry_sizes[kind].user :
				    entry_sizes[kind].kernel;
	ring = &queue->ring;
	ring->slots = roundup_pow_of_two(max(entries, 1U) + 1);
	ring->log2_slot_size = order_base_2(queue->entry_size + room);
	queue->size = PAGE_ALIGN(sizeof(*ring->header) +
				 (ring->slots << ring->log2_slot_size));

	/* vmalloc_user() would charge no cgroup. */
	ring->header = __vmalloc(queue->size, gfp | __GFP_ZERO | __GFP_NOWARN);
	if (!ring->header)
		goto err_free_queue;
	ring->header->log2_slot_size = ring->log2_slot_size;
	ring->header->index_mask = ring->slots - 1;

	if (udata) {
		err = offer_mapping(queue, udata);
		if (err)
			goto err_free_queue;
	}

	return queue;

err_free_queue:
	free_queue(queue);
	return ERR_PTR(err);
}

/* Before the adapter gets a queue: a strict one lets it hold only what was asked for. */
void softib_queue_grant(struct softib_queue *queue, struct ib_device *ibdev, u32 entries)
{
	if (softib_is_strict(ibdev))
		queue->ring.spare = queue->ring.slots - 1 - max(entries, 1U);
}

/* Accepts NULL. Pages that are still mapped go with their last mapping. */
void softib_queue_destroy(struct softib_queue *queue)
{
	if (!queue)
		return;

	if (queue->user)
		rdma_user_mmap_entry_remove(&queue->mmap_entry);
	else
		free_queue(queue);
}

/* Between two steps of a resize, which a user's stray indices can make endless. */
bool softib_resize_goes_on(int err)
{
	cond_resched();
	return err == -EAGAIN && !fatal_signal_pending(current);
}

void softib_mmap_free(struct rdma_user_mmap_entry *entry)
{
	free_queue(container_of(entry, struct softib_queue, mmap_entry));
}

/*
 * The mapping holds the pages and nothing of ours, since it may outlive the
 * queue, the device and the module.
 */
static int map_queue(struct softib_queue *queue, struct vm_area_struct *vma)
{
	unsigned long length = vma->vm_end - vma->vm_start;
	void *base = queue->ring.header;
	unsigned long offset;
	int err;

	if (length > queue->size || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;

	vm_flags_set(vma, VM_DONTEXPAND);
	for (offset = 0; offset < length; offset += PAGE_SIZE) {
		err = vm_insert_page(vma, vma->vm_start + offset,
				     vmalloc_to_page(base + offset));
		if (err)
			return err;
	}

	return 0;
}

int softib_mmap(struct ib_ucontext *ucontext, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry;
	int err;

	entry = rdma_user_mmap_entry_get_pgoff(ucontext, vma->vm_pgoff);
	if (!entry)
		return -EINVAL;

	err = map_queue(container_of(entry, struct softib_queue, mmap_entry),
			vma);
	rdma_user_mmap_entry_put(entry);
	return err;
}

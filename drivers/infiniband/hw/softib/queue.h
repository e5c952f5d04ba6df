/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The memory of a send, receive or completion queue. */
#ifndef SOFTIB_QUEUE_H
#define SOFTIB_QUEUE_H

#include <rdma/ib_verbs.h>

#include <softib/hw.h>

/**
 * struct softib_queue - a ring and its pages
 * @ring: as the adapter is told of it
 * @size: in bytes, a whole number of pages
 * @entry_size: the fixed part of a slot, which SGEs or inline data follow
 * @user: its context may map it
 * @mmap_entry: with @user, gives it an offset and counts its users
 */
struct softib_queue {
	struct softib_hw_ring ring;
	u32 size;
	u32 entry_size;
	bool user;
	struct rdma_user_mmap_entry mmap_entry;
};

enum softib_queue_kind {
	SOFTIB_SEND_QUEUE,
	SOFTIB_RECV_QUEUE,
	SOFTIB_COMPLETION_QUEUE,
};

struct softib_queue *softib_queue_create(enum softib_queue_kind kind,
					 u32 entries, u32 room,
					 struct ib_udata *udata);
void softib_queue_grant(struct softib_queue *queue, struct ib_device *ibdev, u32 entries);
void softib_queue_destroy(struct softib_queue *queue);
bool softib_resize_goes_on(int err);

int softib_mmap(struct ib_ucontext *ucontext, struct vm_area_struct *vma);
void softib_mmap_free(struct rdma_user_mmap_entry *entry);

static inline u32 softib_queue_capacity(const struct softib_queue *queue)
{
	return queue->ring.slots - 1 - queue->ring.spare;
}

/* The bytes that a slot has for SGEs or inline data. */
static inline u32 softib_queue_room(const struct softib_queue *queue)
{
	return (1U << queue->ring.log2_slot_size) - queue->entry_size;
}

static inline u32 softib_queue_max_sge(const struct softib_queue *queue)
{
	return min_t(u32, softib_queue_room(queue) / sizeof(struct softib_sge),
		     SOFTIB_MAX_SGE);
}

/* The rest is for kernel consumers' queues, whose indices can be trusted. */

static inline u32 softib_queue_next(const struct softib_queue *queue, u32 index)
{
	return (index + 1) & (queue->ring.slots - 1);
}

static inline u32 softib_queue_prev(const struct softib_queue *queue, u32 index)
{
	return (index - 1) & (queue->ring.slots - 1);
}

static inline void *softib_queue_slot(const struct softib_queue *queue,
				      u32 index)
{
	return (void *)(queue->ring.header + 1) +
	       ((size_t)index << queue->ring.log2_slot_size);
}

/* The slot for the next entry, or NULL if the queue is full. */
static inline void *softib_queue_free_slot(const struct softib_queue *queue)
{
	struct softib_ring_header *header = queue->ring.header;
	u32 index = READ_ONCE(header->producer);

	/* Pairs with the adapter's release of a slot that it has read. */
	if (softib_queue_next(queue, index) == smp_load_acquire(&header->consumer))
		return NULL;

	return softib_queue_slot(queue, index);
}

static inline void softib_queue_produce(struct softib_queue *queue)
{
	struct softib_ring_header *header = queue->ring.header;

	/* The adapter must see the entry before the index. */
	smp_store_release(&header->producer,
			  softib_queue_next(queue, header->producer));
}

#endif /* SOFTIB_QUEUE_H */

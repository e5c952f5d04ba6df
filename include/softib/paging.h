/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The part of the firmware interface for on-demand paging, under hw.h's rules.
 *
 * The adapter keeps its own table of the pages that it may touch. Work that
 * misses one waits, and the adapter interrupts. The provider then lends it a
 * worker, on which it asks for the page. Before the host takes a page away,
 * the provider has the adapter forget it.
 */
#ifndef SOFTIB_PAGING_H
#define SOFTIB_PAGING_H

#include <softib/hw.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A process's addresses, or a range of them, and the adapter's table for it. */
struct softib_hw_space;

enum {
	SOFTIB_PAGE_IN_BATCH = 32,
	/* Datagrams that wait for their receive's pages. More are dropped. */
	SOFTIB_MAX_HELD_PER_QP = 1024,
	SOFTIB_MAX_HELD = 4096,
	/* Ranges of one space that wait to be prefetched. More are ignored. */
	SOFTIB_MAX_PREFETCHES = 1024,
};

/* What a page is wanted for. The values are those of Linux's advice. */
enum softib_page_use {
	SOFTIB_PAGE_READ = 0,
	SOFTIB_PAGE_WRITE = 1,
	SOFTIB_PAGE_READ_IF_RESIDENT = 2,
};

/**
 * struct softib_hw_pager - how the adapter gets pages
 * @interrupt: softib_hw_serve_space() must be called. Any lock may be held, so
 *	it only queues work
 * @page_in: gives the kernel addresses of at most SOFTIB_PAGE_IN_BATCH pages,
 *	and returns how many it found before the first that can't be had. May
 *	sleep. If softib_hw_unmap() has been called for a page, this waits until
 *	the host has made its change
 */
struct softib_hw_pager {
	void (*interrupt)(void *context);
	uint32_t (*page_in)(void *context, uint64_t address, uint32_t count,
			    enum softib_page_use use, uint64_t *pages);
};

/**
 * struct softib_hw_space_params - a new space
 * @pager: kept
 * @context: for @pager
 * @start: the address of its first byte in the process
 * @length: in bytes, not 0
 * @page_shift: log2 of the host's page size, at least 12
 */
struct softib_hw_space_params {
	const struct softib_hw_pager *pager;
	void *context;
	uint64_t start;
	uint64_t length;
	uint8_t page_shift;
};

int softib_hw_create_space(struct softib_hw *hw,
			   const struct softib_hw_space_params *params,
			   struct softib_hw_space **space);

/* Work that still waits for its pages goes on, to find that the key has gone. */
void softib_hw_destroy_space(struct softib_hw_space *space);

/* Makes a region of a whole space, whose first byte its users know as iova. */
int softib_hw_create_paged_mr(struct softib_hw *hw,
			      struct softib_hw_space *space, uint32_t pdn,
			      uint64_t iova, uint32_t access, uint32_t *key);

/**
 * softib_hw_serve_space() - get some of the pages that are waited for
 * @space: the space; callers take turns
 *
 * The adapter interrupts again if more remain.
 */
void softib_hw_serve_space(struct softib_hw_space *space);

/**
 * softib_hw_unmap() - forget pages
 * @space: the space
 * @first: the address of the first byte, which need not be in the space
 * @last: that of the last
 *
 * Waits for copies in progress: afterwards none of the pages is touched. It
 * neither allocates nor waits for anything that does, so reclaim may call it.
 */
void softib_hw_unmap(struct softib_hw_space *space, uint64_t first,
		     uint64_t last);

/**
 * softib_hw_prefetch() - get pages before they are needed
 * @hw: the adapter
 * @pdn: the protection domain
 * @ranges: each within an on-demand region
 * @count: how many
 * @use: what for
 * @wait: get them now, rather than on the worker
 *
 * Return: 0; -ENOENT for an unknown key, -EINVAL for one that is not on
 * demand, -EPERM for one of another PD or that can't be written, or -EFAULT for
 * a range outside its region. With @wait, also -EFAULT for a page that can't be
 * had; those before it stay.
 */
int softib_hw_prefetch(struct softib_hw *hw, uint32_t pdn,
		       const struct softib_sge *ranges, uint32_t count,
		       enum softib_page_use use, bool wait);

/* Pages that a space's table has gained by each means, and has lost. */
struct softib_hw_space_counters {
	uint64_t faulted;
	uint64_t prefetched;
	uint64_t invalidated;
};

void softib_hw_query_space(struct softib_hw_space *space,
			   struct softib_hw_space_counters *counters);

#ifdef __cplusplus
}
#endif

#endif /* SOFTIB_PAGING_H */

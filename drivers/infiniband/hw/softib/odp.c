// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * On-demand paging: the adapter is one more MMU of a process, as KVM's is.
 *
 * ib_core's ib_umem_odp would keep a second table of pages, under a mutex that
 * the data path can't take. So this uses the notifier beneath it, and needs
 * only one of those for an implicit region.
 */

#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/mmu_notifier.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <net/netlink.h>
#include <rdma/restrack.h>

#include <softib/paging.h>

#include "odp.h"

struct softib_odp {
	struct mmu_interval_notifier notifier;	/* its mm is set once it is in place */
	struct softib_hw_space *space;
	struct work_struct work;
};

static_assert((int)SOFTIB_PAGE_READ == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH);
static_assert((int)SOFTIB_PAGE_WRITE == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE);
static_assert((int)SOFTIB_PAGE_READ_IF_RESIDENT == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT);
static_assert(sizeof(struct softib_sge) == sizeof(struct ib_sge) &&
	      offsetof(struct softib_sge, length) == offsetof(struct ib_sge, length) &&
	      offsetof(struct softib_sge, lkey) == offsetof(struct ib_sge, lkey));

/* A fault may wait for reclaim, and that for storage over the model's own workers. */
static struct workqueue_struct *fault_queue;

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct softib_odp *odp = container_of(notifier, struct softib_odp, notifier);

	if (!mmu_notifier_range_blockable(range))
		return false;

	/* From here until the change has been made, page_in() waits. */
	mmu_interval_set_seq(notifier, sequence);
	softib_hw_unmap(odp->space, range->start, range->end - 1);
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = {
	.invalidate = invalidate,
};

/*
 * The references are dropped at once: if a page goes after this, the adapter is
 * told first, and discards the answer. One that is got for writing is dirty from
 * now on, as nothing cleans it without telling the adapter.
 */
static u32 page_in(void *context, u64 address, u32 count, enum softib_page_use use,
		   u64 *addresses)
{
	static const unsigned int flags[] = {
		[SOFTIB_PAGE_READ] = 0,
		[SOFTIB_PAGE_WRITE] = FOLL_WRITE,
		[SOFTIB_PAGE_READ_IF_RESIDENT] = FOLL_NOFAULT,
	};
	struct softib_odp *odp = context;
	struct mm_struct *mm = odp->notifier.mm;
	struct page *pages[SOFTIB_PAGE_IN_BATCH];
	long found, i;

	/* A tagged address would find a page, under a name that no notifier uses. */
	if (address >= mm->task_size || !mmget_not_zero(mm))
		return 0;

	mmu_interval_read_begin(&odp->notifier);
	mmap_read_lock(mm);
	found = softib_get_user_pages(mm, address, count, flags[use], pages);
	mmap_read_unlock(mm);
	for (i = 0; i < found; i++) {
		addresses[i] = (uintptr_t)page_address(pages[i]);
		put_page(pages[i]);
	}

	mmput_async(mm);
	return max(found, 0L);
}

static void interrupt(void *context)
{
	struct softib_odp *odp = context;

	queue_work(fault_queue, &odp->work);
}

static const struct softib_hw_pager pager = {
	.interrupt = interrupt,
	.page_in = page_in,
};

/* The adapter's table, and the process's own, are charged to the process. */
static void serve(struct work_struct *work)
{
	struct softib_odp *odp = container_of(work, struct softib_odp, work);
	struct mem_cgroup *owner = get_mem_cgroup_from_mm(odp->notifier.mm);
	struct mem_cgroup *before = set_active_memcg(owner);

	softib_hw_serve_space(odp->space);
	set_active_memcg(before);
	mem_cgroup_put(owner);
}

int softib_odp_create_mr(struct softib_hw *hw, struct softib_mr *mr, u64 start,
			 const struct softib_hw_mr_params *params)
{
	struct softib_hw_space_params space = {
		.pager = &pager,
		.start = untagged_addr(start),
		.length = params->length,
		.page_shift = PAGE_SHIFT,
	};
	struct softib_odp *odp;
	int err;

	/* An implicit region is one like any other, of all addresses. */
	if (!current->mm || (params->length == U64_MAX && params->iova))
		return -EINVAL;

	odp = kzalloc(sizeof(*odp), GFP_KERNEL_ACCOUNT);
	if (!odp)
		return -ENOMEM;
	INIT_WORK(&odp->work, serve);
	space.context = odp;
	mr->odp = odp;

	err = softib_hw_create_space(hw, &space, &odp->space);
	if (err)
		return err;

	err = mmu_interval_notifier_insert(&odp->notifier, current->mm, space.start, space.length,
					   &notifier_ops);
	if (err) {
		odp->notifier.mm = NULL;
		return err;
	}

	return softib_hw_create_paged_mr(hw, odp->space, params->pdn, params->iova,
					 params->access, &mr->key);
}

void softib_odp_release(struct softib_odp *odp)
{
	if (!odp)
		return;

	cancel_work_sync(&odp->work);
	if (odp->notifier.mm)
		mmu_interval_notifier_remove(&odp->notifier);
	if (odp->space)
		softib_hw_destroy_space(odp->space);
	kfree(odp);
}

static int advise_mr(struct ib_pd *ibpd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
		     struct ib_sge *sg_list, u32 num_sge, struct uverbs_attr_bundle *attrs)
{
	if (advice > IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT)
		return -EOPNOTSUPP;

	return softib_hw_prefetch(to_softib_hw(ibpd->device), to_softib_pd(ibpd)->pdn,
				  (const struct softib_sge *)sg_list, num_sge,
				  (enum softib_page_use)advice,
				  flags & IB_UVERBS_ADVISE_MR_FLAG_FLUSH);
}

/* For "rdma statistic show mr", under mlx5's names. */
static int fill_stat_mr_entry(struct sk_buff *msg, struct ib_mr *ibmr)
{
	struct softib_odp *odp = to_softib_mr(ibmr)->odp;
	struct softib_hw_space_counters counters;
	struct nlattr *table;

	if (!odp)
		return 0;

	softib_hw_query_space(odp->space, &counters);
	table = nla_nest_start(msg, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
	if (!table)
		return -EMSGSIZE;

	if (rdma_nl_stat_hwcounter_entry(msg, "page_faults", counters.faulted) ||
	    rdma_nl_stat_hwcounter_entry(msg, "page_invalidations", counters.invalidated) ||
	    rdma_nl_stat_hwcounter_entry(msg, "page_prefetch", counters.prefetched)) {
		nla_nest_cancel(msg, table);
		return -EMSGSIZE;
	}

	nla_nest_end(msg, table);
	return 0;
}

void softib_odp_set_ops(struct ib_device *ibdev)
{
	static const struct ib_device_ops ops = {
		.advise_mr = advise_mr,
		.fill_stat_mr_entry = fill_stat_mr_entry,
	};

	ib_set_device_ops(ibdev, &ops);
}

/* UC has none: its responder can neither hold a long message nor have it sent again. */
void softib_odp_set_caps(struct ib_device_attr *attr)
{
	const u32 messages = IB_ODP_SUPPORT_SEND | IB_ODP_SUPPORT_RECV | IB_ODP_SUPPORT_SRQ_RECV;

	attr->kernel_cap_flags |= IBK_ON_DEMAND_PAGING;
	attr->odp_caps.general_caps = IB_ODP_SUPPORT | IB_ODP_SUPPORT_IMPLICIT;
	attr->odp_caps.per_transport_caps.ud_odp_caps = messages;
	attr->odp_caps.per_transport_caps.rc_odp_caps =
		messages | IB_ODP_SUPPORT_WRITE | IB_ODP_SUPPORT_READ | IB_ODP_SUPPORT_ATOMIC |
		IB_ODP_SUPPORT_ATOMIC_WRITE;
}

int __init softib_odp_init(void)
{
	fault_queue = alloc_workqueue(KBUILD_MODNAME "-paging", WQ_UNBOUND, 0);
	return fault_queue ? 0 : -ENOMEM;
}

void softib_odp_exit(void)
{
	destroy_workqueue(fault_queue);
}

// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Memory regions and windows. The device has no DMA device, so ib_core's DMA
 * addresses are kernel addresses, which is what the adapter wants.
 */

#include <linux/log2.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>
#include <rdma/ib_umem.h>

#include "odp.h"
#include "verbs.h"

/* Hints that the adapter has no use for. */
#define IGNORED_ACCESS ((IB_ACCESS_OPTIONAL & ~IB_ACCESS_RELAXED_ORDERING) | IB_ACCESS_HUGETLB)

static void free_mr(struct softib_mr *mr)
{
	softib_odp_release(mr->odp);
	ib_umem_release(mr->umem);
	kvfree(mr->pages);
	kfree(mr);
}

/* Gives ib_core a region that the adapter has made, or frees one that failed. */
static struct ib_mr *finish_mr(struct softib_mr *mr, int err)
{
	if (err) {
		free_mr(mr);
		return ERR_PTR(err);
	}

	mr->ibmr.lkey = mr->key;
	mr->ibmr.rkey = mr->key;
	return &mr->ibmr;
}

struct ib_mr *softib_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct softib_mr *mr;
	int err;

	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	err = softib_hw_create_dma_mr(to_softib_hw(ibpd->device),
				      to_softib_pd(ibpd)->pdn,
				      access & ~IGNORED_ACCESS, &mr->key);
	return finish_mr(mr, err);
}

/*
 * Lists pinned memory as pages of the largest size that it allows. One of those
 * may span several entries of the scatterlist, and the first may start before
 * the memory does.
 */
static int list_pages(struct softib_mr *mr, struct softib_hw_mr_params *params)
{
	struct sg_table *table = &mr->umem->sgt_append.sgt;
	u64 page_size, position, count = 0;
	struct scatterlist *sg;
	unsigned int i;

	page_size = ib_umem_find_best_pgsz(mr->umem, SOFTIB_PAGE_SIZES & PAGE_MASK,
					   params->iova);
	if (!page_size)
		return -EINVAL;

	position = sg_dma_address(table->sgl) & (page_size - 1);
	params->page_shift = ilog2(page_size);
	params->offset = position + ib_umem_offset(mr->umem);
	params->num_pages = (params->offset + params->length + page_size - 1) >>
			    params->page_shift;
	mr->pages = kvcalloc(params->num_pages, sizeof(*mr->pages),
			     GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!mr->pages)
		return -ENOMEM;

	for_each_sgtable_dma_sg(table, sg, i) {
		u64 origin = sg_dma_address(sg) - position;

		position += sg_dma_len(sg);
		for (; count < params->num_pages && count * page_size < position;
		     count++)
			mr->pages[count] = origin + count * page_size;
	}

	params->pages = mr->pages;
	return 0;
}

static int pin_pages(struct ib_device *ibdev, struct softib_mr *mr, u64 start,
		     int access, struct softib_hw_mr_params *params)
{
	struct ib_umem *umem = ib_umem_get_va(ibdev, start, params->length, access);

	if (IS_ERR(umem))
		return PTR_ERR(umem);

	mr->umem = umem;
	return list_pages(mr, params);
}

struct ib_mr *softib_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length,
				 u64 iova, int access, SOFTIB_REG_USER_MR_ARGS *udata)
{
	struct softib_hw_mr_params params = {
		.iova = iova,
		.length = length,
		.pdn = to_softib_pd(ibpd)->pdn,
		.access = access & ~(IGNORED_ACCESS | IB_ACCESS_ON_DEMAND),
		.page_shift = PAGE_SHIFT,
	};
	struct softib_hw *hw = to_softib_hw(ibpd->device);
	struct softib_mr *mr;
	int err = 0;

	if (length && length - 1 > U64_MAX - iova)
		return ERR_PTR(-EINVAL);

	mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	if (access & IB_ACCESS_ON_DEMAND)
		return finish_mr(mr, softib_odp_create_mr(hw, mr, start, &params));

	if (length)
		err = pin_pages(ibpd->device, mr, start, access, &params);
	if (!err)
		err = softib_hw_create_mr(hw, &params, &mr->key);

	return finish_mr(mr, err);
}

struct ib_mr *softib_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type,
			      u32 max_pages)
{
	struct softib_mr *mr;
	int err;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (!max_pages || max_pages > SOFTIB_MAX_FAST_REG_PAGES)
		return ERR_PTR(-EINVAL);

	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->max_pages = max_pages;
	mr->pages = kcalloc(max_pages, sizeof(*mr->pages), GFP_KERNEL);
	if (!mr->pages)
		return finish_mr(mr, -ENOMEM);

	err = softib_hw_create_fast_mr(to_softib_hw(ibpd->device),
				       to_softib_pd(ibpd)->pdn, mr->pages,
				       max_pages, &mr->key);
	return finish_mr(mr, err);
}

static int add_page(struct ib_mr *ibmr, u64 address)
{
	struct softib_mr *mr = to_softib_mr(ibmr);

	if (mr->num_pages == mr->max_pages)
		return -ENOMEM;

	mr->pages[mr->num_pages++] = address;
	return 0;
}

int softib_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_nents,
		     unsigned int *sg_offset)
{
	to_softib_mr(ibmr)->num_pages = 0;
	if (!is_power_of_2(ibmr->page_size) ||
	    !(ibmr->page_size & SOFTIB_PAGE_SIZES))
		return -EINVAL;

	return ib_sg_to_pages(ibmr, sg, sg_nents, sg_offset, add_page);
}

int softib_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct softib_mr *mr = to_softib_mr(ibmr);
	int err;

	err = softib_hw_destroy_key(to_softib_hw(ibmr->device), mr->key);
	if (!err)
		free_mr(mr);

	return err;
}

int softib_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	return softib_hw_create_mw(to_softib_hw(ibmw->device),
				   to_softib_pd(ibmw->pd)->pdn, ibmw->type,
				   &ibmw->rkey);
}

int softib_dealloc_mw(struct ib_mw *ibmw)
{
	return softib_hw_destroy_key(to_softib_hw(ibmw->device), ibmw->rkey);
}

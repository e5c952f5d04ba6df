// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The keys that only kernel consumers have: DMA and fast registration. */

#include <linux/random.h>
#include <linux/scatterlist.h>

#include "rig.h"

/* The region is the end of the target's third page, then the start of its first. */
#define HEAD_OFFSET	(2 * PAGE_SIZE + 100)
#define HEAD_BYTES	(PAGE_SIZE - 100)
#define TAIL_BYTES	900
#define REGION_BYTES	(HEAD_BYTES + TAIL_BYTES)

#define FULL_ACCESS	(IB_ACCESS_LOCAL_WRITE | RIG_REMOTE_ACCESS)

struct pair {
	struct rig_end *initiator;
	struct rig_end *target;
	struct ib_mr *mr;
};

KUNIT_DEFINE_ACTION_WRAPPER(dereg_mr, ib_dereg_mr, struct ib_mr *);

static int memory_init(struct kunit *test)
{
	struct pair *pair = kunit_kzalloc(test, sizeof(*pair), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, pair);
	RIG_OK(test, rig_init_active(test));
	pair->initiator = rig_create_end(test, 0, IB_QPT_RC);
	pair->target = rig_create_end(test, 1, IB_QPT_RC);
	rig_connect(test, pair->initiator, pair->target);
	get_random_bytes(pair->initiator->buffer, RIG_BUFFER_SIZE);

	pair->mr = ib_alloc_mr(pair->target->pd, IB_MR_TYPE_MEM_REG, 2);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pair->mr);
	rig_defer(test, dereg_mr, pair->mr);
	test->priv = pair;
	return 0;
}

static struct ib_wc run(struct kunit *test, struct rig_end *end, struct ib_send_wr *wr,
			enum ib_wc_status status)
{
	wr->wr_id = wr->opcode;
	wr->send_flags = IB_SEND_SIGNALED;
	RIG_OK(test, ib_post_send(end->qp, wr, NULL));
	return rig_expect(test, end->cq, wr->opcode, status);
}

/* Returns how many of the region's pieces, and one more after them, were mapped. */
static int map_region(struct kunit *test, int pieces)
{
	struct pair *pair = test->priv;
	u8 *buffer = pair->target->buffer;
	struct scatterlist sg[3];

	sg_init_table(sg, pieces);
	sg_set_buf(&sg[0], buffer + HEAD_OFFSET, HEAD_BYTES);
	sg_set_buf(&sg[1], buffer, pieces > 2 ? PAGE_SIZE : TAIL_BYTES);
	if (pieces > 2)
		sg_set_buf(&sg[2], buffer + 3 * PAGE_SIZE, 8);
	KUNIT_ASSERT_EQ(test, ib_dma_map_sg(pair->mr->device, sg, pieces, DMA_BIDIRECTIONAL),
			pieces);
	return ib_map_mr_sg(pair->mr, sg, pieces, NULL, PAGE_SIZE);
}

/* As NFS does, this changes the key's low byte and the IOVA's top half. */
static void register_region(struct kunit *test, int access, enum ib_wc_status status)
{
	struct pair *pair = test->priv;
	struct ib_reg_wr wr = { .wr.opcode = IB_WR_REG_MR, .mr = pair->mr, .access = access };
	struct ib_wc wc;

	KUNIT_ASSERT_EQ(test, map_region(test, 2), 2);
	pair->mr->iova = 0x12345678ULL << 32 | lower_32_bits(pair->mr->iova);
	ib_update_fast_reg_key(pair->mr, ib_inc_rkey(pair->mr->rkey));
	wr.key = pair->mr->rkey;
	wc = run(test, pair->target, &wr.wr, status);
	if (status == IB_WC_SUCCESS)
		KUNIT_EXPECT_EQ(test, wc.opcode, IB_WC_REG_MR);
}

static void transfer(struct kunit *test, enum ib_wr_opcode opcode, u64 address, u32 rkey,
		     u32 length, enum ib_wc_status status)
{
	struct pair *pair = test->priv;
	struct ib_sge sge = rig_sge(pair->initiator, 0, length);
	struct ib_rdma_wr wr = {
		.wr = { .sg_list = &sge, .num_sge = 1, .opcode = opcode },
		.remote_addr = address,
		.rkey = rkey,
	};

	run(test, pair->initiator, &wr.wr, status);
}

static void write_region(struct kunit *test, u32 length, enum ib_wc_status status)
{
	struct pair *pair = test->priv;

	transfer(test, IB_WR_RDMA_WRITE, pair->mr->iova, pair->mr->rkey, length, status);
}

static void invalidate(struct kunit *test, u32 key, enum ib_wc_status status)
{
	struct ib_send_wr wr = { .opcode = IB_WR_LOCAL_INV, .ex.invalidate_rkey = key };
	struct pair *pair = test->priv;

	run(test, pair->target, &wr, status);
}

static void expect_target_untouched(struct kunit *test)
{
	struct pair *pair = test->priv;

	KUNIT_EXPECT_NULL(test, memchr_inv(pair->target->buffer, 0, RIG_BUFFER_SIZE));
	RIG_AWAIT(test, test_bit(IB_EVENT_QP_ACCESS_ERR, &pair->target->events));
}

static void region_joins_scattered_pages(struct kunit *test)
{
	struct pair *pair = test->priv;
	u8 *source = pair->initiator->buffer, *target = pair->target->buffer;

	register_region(test, FULL_ACCESS, IB_WC_SUCCESS);
	write_region(test, REGION_BYTES, IB_WC_SUCCESS);
	KUNIT_EXPECT_MEMEQ(test, target + HEAD_OFFSET, source, HEAD_BYTES);
	KUNIT_EXPECT_MEMEQ(test, target, source + HEAD_BYTES, TAIL_BYTES);
	KUNIT_EXPECT_NULL(test, memchr_inv(target + TAIL_BYTES, 0, HEAD_OFFSET - TAIL_BYTES));

	transfer(test, IB_WR_RDMA_READ, pair->mr->iova + HEAD_BYTES, pair->mr->rkey,
		 TAIL_BYTES, IB_WC_SUCCESS);
	KUNIT_EXPECT_MEMEQ(test, source, target, TAIL_BYTES);
}

static void atomics_work_on_a_region(struct kunit *test)
{
	struct pair *pair = test->priv;
	u64 *word = (u64 *)pair->target->buffer, *result = (u64 *)pair->initiator->buffer;
	struct ib_sge sge = rig_sge(pair->initiator, 0, sizeof(u64));
	struct ib_atomic_wr wr = {
		.wr = { .sg_list = &sge, .num_sge = 1, .opcode = IB_WR_ATOMIC_CMP_AND_SWP },
		.compare_add = 40,
		.swap = 2,
	};

	register_region(test, FULL_ACCESS, IB_WC_SUCCESS);
	wr.remote_addr = pair->mr->iova + HEAD_BYTES;
	wr.rkey = pair->mr->rkey;
	*word = 40;
	run(test, pair->initiator, &wr.wr, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, *result, 40);
	wr.wr.opcode = IB_WR_ATOMIC_FETCH_AND_ADD;
	run(test, pair->initiator, &wr.wr, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, *result, 2);
	KUNIT_EXPECT_EQ(test, *word, 42);
}

static void mapping_stops_at_the_regions_size(struct kunit *test)
{
	struct pair *pair = test->priv;

	KUNIT_EXPECT_EQ(test, map_region(test, 3), 2);
	KUNIT_EXPECT_EQ(test, pair->mr->length, HEAD_BYTES + PAGE_SIZE);
}

static void unregistered_region_is_closed(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, map_region(test, 2), 2);
	write_region(test, 8, IB_WC_REM_ACCESS_ERR);
	expect_target_untouched(test);
}

static void region_ends_at_its_length(struct kunit *test)
{
	register_region(test, FULL_ACCESS, IB_WC_SUCCESS);
	write_region(test, REGION_BYTES + 1, IB_WC_REM_ACCESS_ERR);
	expect_target_untouched(test);
}

static void region_has_only_the_rights_it_was_given(struct kunit *test)
{
	register_region(test, IB_ACCESS_REMOTE_READ, IB_WC_SUCCESS);
	write_region(test, 8, IB_WC_REM_ACCESS_ERR);
	expect_target_untouched(test);
}

static void valid_region_cannot_be_registered_again(struct kunit *test)
{
	register_region(test, FULL_ACCESS, IB_WC_SUCCESS);
	register_region(test, FULL_ACCESS, IB_WC_MW_BIND_ERR);
}

static void local_invalidation_closes_a_region(struct kunit *test)
{
	struct pair *pair = test->priv;

	register_region(test, FULL_ACCESS, IB_WC_SUCCESS);
	invalidate(test, pair->mr->rkey, IB_WC_SUCCESS);
	write_region(test, 8, IB_WC_REM_ACCESS_ERR);
	expect_target_untouched(test);
}

static void old_key_does_not_open_a_new_registration(struct kunit *test)
{
	struct pair *pair = test->priv;
	u32 old_key;

	register_region(test, FULL_ACCESS, IB_WC_SUCCESS);
	old_key = pair->mr->rkey;
	invalidate(test, old_key, IB_WC_SUCCESS);
	register_region(test, FULL_ACCESS, IB_WC_SUCCESS);
	write_region(test, 8, IB_WC_SUCCESS);
	transfer(test, IB_WR_RDMA_WRITE, pair->mr->iova, old_key, 8, IB_WC_REM_ACCESS_ERR);
}

static void remote_invalidation_closes_a_region(struct kunit *test)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND_WITH_INV };
	struct pair *pair = test->priv;
	struct ib_wc wc;

	register_region(test, FULL_ACCESS, IB_WC_SUCCESS);
	RIG_OK(test, rig_post_recv(pair->target, 1));
	wr.ex.invalidate_rkey = pair->mr->rkey;
	run(test, pair->initiator, &wr, IB_WC_SUCCESS);
	wc = rig_expect(test, pair->target->cq, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IB_WC_WITH_INVALIDATE);
	KUNIT_EXPECT_EQ(test, wc.ex.invalidate_rkey, pair->mr->rkey);

	write_region(test, 8, IB_WC_REM_ACCESS_ERR);
	expect_target_untouched(test);
}

static void local_dma_key_is_not_for_remote_use(struct kunit *test)
{
	struct pair *pair = test->priv;
	struct ib_sge sge = rig_sge(pair->target, 0, 8);

	transfer(test, IB_WR_RDMA_WRITE, sge.addr, sge.lkey, 8, IB_WC_REM_ACCESS_ERR);
	expect_target_untouched(test);
}

static void dma_key_belongs_to_its_pd(struct kunit *test)
{
	struct pair *pair = test->priv;
	struct ib_sge sge = rig_sge(rig_open(test, 0), 0, 8);
	struct ib_send_wr wr = { .sg_list = &sge, .num_sge = 1, .opcode = IB_WR_SEND };

	run(test, pair->initiator, &wr, IB_WC_LOC_PROT_ERR);
}

static struct kunit_case memory_cases[] = {
	KUNIT_CASE(region_joins_scattered_pages),
	KUNIT_CASE(atomics_work_on_a_region),
	KUNIT_CASE(mapping_stops_at_the_regions_size),
	KUNIT_CASE(unregistered_region_is_closed),
	KUNIT_CASE(region_ends_at_its_length),
	KUNIT_CASE(region_has_only_the_rights_it_was_given),
	KUNIT_CASE(valid_region_cannot_be_registered_again),
	KUNIT_CASE(local_invalidation_closes_a_region),
	KUNIT_CASE(old_key_does_not_open_a_new_registration),
	KUNIT_CASE(remote_invalidation_closes_a_region),
	KUNIT_CASE(local_dma_key_is_not_for_remote_use),
	KUNIT_CASE(dma_key_belongs_to_its_pd),
	{}
};

static struct kunit_suite memory_suite = {
	.name = "softib_memory",
	.init = memory_init,
	.test_cases = memory_cases,
};

kunit_test_suite(memory_suite);

// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* os.c keeps the promises of os.h. The kernel's own checks do much of the judging. */

#include <linux/sizes.h>

#include <softib/os.h>

#include "rig.h"

static struct softib_os_lock_class test_lock_class = { .name = "softib_kunit" };

static void memory_is_zeroed_in_each_mode(struct kunit *test)
{
	int mode;
	u8 *memory;

	for (mode = SOFTIB_OS_ALLOC_COMMAND; mode <= SOFTIB_OS_ALLOC_NOWAIT; mode++) {
		memory = softib_os_alloc(1000, mode);
		KUNIT_ASSERT_NOT_NULL(test, memory);
		KUNIT_EXPECT_TRUE(test, IS_ALIGNED((uintptr_t)memory, 8));
		KUNIT_EXPECT_NULL(test, memchr_inv(memory, 0, 1000));
		memset(memory, 0xff, 1000);
		softib_os_free(memory);
		KUNIT_EXPECT_NULL(test, softib_os_alloc(SIZE_MAX / 2, mode));
	}
	softib_os_free(NULL);
}

static void large_block_can_be_freed_under_a_lock(struct kunit *test)
{
	void *large = softib_os_alloc(SZ_8M, SOFTIB_OS_ALLOC_NOIO);
	struct softib_os_lock lock;
	unsigned long flags;
	bool interrupts_off;
	void *small;

	KUNIT_ASSERT_TRUE(test, is_vmalloc_addr(large));
	softib_os_lock_init(&lock, &test_lock_class);
	flags = softib_os_lock_acquire_irq(&lock);
	softib_os_lock_assert_held(&lock);
	interrupts_off = irqs_disabled();
	small = softib_os_alloc(64, SOFTIB_OS_ALLOC_NOWAIT);
	softib_os_free(large);
	softib_os_lock_release_irq(&lock, flags);

	KUNIT_EXPECT_TRUE(test, interrupts_off);
	KUNIT_EXPECT_FALSE(test, irqs_disabled());
	KUNIT_EXPECT_NOT_NULL(test, small);
	softib_os_free(small);
}

struct retiree {
	struct softib_os_retired retired;
	bool called;
};

static void note_retired(struct softib_os_retired *retired)
{
	WRITE_ONCE(container_of(retired, struct retiree, retired)->called, true);
}

static void retiring_waits_for_open_read_sections(struct kunit *test)
{
	struct retiree *retiree = kunit_kzalloc(test, sizeof(*retiree), GFP_KERNEL);
	bool early;

	KUNIT_ASSERT_NOT_NULL(test, retiree);
	softib_os_read_begin();
	softib_os_retire(&retiree->retired, note_retired);
	mdelay(50);
	early = READ_ONCE(retiree->called);
	softib_os_read_end();

	KUNIT_EXPECT_FALSE(test, early);
	RIG_AWAIT(test, READ_ONCE(retiree->called));
}

struct job {
	struct softib_os_work work;
	atomic_t runs;
	u64 last_run_ns;
	u32 countdown;
	bool repeats;
	bool held;
};

static void run_job(struct softib_os_work *work)
{
	struct job *job = container_of(work, struct job, work);

	might_sleep();
	job->last_run_ns = softib_os_now_ns();
	atomic_inc_return(&job->runs);
	while (READ_ONCE(job->held))
		msleep(20);

	if (job->countdown) {
		/* What the waiter reads after zero is written by now. */
		smp_store_release(&job->countdown, job->countdown - 1);
		if (job->countdown)
			softib_os_work_queue(work);
		else
			softib_os_wake(&job->countdown);
	}
	if (job->repeats) {
		softib_os_work_queue(work);
		softib_os_work_queue_at(work, job->last_run_ns + NSEC_PER_MSEC);
	}
}

KUNIT_DEFINE_ACTION_WRAPPER(stop_work, softib_os_work_stop, struct softib_os_work *);

static struct job *create_job(struct kunit *test, enum softib_os_work_kind kind)
{
	struct job *job = kunit_kzalloc(test, sizeof(*job), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, job);
	softib_os_work_init(&job->work, kind, run_job);
	rig_defer(test, stop_work, &job->work);
	return job;
}

static void waiter_wakes_when_work_has_counted_down(struct kunit *test)
{
	struct job *job = create_job(test, SOFTIB_OS_WORK_URGENT);

	job->countdown = 100;
	local_irq_disable();
	softib_os_work_queue(&job->work);
	local_irq_enable();
	softib_os_wait_for_zero(&job->countdown);
	KUNIT_EXPECT_EQ(test, atomic_read(&job->runs), 100);
}

static void timer_keeps_its_last_deadline(struct kunit *test)
{
	u64 deadline_ns = softib_os_now_ns() + 20 * NSEC_PER_MSEC;
	struct job *job = create_job(test, SOFTIB_OS_WORK_URGENT);

	softib_os_work_queue_at(&job->work, U64_MAX);
	softib_os_work_queue_at(&job->work, deadline_ns);
	RIG_AWAIT(test, atomic_read_acquire(&job->runs) == 1);
	KUNIT_EXPECT_GE(test, job->last_run_ns, deadline_ns);

	softib_os_work_queue_at(&job->work, 0);
	RIG_AWAIT(test, atomic_read(&job->runs) == 2);
}

static void stopping_ends_work_that_queues_itself(struct kunit *test)
{
	struct job *job = create_job(test, SOFTIB_OS_WORK_URGENT);
	int runs;

	job->repeats = true;
	softib_os_work_queue(&job->work);
	RIG_AWAIT(test, atomic_read(&job->runs) > 10);
	softib_os_work_stop(&job->work);
	runs = atomic_read(&job->runs);
	msleep(20);
	KUNIT_EXPECT_EQ(test, atomic_read(&job->runs), runs);
}

static void release_job(void *job)
{
	WRITE_ONCE(((struct job *)job)->held, false);
}

static void busy_data_workers_hold_up_only_their_own_kind(struct kunit *test)
{
	struct job *urgent = create_job(test, SOFTIB_OS_WORK_URGENT);
	struct job *bulk = create_job(test, SOFTIB_OS_WORK_BULK);
	struct job *data = create_job(test, SOFTIB_OS_WORK_DATA);
	int workers = max(num_online_cpus() / 2, 1U);
	struct job *busy;

	do {
		busy = create_job(test, SOFTIB_OS_WORK_DATA);
		busy->held = true;
		rig_defer(test, release_job, busy);
		softib_os_work_queue(&busy->work);
		RIG_AWAIT(test, atomic_read(&busy->runs) == 1);
	} while (--workers);

	softib_os_work_queue(&data->work);
	softib_os_work_queue(&urgent->work);
	softib_os_work_queue(&bulk->work);
	RIG_AWAIT(test, atomic_read(&urgent->runs) == 1 && atomic_read(&bulk->runs) == 1);
	KUNIT_EXPECT_EQ(test, atomic_read(&data->runs), 0);

	release_job(busy);
	RIG_AWAIT(test, atomic_read(&data->runs) == 1);
}

static void crc_is_ethernets_without_the_inversions(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, ~softib_os_crc32(~0U, "123456789", 9), 0xcbf43926);
}

static struct kunit_case os_cases[] = {
	KUNIT_CASE(memory_is_zeroed_in_each_mode),
	KUNIT_CASE(large_block_can_be_freed_under_a_lock),
	KUNIT_CASE(retiring_waits_for_open_read_sections),
	KUNIT_CASE(waiter_wakes_when_work_has_counted_down),
	KUNIT_CASE(timer_keeps_its_last_deadline),
	KUNIT_CASE(stopping_ends_work_that_queues_itself),
	KUNIT_CASE(busy_data_workers_hold_up_only_their_own_kind),
	KUNIT_CASE(crc_is_ethernets_without_the_inversions),
	{}
};

static struct kunit_suite os_suite = {
	.name = "softib_os",
	.test_cases = os_cases,
};

kunit_test_suite(os_suite);

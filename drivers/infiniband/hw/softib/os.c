// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* os.h, for the kernel. */

#include <linux/crc32.h>
#include <linux/hrtimer.h>
#include <linux/llist.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/vmalloc.h>
#include <linux/wait_bit.h>
#include <linux/workqueue.h>

#include <softib/os.h>

#include "compat.h"
#include "softib.h"

struct retirement {
	struct rcu_head head;
	void (*func)(struct softib_os_retired *retired);
};

struct timed_work {
	struct work_struct work;
	struct hrtimer timer;
	void (*func)(struct softib_os_work *work);
	enum softib_os_work_kind kind;
	bool stopped;
};

#define ASSERT_FITS(type, holder) \
	static_assert(sizeof(type) <= sizeof_field(struct holder, opaque))

ASSERT_FITS(struct lock_class_key, softib_os_lock_class);
ASSERT_FITS(spinlock_t, softib_os_lock);
ASSERT_FITS(struct mutex, softib_os_mutex);
ASSERT_FITS(struct retirement, softib_os_retired);
ASSERT_FITS(struct timed_work, softib_os_work);

static struct workqueue_struct *workqueues[SOFTIB_OS_WORK_KINDS];

/* Memory */

/*
 * A fabric that doesn't fit must be refused, rather than wake the OOM killer.
 * vmalloc() can't be told that, and many small blocks would leave nothing for
 * anyone else, so what is left is checked beforehand.
 */
static void *alloc_for_command(size_t size)
{
	if ((size >> PAGE_SHIFT) + (SZ_4M >> PAGE_SHIFT) >= (size_t)si_mem_available())
		return NULL;
	if (size <= PAGE_SIZE)
		return kzalloc(size, GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
	/* kmalloc() would round the ports of each large switch up to a power of two. */
	if (size > 4 * PAGE_SIZE)
		return __vmalloc(size, GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);

	return kvzalloc(size, GFP_KERNEL | __GFP_NOWARN);
}

void *softib_os_alloc(size_t size, enum softib_os_alloc_mode how)
{
	unsigned int flags;
	void *memory;

	switch (how) {
	case SOFTIB_OS_ALLOC_COMMAND:
		return alloc_for_command(size);
	case SOFTIB_OS_ALLOC_CHARGED:
		return kvzalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	case SOFTIB_OS_ALLOC_NOIO:
		flags = memalloc_noio_save();
		memory = kvzalloc(size, GFP_KERNEL | __GFP_NOWARN);
		memalloc_noio_restore(flags);
		return memory;
	case SOFTIB_OS_ALLOC_NOWAIT:
		return kzalloc(size, GFP_ATOMIC | __GFP_NOWARN);
	}

	return NULL;
}

/* vfree() may sleep, so large blocks wait on a list made of themselves. */
static LLIST_HEAD(large_blocks);

static void free_large_blocks(struct work_struct *work)
{
	struct llist_node *block, *next;

	llist_for_each_safe(block, next, llist_del_all(&large_blocks))
		vfree(block);
}

static DECLARE_WORK(free_work, free_large_blocks);

void softib_os_free(void *memory)
{
	if (!is_vmalloc_addr(memory))
		kfree(memory);
	else if (llist_add(memory, &large_blocks))
		queue_work(workqueues[SOFTIB_OS_WORK_URGENT], &free_work);
}

/* Locks */

static spinlock_t *to_spinlock(const struct softib_os_lock *lock)
{
	return (spinlock_t *)lock->opaque;
}

static struct mutex *to_mutex(const struct softib_os_mutex *mutex)
{
	return (struct mutex *)mutex->opaque;
}

void softib_os_lock_init(struct softib_os_lock *lock,
			 struct softib_os_lock_class *kind)
{
	spin_lock_init(to_spinlock(lock));
	lockdep_set_class_and_name(to_spinlock(lock),
				   (struct lock_class_key *)kind->opaque,
				   kind->name);
}

void softib_os_lock_acquire(struct softib_os_lock *lock)
	__acquires(to_spinlock(lock))
{
	spin_lock(to_spinlock(lock));
}

void softib_os_lock_release(struct softib_os_lock *lock)
	__releases(to_spinlock(lock))
{
	spin_unlock(to_spinlock(lock));
}

unsigned long softib_os_lock_acquire_irq(struct softib_os_lock *lock)
	__acquires(to_spinlock(lock))
{
	unsigned long flags;

	spin_lock_irqsave(to_spinlock(lock), flags);
	return flags;
}

void softib_os_lock_release_irq(struct softib_os_lock *lock, unsigned long flags)
	__releases(to_spinlock(lock))
{
	spin_unlock_irqrestore(to_spinlock(lock), flags);
}

void softib_os_lock_assert_held(const struct softib_os_lock *lock)
{
	lockdep_assert_held(to_spinlock(lock));
}

void softib_os_mutex_init(struct softib_os_mutex *mutex,
			  struct softib_os_lock_class *kind)
{
	__mutex_init(to_mutex(mutex), kind->name,
		     (struct lock_class_key *)kind->opaque);
}

void softib_os_mutex_acquire(struct softib_os_mutex *mutex)
{
	mutex_lock(to_mutex(mutex));
}

void softib_os_mutex_release(struct softib_os_mutex *mutex)
{
	mutex_unlock(to_mutex(mutex));
}

void softib_os_mutex_assert_held(const struct softib_os_mutex *mutex)
{
	lockdep_assert_held(to_mutex(mutex));
}

/* Read sections and waiting */

void softib_os_read_begin(void)
	__acquires(RCU)
{
	rcu_read_lock();
}

void softib_os_read_end(void)
	__releases(RCU)
{
	rcu_read_unlock();
}

void softib_os_wait_for_readers(void)
{
	synchronize_rcu();
}

static void run_retirement(struct rcu_head *head)
{
	struct retirement *retirement = container_of(head, struct retirement, head);

	retirement->func((struct softib_os_retired *)retirement);
}

void softib_os_retire(struct softib_os_retired *retired,
		      void (*func)(struct softib_os_retired *retired))
{
	struct retirement *retirement = (struct retirement *)retired;

	retirement->func = func;
	call_rcu(&retirement->head, run_retirement);
}

void softib_os_wait_for_zero(const uint32_t *counter)
{
	/* Pairs with the release that takes the counter to zero. */
	wait_var_event((void *)counter, !smp_load_acquire(counter));
}

void softib_os_wake(const uint32_t *counter)
{
	/* A waiter either sees the zero or is seen here. */
	smp_mb();
	wake_up_var((void *)counter);
}

/* Work */

static struct timed_work *to_timed_work(struct softib_os_work *work)
{
	return (struct timed_work *)work;
}

static void run_work(struct work_struct *work)
{
	struct timed_work *timed = container_of(work, struct timed_work, work);

	if (!READ_ONCE(timed->stopped))
		timed->func((struct softib_os_work *)timed);
}

static enum hrtimer_restart timer_expired(struct hrtimer *timer)
{
	struct timed_work *timed = container_of(timer, struct timed_work, timer);

	queue_work(workqueues[timed->kind], &timed->work);
	return HRTIMER_NORESTART;
}

void softib_os_work_init(struct softib_os_work *work, enum softib_os_work_kind kind,
			 void (*func)(struct softib_os_work *work))
{
	struct timed_work *timed = to_timed_work(work);

	INIT_WORK(&timed->work, run_work);
	hrtimer_setup(&timed->timer, timer_expired, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS);
	timed->func = func;
	timed->kind = kind;
	timed->stopped = false;
}

void softib_os_work_queue(struct softib_os_work *work)
{
	struct timed_work *timed = to_timed_work(work);

	queue_work(workqueues[timed->kind], &timed->work);
}

void softib_os_work_queue_at(struct softib_os_work *work, uint64_t deadline_ns)
{
	hrtimer_start(&to_timed_work(work)->timer,
		      ns_to_ktime(min_t(u64, deadline_ns, KTIME_MAX)),
		      HRTIMER_MODE_ABS);
}

void softib_os_work_stop(struct softib_os_work *work)
{
	struct timed_work *timed = to_timed_work(work);

	/* A run in progress may set the timer, which may queue one more. */
	WRITE_ONCE(timed->stopped, true);
	cancel_work_sync(&timed->work);
	hrtimer_cancel(&timed->timer);
	cancel_work_sync(&timed->work);
}

/* The rest */

uint64_t softib_os_now_ns(void)
{
	return ktime_get_ns();
}

void softib_os_yield(void)
{
	cond_resched();
}

uint32_t softib_os_crc32(uint32_t crc, const void *data, size_t length)
{
	return crc32_le(crc, data, length);
}

void softib_os_warn(const char *file, int line, const char *condition)
{
	WARN_RATELIMIT(true, KBUILD_MODNAME ": %s:%d: failed: %s\n",
		       kbasename(file), line, condition);
}

static void destroy_workqueues(void)
{
	int kind = SOFTIB_OS_WORK_KINDS;

	while (kind--)
		if (workqueues[kind])
			destroy_workqueue(workqueues[kind]);
}

int __init softib_os_init(void)
{
	const unsigned int flags = WQ_UNBOUND | WQ_MEM_RECLAIM;
	const int half = clamp_t(int, num_online_cpus() / 2, 1, WQ_MAX_ACTIVE);

	workqueues[SOFTIB_OS_WORK_URGENT] = alloc_workqueue(KBUILD_MODNAME, flags | WQ_HIGHPRI, 0);
	workqueues[SOFTIB_OS_WORK_DATA] =
		alloc_workqueue(KBUILD_MODNAME "-data", flags | WQ_HIGHPRI, half);
	workqueues[SOFTIB_OS_WORK_BULK] = alloc_workqueue(KBUILD_MODNAME "-bulk", flags, 0);
	if (workqueues[SOFTIB_OS_WORK_URGENT] && workqueues[SOFTIB_OS_WORK_DATA] &&
	    workqueues[SOFTIB_OS_WORK_BULK])
		return 0;

	destroy_workqueues();
	return -ENOMEM;
}

void softib_os_exit(void)
{
	/* Retire functions may leave large blocks to a work queue. */
	rcu_barrier();
	destroy_workqueues();
}

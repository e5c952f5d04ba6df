// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The floor for bandwidth: the kernel's own copy, page by page, between two
 * buffers. Write their size in pages to the parameter, and read MiB/s back.
 */

#include <linux/ktime.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>

#define DURATION_NS (300 * NSEC_PER_MSEC)

static unsigned long mib_per_s;

static unsigned long time_copies(void **from, void **to, unsigned int count)
{
	u64 start = ktime_get_ns(), pages = 0, elapsed;
	size_t size = PAGE_SIZE;
	unsigned int i;

	/* As for a message, the compiler must not know the size. */
	OPTIMIZER_HIDE_VAR(size);
	do {
		for (i = 0; i < 4096; i++, pages++)
			memcpy(to[pages % count], from[pages % count], size);
		cond_resched();
		elapsed = ktime_get_ns() - start;
	} while (elapsed < DURATION_NS);

	return (pages * PAGE_SIZE >> 20) * NSEC_PER_SEC / elapsed;
}

static int measure(const char *text, const struct kernel_param *param)
{
	unsigned int count, i;
	void **pages;
	int err = 0;

	if (kstrtouint(text, 0, &count) || !count || count > SZ_64K)
		return -EINVAL;

	pages = kvcalloc(2 * count, sizeof(*pages), GFP_KERNEL);
	if (!pages)
		return -ENOMEM;
	for (i = 0; !err && i < 2 * count; i++) {
		pages[i] = (void *)get_zeroed_page(GFP_KERNEL);
		err = pages[i] ? 0 : -ENOMEM;
	}

	if (!err)
		mib_per_s = time_copies(pages, pages + count, count);

	while (i--)
		free_page((unsigned long)pages[i]);
	kvfree(pages);
	return err;
}

static const struct kernel_param_ops measure_ops = {
	.set = measure,
	.get = param_get_ulong,
};
module_param_cb(measure, &measure_ops, &mib_per_s, 0600);

MODULE_DESCRIPTION("Measures the kernel's memcpy, for softib's benchmarks");
MODULE_LICENSE("Dual BSD/GPL");

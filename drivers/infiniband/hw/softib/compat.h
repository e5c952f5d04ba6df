/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Differences between kernels. compat.probes defines the HAVE_* macros. */
#ifndef SOFTIB_COMPAT_H
#define SOFTIB_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

/* The last argument of create_cq, which is NULL for a kernel consumer. */
#ifdef HAVE_CREATE_CQ_ATTR_BUNDLE
#define SOFTIB_CREATE_CQ_ARG struct uverbs_attr_bundle
#define softib_create_cq_udata(arg) ((arg) ? &(arg)->driver_udata : NULL)
#else
#define SOFTIB_CREATE_CQ_ARG struct ib_udata
#define softib_create_cq_udata(arg) (arg)
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags |= flags;
}
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void
hrtimer_setup(struct hrtimer *timer,
	      enum hrtimer_restart (*function)(struct hrtimer *),
	      clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* A kernel with a setting for privileged Q_Keys enforces it in uverbs. */
static inline bool softib_may_set_privileged_qkey(void)
{
#ifdef HAVE_PRIVILEGED_QKEY_MODE
	return true;
#else
	return capable(CAP_NET_RAW);
#endif
}

#endif /* SOFTIB_COMPAT_H */

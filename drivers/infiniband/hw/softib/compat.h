/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Differences between kernels. compat.probes defines the HAVE_* macros. */
#ifndef SOFTIB_COMPAT_H
#define SOFTIB_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <rdma/ib_umem.h>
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

/* The last arguments of reg_user_mr. The device makes no DMA handles. */
#ifdef HAVE_REG_USER_MR_DMAH
#define SOFTIB_REG_USER_MR_ARGS struct ib_dmah *dmah, struct ib_udata
#else
#define SOFTIB_REG_USER_MR_ARGS struct ib_udata
#endif

#ifndef HAVE_RESIZE_USER_CQ
#define resize_user_cq resize_cq
#endif

#ifdef HAVE_UNSIGNED_RESIZE_CQE
#define SOFTIB_RESIZE_CQE unsigned int
#else
#define SOFTIB_RESIZE_CQE int
#endif

/* The request and the flag both pass through a kernel that doesn't know them. */
#ifndef HAVE_ATOMIC_WRITE
#define IB_DEVICE_ATOMIC_WRITE BIT_ULL(40)
#endif

#ifndef HAVE_ODP_ATOMIC_WRITE
#define IB_ODP_SUPPORT_ATOMIC_WRITE BIT(7)
#endif

/* The caller holds the mmap lock throughout, so userfaultfd can't keep it waiting. */
static inline long softib_get_user_pages(struct mm_struct *mm, u64 start, u32 count,
					 unsigned int flags, struct page **pages)
{
#ifdef HAVE_GUP_VMAS
	return get_user_pages_remote(mm, start, count, flags, pages, NULL, NULL);
#else
	return get_user_pages_remote(mm, start, count, flags, pages, NULL);
#endif
}

#ifndef HAVE_IB_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags |= flags;
}
#endif

#ifndef HAVE_WQ_PERCPU
#define WQ_PERCPU 0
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

/* How udp_tunnel's calls name a socket. */
#ifdef HAVE_UDP_TUNNEL_SOCK
#define softib_tunnel_socket(socket) ((socket)->sk)
#else
#define softib_tunnel_socket(socket) (socket)
#endif

#ifndef HAVE_GENL_MCAST_CAP
#define GENL_MCAST_CAP_NET_ADMIN GENL_UNS_ADMIN_PERM
#endif

#ifdef HAVE_PCI_DRIVER_OVERRIDE
#define softib_set_driver_override(pdev, name) \
	driver_set_override(&(pdev)->dev, &(pdev)->driver_override, name, strlen(name))
#else
#define softib_set_driver_override(pdev, name) device_set_driver_override(&(pdev)->dev, name)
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

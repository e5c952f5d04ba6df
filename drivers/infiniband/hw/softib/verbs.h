/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The objects of the verbs, and the operations that device.c gives ib_core. */
#ifndef SOFTIB_VERBS_H
#define SOFTIB_VERBS_H

#include <rdma/ib_verbs.h>

#include "compat.h"
#include "queue.h"
#include "softib.h"

struct softib_ucontext {
	struct ib_ucontext ibucontext;
};

struct softib_pd {
	struct ib_pd ibpd;
	u32 pdn;
};

struct softib_ah {
	struct ib_ah ibah;
	struct softib_av av;
	u32 ah_num;			/* 0 for a kernel consumer's */
};

struct softib_cq {
	struct ib_cq ibcq;
	struct softib_hw_cq *hw;
	struct softib_queue *queue;
	spinlock_t lock;		/* polling, purging and resizing */
	u32 purges;			/* each moves entries, under the lock */
	spinlock_t handler_lock;	/* one completion handler at a time */
};

struct softib_srq {
	struct ib_srq ibsrq;
	struct softib_hw_srq *hw;
	struct softib_queue *queue;
	spinlock_t lock;		/* posting and resizing */
	u32 max_sge;
};

struct softib_qp {
	struct ib_qp ibqp;
	struct softib_hw_qp *hw;
	struct softib_queue *sq;
	struct softib_queue *rq;	/* NULL with an SRQ */
	spinlock_t sq_lock;		/* posting sends */
	spinlock_t rq_lock;		/* posting receives */
	struct mutex mutex;		/* modify and query */
	struct list_head node;		/* among the device's */
	struct ib_qp_cap cap;
	bool signal_all;
	bool user;
};

struct softib_mr {
	struct ib_mr ibmr;
	struct ib_umem *umem;		/* only for a user's that has bytes */
	struct softib_odp *odp;		/* instead, if they are on demand */
	u64 *pages;			/* kernel addresses; the adapter reads them */
	u32 max_pages;			/* these two are for fast registration */
	u32 num_pages;
	u32 key;			/* as created: consumers change ibmr's */
};

struct softib_mw {
	struct ib_mw ibmw;
};

static inline struct softib_hw *to_softib_hw(struct ib_device *ibdev)
{
	return to_softib_dev(ibdev)->hw;
}

static inline bool softib_is_strict(struct ib_device *ibdev)
{
	return softib_hw_is_strict(to_softib_hw(ibdev));
}

static inline u32 softib_max_sge(struct ib_device *ibdev)
{
	return softib_is_strict(ibdev) ? SOFTIB_STRICT_MAX_SGE : SOFTIB_MAX_SGE;
}

static inline struct softib_pd *to_softib_pd(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct softib_pd, ibpd);
}

static inline struct softib_ah *to_softib_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct softib_ah, ibah);
}

static inline struct softib_cq *to_softib_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct softib_cq, ibcq);
}

static inline struct softib_srq *to_softib_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct softib_srq, ibsrq);
}

static inline struct softib_qp *to_softib_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct softib_qp, ibqp);
}

static inline struct softib_mr *to_softib_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct softib_mr, ibmr);
}

/* attr.c */
extern const struct attribute_group softib_attr_group;
int softib_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			struct ib_udata *udata);
int softib_modify_device(struct ib_device *ibdev, int mask,
			 struct ib_device_modify *modify);
void softib_get_fw_str(struct ib_device *ibdev, char *str);

/* port.c */
int softib_query_port(struct ib_device *ibdev, u32 port_num,
		      struct ib_port_attr *attr);
int softib_modify_port(struct ib_device *ibdev, u32 port_num, int mask,
		       struct ib_port_modify *modify);
int softib_get_port_immutable(struct ib_device *ibdev, u32 port_num,
			      struct ib_port_immutable *immutable);
int softib_query_gid(struct ib_device *ibdev, u32 port_num, int index,
		     union ib_gid *gid);
int softib_query_pkey(struct ib_device *ibdev, u32 port_num, u16 index,
		      u16 *pkey);
void softib_dispatch_port_event(struct softib_dev *dev, u32 port_num,
				enum ib_event_type type);
void softib_port_event(void *context, u8 port_num, enum softib_hw_event event);
void softib_enable_port_events(struct softib_dev *dev, bool enable);

/* pd.c */
int softib_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int softib_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);

/* ah.c */
void softib_av_from_attr(struct softib_av *av, const struct rdma_ah_attr *attr);
void softib_av_to_attr(const struct softib_av *av, struct rdma_ah_attr *attr);
int softib_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		     struct ib_udata *udata);
int softib_create_user_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			  struct ib_udata *udata);
int softib_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr);
int softib_destroy_ah(struct ib_ah *ibah, u32 flags);

/* counters.c */
void softib_name_counters(void);
struct rdma_hw_stats *softib_alloc_hw_port_stats(struct ib_device *ibdev, u32 port);
int softib_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats,
			u32 port, int index);

/* cq.c */
int softib_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *init,
		     SOFTIB_CREATE_CQ_ARG *arg);
int softib_resize_cq(struct ib_cq *ibcq, SOFTIB_RESIZE_CQE cqe,
		     struct ib_udata *udata);
int softib_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);
int softib_poll_cq(struct ib_cq *ibcq, int num_entries, struct ib_wc *wc);
int softib_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);
void softib_purge_cq(struct softib_cq *cq, const struct softib_qp *qp);
void softib_cq_completion(void *context);
void softib_cq_event(void *context, enum softib_hw_event event);

/* srq.c */
int softib_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
		      struct ib_udata *udata);
int softib_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
		      enum ib_srq_attr_mask mask, struct ib_udata *udata);
int softib_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr);
int softib_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata);
void softib_srq_event(void *context, enum softib_hw_event event);

/* qp.c */
int softib_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		     struct ib_udata *udata);
int softib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		     struct ib_udata *udata);
int softib_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_qp_init_attr *init);
int softib_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);
int softib_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid);
int softib_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid);
void softib_fail_qps(struct softib_dev *dev);
void softib_qp_event(void *context, enum softib_hw_event event);

/* post.c */
int softib_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr);
int softib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr);
int softib_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr);

/* mr.c */
struct ib_mr *softib_get_dma_mr(struct ib_pd *ibpd, int access);
struct ib_mr *softib_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length,
				 u64 iova, int access, SOFTIB_REG_USER_MR_ARGS *udata);
struct ib_mr *softib_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type,
			      u32 max_pages);
int softib_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_nents,
		     unsigned int *sg_offset);
int softib_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);
int softib_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata);
int softib_dealloc_mw(struct ib_mw *ibmw);

/* Page sizes of a region. Bursts gain nothing from larger ones. */
#define SOFTIB_PAGE_SIZES GENMASK(30, 12)

/* mad.c */
extern struct ib_client softib_mad_client;
int softib_process_mad(struct ib_device *ibdev, int flags, u32 port_num,
		       const struct ib_wc *wc, const struct ib_grh *grh,
		       const struct ib_mad *in, struct ib_mad *out,
		       size_t *out_size, u16 *out_pkey_index);
void softib_init_snooping(struct softib_dev *dev);

#endif /* SOFTIB_VERBS_H */

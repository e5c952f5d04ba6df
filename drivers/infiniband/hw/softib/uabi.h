/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The user ABI. Each reply does nothing for a kernel consumer's NULL udata. */
#ifndef SOFTIB_UABI_H
#define SOFTIB_UABI_H

#include <rdma/ib_verbs.h>

struct softib_queue;

void softib_uabi_set_ops(struct ib_device *ibdev);

int softib_uabi_reply_ah(u32 ah_num, struct ib_udata *udata);
int softib_uabi_reply_cq(const struct softib_queue *queue,
			 struct ib_udata *udata);
int softib_uabi_reply_qp(const struct softib_queue *sq,
			 const struct softib_queue *rq, struct ib_udata *udata);
int softib_uabi_reply_srq(const struct softib_queue *queue,
			  struct ib_udata *udata);
int softib_uabi_reply_srq_resize(const struct softib_queue *queue,
				 struct ib_udata *udata);

#endif /* SOFTIB_UABI_H */

/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* On-demand paging, which a kernel may be built without. */
#ifndef SOFTIB_ODP_H
#define SOFTIB_ODP_H

#include "verbs.h"

#ifdef CONFIG_INFINIBAND_ON_DEMAND_PAGING

int softib_odp_init(void);
void softib_odp_exit(void);
void softib_odp_set_ops(struct ib_device *ibdev);
void softib_odp_set_caps(struct ib_device_attr *attr);

/* May set mr->odp even if it fails. The fields of params about pages are unused. */
int softib_odp_create_mr(struct softib_hw *hw, struct softib_mr *mr, u64 start,
			 const struct softib_hw_mr_params *params);

/* Takes NULL, or what is left of a region whose key has been destroyed. */
void softib_odp_release(struct softib_odp *odp);

#else

static inline int softib_odp_init(void)
{
	return 0;
}

static inline void softib_odp_exit(void) {}
static inline void softib_odp_set_ops(struct ib_device *ibdev) {}
static inline void softib_odp_set_caps(struct ib_device_attr *attr) {}

static inline int softib_odp_create_mr(struct softib_hw *hw, struct softib_mr *mr, u64 start,
				       const struct softib_hw_mr_params *params)
{
	return -EOPNOTSUPP;
}

static inline void softib_odp_release(struct softib_odp *odp) {}

#endif

#endif /* SOFTIB_ODP_H */

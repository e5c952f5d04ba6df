// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Protection domains. */

#include "verbs.h"

int softib_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	return softib_hw_alloc_pd(to_softib_hw(ibpd->device),
				  &to_softib_pd(ibpd)->pdn);
}

int softib_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	softib_hw_free_pd(to_softib_hw(ibpd->device), to_softib_pd(ibpd)->pdn);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Address handles. A kernel consumer's is copied into each request, so the
 * adapter keeps nothing for it and the verbs never sleep.
 */

#include "uabi.h"
#include "verbs.h"

void softib_av_from_attr(struct softib_av *av, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);

	*av = (struct softib_av) {
		.dlid = rdma_ah_get_dlid(attr),
		.sl = rdma_ah_get_sl(attr),
		.src_path_bits = rdma_ah_get_path_bits(attr),
		.static_rate = rdma_ah_get_static_rate(attr),
		.port = rdma_ah_get_port_num(attr),
	};
	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH))
		return;

	av->has_grh = 1;
	memcpy(av->dgid, grh->dgid.raw, sizeof(av->dgid));
	av->flow_label = grh->flow_label;
	av->sgid_index = grh->sgid_index;
	av->hop_limit = grh->hop_limit;
	av->traffic_class = grh->traffic_class;
}

void softib_av_to_attr(const struct softib_av *av, struct rdma_ah_attr *attr)
{
	union ib_gid dgid;

	memset(attr, 0, sizeof(*attr));
	attr->type = RDMA_AH_ATTR_TYPE_IB;
	rdma_ah_set_dlid(attr, av->dlid);
	rdma_ah_set_sl(attr, av->sl);
	rdma_ah_set_path_bits(attr, av->src_path_bits);
	rdma_ah_set_static_rate(attr, av->static_rate);
	rdma_ah_set_port_num(attr, av->port);
	if (!av->has_grh)
		return;

	memcpy(dgid.raw, av->dgid, sizeof(dgid.raw));
	rdma_ah_set_grh(attr, &dgid, av->flow_label, av->sgid_index,
			av->hop_limit, av->traffic_class);
}

int softib_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		     struct ib_udata *udata)
{
	struct softib_ah *ah = to_softib_ah(ibah);

	softib_av_from_attr(&ah->av, init->ah_attr);
	return softib_hw_check_av(to_softib_hw(ibah->device), &ah->av);
}

int softib_create_user_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			  struct ib_udata *udata)
{
	struct softib_hw *hw = to_softib_hw(ibah->device);
	struct softib_ah *ah = to_softib_ah(ibah);
	int err;

	softib_av_from_attr(&ah->av, init->ah_attr);
	err = softib_hw_create_ah(hw, to_softib_pd(ibah->pd)->pdn, &ah->av,
				  &ah->ah_num);
	if (err)
		return err;

	err = softib_uabi_reply_ah(ah->ah_num, udata);
	if (err)
		softib_hw_destroy_ah(hw, ah->ah_num);

	return err;
}

int softib_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	softib_av_to_attr(&to_softib_ah(ibah)->av, attr);
	return 0;
}

int softib_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct softib_ah *ah = to_softib_ah(ibah);

	if (ah->ah_num)
		softib_hw_destroy_ah(to_softib_hw(ibah->device), ah->ah_num);

	return 0;
}

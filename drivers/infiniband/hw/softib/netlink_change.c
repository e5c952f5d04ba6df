// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The commands that change the current fabric. */

#include <linux/slab.h>

#include "netlink.h"

static int put_attached(struct sk_buff *msg, const void *data)
{
	return softib_nl_put_device_name(msg, SOFTIB_NL_A_DEVICE, data);
}

int softib_nl_attach(struct softib_nl_request *request)
{
	struct nlattr **attrs = request->info->attrs;
	struct softib_attach_request attach = {};
	struct softib_dev *dev;
	int err;

	err = softib_nl_find_node(request, attrs[SOFTIB_NL_A_NODE_GUID], &attach.node);
	if (err)
		return err;
	if (attrs[SOFTIB_NL_A_DEVICE])
		attach.name = nla_data(attrs[SOFTIB_NL_A_DEVICE]);

	dev = softib_attach(&attach, &request->error);
	if (IS_ERR(dev))
		return PTR_ERR(dev);

	err = softib_nl_reply(request, put_attached, dev);
	if (err)
		softib_detach(dev);

	return err;
}

int softib_nl_detach(struct softib_nl_request *request)
{
	struct softib_dev *dev;
	u32 node;
	int err;

	err = softib_nl_find_node(request, request->info->attrs[SOFTIB_NL_A_NODE_GUID], &node);
	if (err)
		return err;

	dev = softib_dev_by_node(node);
	if (!dev)
		return softib_fail(&request->error, -ENODEV, "that node is not attached");

	softib_detach(dev);
	return 0;
}

int softib_nl_link_set(struct softib_nl_request *request)
{
	struct softib_fabric *fabric = softib_current_fabric();
	struct nlattr **attrs = request->info->attrs;
	struct softib_port_id id;
	bool plugged;

	if (!attrs[SOFTIB_NL_A_PLUGGED])
		return softib_nl_missing(request, "the state of the link");
	plugged = nla_get_u8(attrs[SOFTIB_NL_A_PLUGGED]);

	if (attrs[SOFTIB_NL_A_PORT_NUM])
		return softib_nl_find_port(request, &id) ?:
		       softib_fabric_set_link(fabric, id, plugged, &request->error);

	return softib_nl_find_node(request, attrs[SOFTIB_NL_A_NODE_GUID], &id.node) ?:
	       softib_fabric_set_node_links(fabric, id.node, plugged, &request->error);
}

int softib_nl_fault_set(struct softib_nl_request *request)
{
	const struct nlattr *nest = request->info->attrs[SOFTIB_NL_A_FAULT];
	struct nlattr *attrs[SOFTIB_NL_FAULT_MAX + 1] = {};
	struct softib_fault fault = {};
	struct softib_port_id id;

	if (nest && softib_nl_unnest(attrs, nest))
		return -EINVAL;

	fault.loss = softib_nl_value(attrs[SOFTIB_NL_FAULT_LOSS]);
	fault.corrupt = softib_nl_value(attrs[SOFTIB_NL_FAULT_CORRUPT]);
	fault.delay_ns = softib_nl_value(attrs[SOFTIB_NL_FAULT_DELAY_NS]);
	fault.seed = softib_nl_value(attrs[SOFTIB_NL_FAULT_SEED]);

	return softib_nl_find_port(request, &id) ?:
	       softib_fabric_set_fault(softib_current_fabric(), id, &fault, &request->error);
}

static int get_counter_change(struct softib_nl_request *request,
			      const struct nlattr *nest,
			      struct softib_counter_change *change)
{
	struct nlattr *attrs[SOFTIB_NL_COUNTER_MAX + 1];
	const char *name;

	if (softib_nl_unnest(attrs, nest))
		return -EINVAL;
	if (!attrs[SOFTIB_NL_COUNTER_NAME] || !attrs[SOFTIB_NL_COUNTER_VALUE])
		return softib_nl_missing(request, "the name or the value of a counter");

	name = nla_data(attrs[SOFTIB_NL_COUNTER_NAME]);
	change->value = nla_get_u64(attrs[SOFTIB_NL_COUNTER_VALUE]);
	change->op = softib_nl_value(attrs[SOFTIB_NL_COUNTER_OP]);
	for (change->counter = 0; softib_counter_name(change->counter); change->counter++)
		if (!strcmp(name, softib_counter_name(change->counter)))
			return 0;

	return softib_fail(&request->error, -EINVAL, "no counter is called \"%s\"", name);
}

int softib_nl_counter_set(struct softib_nl_request *request)
{
	struct softib_counter_change *changes;
	const struct nlattr *attr;
	struct softib_port_id id;
	int remaining, err;
	u32 count = 0;

	err = softib_nl_find_port(request, &id);
	if (err)
		return err;

	changes = kvcalloc(softib_nl_count(request, SOFTIB_NL_A_COUNTER),
			   sizeof(*changes), GFP_KERNEL | __GFP_NOWARN);
	if (!changes)
		return softib_nl_no_memory(request);

	softib_nl_for_each_attr(attr, request, remaining)
		if (!err && nla_type(attr) == SOFTIB_NL_A_COUNTER)
			err = get_counter_change(request, attr, &changes[count++]);
	if (!err)
		err = softib_fabric_change_counters(softib_current_fabric(), id,
						    changes, count, &request->error);

	kvfree(changes);
	return err;
}

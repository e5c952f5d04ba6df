// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The commands that read the fabric. */

#include "netlink.h"

/**
 * struct port_entry - an entry of a dump of ports
 * @id: the port
 * @state: its state
 * @addressed: it has a GUID and a LID of its own, unlike a switch's outer ports
 */
struct port_entry {
	struct softib_port_id id;
	struct softib_port_state state;
	bool addressed;
};

struct node_entry {
	u32 index;
	struct softib_node_state state;
};

struct counter_entry {
	const char *name;
	u64 value;
};

static int put_defaults(struct sk_buff *msg, const void *fabric)
{
	struct softib_fabric_defaults defaults;

	softib_fabric_query_defaults(fabric, &defaults);
	return nla_put_u16(msg, SOFTIB_NL_DEFAULTS_MTU, defaults.mtu) ||
	       nla_put_u8(msg, SOFTIB_NL_DEFAULTS_DATA_VLS, defaults.data_vls) ||
	       nla_put_u32(msg, SOFTIB_NL_DEFAULTS_LFT_SIZE, defaults.lft_size) ||
	       nla_put_u32(msg, SOFTIB_NL_DEFAULTS_MFT_SIZE, defaults.mft_size) ||
	       nla_put_u16(msg, SOFTIB_NL_DEFAULTS_SWITCH_PKEYS, defaults.switch_pkeys) ||
	       nla_put_u8(msg, SOFTIB_NL_DEFAULTS_WIDTH, defaults.width) ||
	       nla_put_u8(msg, SOFTIB_NL_DEFAULTS_SPEED, defaults.speed);
}

static int put_fabric(struct sk_buff *msg, const void *fabric)
{
	return nla_put_u32(msg, SOFTIB_NL_A_GENERATION, softib_fabric_generation()) ||
	       nla_put_u32(msg, SOFTIB_NL_A_NODE_COUNT, softib_fabric_node_count(fabric)) ||
	       softib_nl_put_nest(msg, SOFTIB_NL_A_DEFAULTS, put_defaults, fabric);
}

int softib_nl_fabric_get(struct softib_nl_request *request)
{
	return softib_nl_reply(request, put_fabric, softib_current_fabric());
}

static int put_counter(struct sk_buff *msg, const void *data)
{
	const struct counter_entry *counter = data;

	return nla_put_string(msg, SOFTIB_NL_COUNTER_NAME, counter->name) ||
	       softib_nl_put_u64(msg, SOFTIB_NL_COUNTER_VALUE, counter->value);
}

/* The PMA's, and then those of the adapter if the node is attached. */
struct port_counters {
	u64 values[SOFTIB_COUNTER_COUNT + SOFTIB_HW_COUNTER_COUNT];
	u32 count;
};

static int put_counters(struct sk_buff *msg, const void *data)
{
	const struct port_counters *all = data;
	u32 i;

	for (i = 0; i < all->count; i++) {
		struct counter_entry counter = { softib_counter_name(i), all->values[i] };

		if (softib_nl_put_nest(msg, SOFTIB_NL_A_COUNTER, put_counter, &counter))
			return -EMSGSIZE;
	}

	return 0;
}

int softib_nl_counter_get(struct softib_nl_request *request)
{
	struct port_counters all = { .count = SOFTIB_COUNTER_COUNT };
	struct softib_port_id id;
	int err;

	err = softib_nl_find_port(request, &id);
	if (err)
		return err;

	err = softib_fabric_query_counters(softib_current_fabric(), id, all.values);
	if (err)
		return softib_fail(&request->error, err,
				   "the node has no port %u", id.port);

	if (!softib_fabric_query_hw_counters(softib_current_fabric(), id, all.values + all.count))
		all.count += SOFTIB_HW_COUNTER_COUNT;

	return softib_nl_reply(request, put_counters, &all);
}

static int put_route_check(struct sk_buff *msg, const void *data)
{
	const struct softib_route_check *check = data;

	if (check->verdict == SOFTIB_ROUTES_SOUND)
		return check->next_node &&
		       nla_put_u32(msg, SOFTIB_NL_ROUTES_NEXT, check->next_node);

	return nla_put_string(msg, SOFTIB_NL_ROUTES_FAULT, check->words.text) ||
	       (check->verdict == SOFTIB_ROUTE_ABSENT &&
		nla_put_flag(msg, SOFTIB_NL_ROUTES_ABSENT));
}

static int put_routes(struct sk_buff *msg, const void *check)
{
	return softib_nl_put_nest(msg, SOFTIB_NL_A_ROUTES, put_route_check, check);
}

int softib_nl_routes_get(struct softib_nl_request *request)
{
	const struct nlattr *nest = request->info->attrs[SOFTIB_NL_A_ROUTES];
	struct nlattr *attrs[SOFTIB_NL_ROUTES_MAX + 1] = {};
	struct softib_route_check check = {};
	struct softib_port_id id;

	if (nest && softib_nl_unnest(attrs, nest))
		return -EINVAL;
	check.next_node = softib_nl_value(attrs[SOFTIB_NL_ROUTES_NEXT]);

	return softib_nl_find_port(request, &id) ?:
	       softib_fabric_check_routes(softib_current_fabric(), id, &check, &request->error) ?:
	       softib_nl_reply(request, put_routes, &check);
}

static int put_node(struct sk_buff *msg, const void *data)
{
	const struct node_entry *entry = data;
	const struct softib_node_record *node = &entry->state.record;
	const struct softib_dev *dev = entry->state.attached ? softib_dev_by_node(entry->index) : NULL;

	return nla_put_u32(msg, SOFTIB_NL_NODE_INDEX, entry->index) ||
	       softib_nl_put_u64(msg, SOFTIB_NL_NODE_GUID, node->guid) ||
	       nla_put_u8(msg, SOFTIB_NL_NODE_TYPE, node->type) ||
	       nla_put_u8(msg, SOFTIB_NL_NODE_PORT_COUNT, node->num_ports) ||
	       nla_put(msg, SOFTIB_NL_NODE_DESCRIPTION,
		       strnlen(node->description, sizeof(node->description)),
		       node->description) ||
	       softib_nl_put_u64(msg, SOFTIB_NL_NODE_SYS_IMAGE_GUID, node->sys_image_guid) ||
	       nla_put_u32(msg, SOFTIB_NL_NODE_VENDOR_ID, node->vendor_id) ||
	       nla_put_u16(msg, SOFTIB_NL_NODE_DEVICE_ID, node->device_id) ||
	       nla_put_u32(msg, SOFTIB_NL_NODE_REVISION, node->revision) ||
	       (node->enhanced_port0 && nla_put_flag(msg, SOFTIB_NL_NODE_ENHANCED_PORT0)) ||
	       (dev && softib_nl_put_device_name(msg, SOFTIB_NL_NODE_DEVICE, dev));
}

static int put_fault(struct sk_buff *msg, const void *data)
{
	const struct softib_fault *fault = data;

	return nla_put_u32(msg, SOFTIB_NL_FAULT_LOSS, fault->loss) ||
	       nla_put_u32(msg, SOFTIB_NL_FAULT_CORRUPT, fault->corrupt) ||
	       softib_nl_put_u64(msg, SOFTIB_NL_FAULT_DELAY_NS, fault->delay_ns) ||
	       softib_nl_put_u64(msg, SOFTIB_NL_FAULT_SEED, fault->seed);
}

static int put_addresses(struct sk_buff *msg, const struct softib_port_state *port)
{
	return softib_nl_put_u64(msg, SOFTIB_NL_PORT_GUID, port->guid) ||
	       nla_put_u16(msg, SOFTIB_NL_PORT_LID, port->lid) ||
	       nla_put_u8(msg, SOFTIB_NL_PORT_LMC, port->lmc) ||
	       nla_put_u16(msg, SOFTIB_NL_PORT_SM_LID, port->sm_lid);
}

static int put_far_end(struct sk_buff *msg, const struct softib_port_state *port)
{
	if (port->remote)
		return softib_nl_put_nest(msg, SOFTIB_NL_PORT_REMOTE, softib_nl_put_remote, port);

	return nla_put_u32(msg, SOFTIB_NL_PORT_PEER_NODE, port->peer.node) ||
	       nla_put_u8(msg, SOFTIB_NL_PORT_PEER_NUM, port->peer.port);
}

static int put_cable(struct sk_buff *msg, const struct softib_port_state *port)
{
	const struct softib_fault *fault = &port->fault;

	return put_far_end(msg, port) ||
	       nla_put_u8(msg, SOFTIB_NL_PORT_WIDTH, port->width) ||
	       nla_put_u8(msg, SOFTIB_NL_PORT_SPEED, port->speed) ||
	       (port->active_width &&
		(nla_put_u8(msg, SOFTIB_NL_PORT_ACTIVE_WIDTH, port->active_width) ||
		 nla_put_u8(msg, SOFTIB_NL_PORT_ACTIVE_SPEED, port->active_speed))) ||
	       (port->pulled && nla_put_flag(msg, SOFTIB_NL_PORT_PULLED)) ||
	       ((fault->loss || fault->corrupt || fault->delay_ns) &&
		softib_nl_put_nest(msg, SOFTIB_NL_PORT_FAULT, put_fault, fault));
}

static int put_port(struct sk_buff *msg, const void *data)
{
	const struct port_entry *entry = data;
	const struct softib_port_state *port = &entry->state;

	return nla_put_u32(msg, SOFTIB_NL_PORT_NODE, entry->id.node) ||
	       nla_put_u8(msg, SOFTIB_NL_PORT_NUM, entry->id.port) ||
	       nla_put_u8(msg, SOFTIB_NL_PORT_STATE, port->state) ||
	       nla_put_u8(msg, SOFTIB_NL_PORT_PHYS_STATE, port->phys_state) ||
	       (entry->addressed && put_addresses(msg, port)) ||
	       ((port->cabled || port->remote) && put_cable(msg, port));
}

/**
 * struct dump - a turn of a dump
 * @msg: the datagram to fill
 * @cb: its args are the next node, the next port and the next reason
 * @fabric: the current one
 * @node: the next node
 */
struct dump {
	struct sk_buff *msg;
	struct netlink_callback *cb;
	struct softib_fabric *fabric;
	struct node_entry node;
};

static int dump_entry(struct dump *dump, u8 cmd, int type,
		      softib_nl_fill_fn *fill, const void *entry)
{
	void *header = genlmsg_put(dump->msg, NETLINK_CB(dump->cb->skb).portid,
				   dump->cb->nlh->nlmsg_seq, &softib_nl_family,
				   NLM_F_MULTI, cmd);

	if (!header)
		return -EMSGSIZE;
	if (softib_nl_put_nest(dump->msg, type, fill, entry)) {
		genlmsg_cancel(dump->msg, header);
		return -EMSGSIZE;
	}

	genl_dump_check_consistent(dump->cb, header);
	genlmsg_end(dump->msg, header);
	return 0;
}

static int dump_node(struct dump *dump)
{
	return dump_entry(dump, SOFTIB_NL_CMD_NODE_GET, SOFTIB_NL_A_NODE,
			  put_node, &dump->node);
}

static int dump_ports_of_node(struct dump *dump)
{
	const struct softib_node_record *node = &dump->node.state.record;
	bool is_switch = node->type == SOFTIB_NODE_SWITCH;
	long *next = &dump->cb->args[1];
	int err;

	if (!is_switch && !*next)
		*next = 1;
	for (; *next <= node->num_ports; ++*next) {
		struct port_entry port = {
			.id = { .node = dump->node.index, .port = *next },
			.addressed = !is_switch || !*next,
		};

		err = softib_fabric_query_port(dump->fabric, port.id, &port.state) ?:
		      dump_entry(dump, SOFTIB_NL_CMD_PORT_GET, SOFTIB_NL_A_PORT,
				 put_port, &port);
		if (err)
			return err;
	}

	*next = 0;
	return 0;
}

static int put_incident(struct sk_buff *msg, const void *data)
{
	const struct softib_incident *incident = data;

	if (softib_nl_put_u64(msg, SOFTIB_NL_INCIDENT_NODE_GUID, incident->node_guid) ||
	    nla_put_u8(msg, SOFTIB_NL_INCIDENT_PORT_NUM, incident->port) ||
	    nla_put_string(msg, SOFTIB_NL_INCIDENT_REASON, incident->reason) ||
	    softib_nl_put_u64(msg, SOFTIB_NL_INCIDENT_COUNT, incident->count))
		return -EMSGSIZE;
	if (!incident->words.text[0])
		return 0;

	return nla_put_string(msg, SOFTIB_NL_INCIDENT_TEXT, incident->words.text) ||
	       softib_nl_put_u64(msg, SOFTIB_NL_INCIDENT_AGE_NS, incident->age_ns) ||
	       (incident->qp_failed &&
		nla_put_u32(msg, SOFTIB_NL_INCIDENT_FAILED_QPN, incident->qpn));
}

static int dump_totals_of_node(struct dump *dump)
{
	struct softib_incident total = { .node_guid = dump->node.state.record.guid };
	long *port = &dump->cb->args[1], *reason = &dump->cb->args[2];
	u32 next;

	for (; *port <= dump->node.state.record.num_ports; ++*port, *reason = 0) {
		struct softib_port_id id = { .node = dump->node.index, .port = *port };

		for (;; *reason = next + 1) {
			next = *reason;
			total.count = softib_fabric_next_reason(dump->fabric, id, &next);
			if (!total.count)
				break;
			total.port = *port;
			total.reason = softib_reason_name(next);
			if (dump_entry(dump, SOFTIB_NL_CMD_INCIDENT_TOTALS,
				       SOFTIB_NL_A_INCIDENT, put_incident, &total))
				return -EMSGSIZE;
		}
	}

	*port = 0;
	return 0;
}

static int dump_each_node(struct sk_buff *msg, struct netlink_callback *cb,
			  int (*visit)(struct dump *dump))
{
	struct dump dump = { .msg = msg, .cb = cb };
	int err = 0;

	softib_control_lock();
	dump.fabric = softib_current_fabric();
	cb->seq = softib_fabric_generation();
	for (; cb->args[0] < softib_fabric_node_count(dump.fabric); cb->args[0]++) {
		dump.node.index = cb->args[0];
		err = softib_fabric_query_node(dump.fabric, dump.node.index,
					       &dump.node.state) ?: visit(&dump);
		if (err)
			break;
	}
	softib_control_unlock();

	return err == -EMSGSIZE ? msg->len : err;
}

int softib_nl_dump_nodes(struct sk_buff *msg, struct netlink_callback *cb)
{
	return dump_each_node(msg, cb, dump_node);
}

int softib_nl_dump_ports(struct sk_buff *msg, struct netlink_callback *cb)
{
	return dump_each_node(msg, cb, dump_ports_of_node);
}

int softib_nl_dump_totals(struct sk_buff *msg, struct netlink_callback *cb)
{
	return dump_each_node(msg, cb, dump_totals_of_node);
}

int softib_nl_dump_incidents(struct sk_buff *msg, struct netlink_callback *cb)
{
	struct dump dump = { .msg = msg, .cb = cb };
	struct softib_incident incident;

	softib_control_lock();
	for (; cb->args[0] < SOFTIB_MAX_INCIDENTS; cb->args[0]++)
		if (softib_fabric_query_incident(softib_current_fabric(), cb->args[0], &incident) &&
		    dump_entry(&dump, SOFTIB_NL_CMD_INCIDENT_LIST, SOFTIB_NL_A_INCIDENT,
			       put_incident, &incident))
			break;
	softib_control_unlock();

	return msg->len;
}

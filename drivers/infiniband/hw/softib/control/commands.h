/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Generated from Documentation/netlink/specs/softib.yaml by tools/netlink/generate.py. */

static const struct nla_policy fabric_get_policy[SOFTIB_NL_A_MAX + 1] = {
};

static const struct nla_policy search_nest_policy[] = {
	[SOFTIB_NL_SEARCH_TEXT] = { .type = NLA_NUL_STRING },
	[SOFTIB_NL_SEARCH_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_SEARCH_LID] = { .type = NLA_U16 },
};

static const struct nla_policy node_get_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_A_SEARCH] = NLA_POLICY_NESTED(search_nest_policy),
};

static const struct nla_policy port_get_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
};

static const struct nla_policy defaults_nest_policy[] = {
	[SOFTIB_NL_DEFAULTS_MTU] = { .type = NLA_U16 },
	[SOFTIB_NL_DEFAULTS_DATA_VLS] = { .type = NLA_U8 },
	[SOFTIB_NL_DEFAULTS_LFT_SIZE] = { .type = NLA_U32 },
	[SOFTIB_NL_DEFAULTS_MFT_SIZE] = { .type = NLA_U32 },
	[SOFTIB_NL_DEFAULTS_SWITCH_PKEYS] = { .type = NLA_U16 },
	[SOFTIB_NL_DEFAULTS_WIDTH] = { .type = NLA_U8 },
	[SOFTIB_NL_DEFAULTS_SPEED] = { .type = NLA_U8 },
	[SOFTIB_NL_DEFAULTS_PCI] = { .type = NLA_FLAG },
	[SOFTIB_NL_DEFAULTS_PCI_IDS] = { .type = NLA_FLAG },
	[SOFTIB_NL_DEFAULTS_VFS] = { .type = NLA_U8 },
	[SOFTIB_NL_DEFAULTS_STRICT_SEED] = { .type = NLA_U64 },
	[SOFTIB_NL_DEFAULTS_TIMED] = { .type = NLA_FLAG },
	[SOFTIB_NL_DEFAULTS_SLOWDOWN] = { .type = NLA_U32 },
	[SOFTIB_NL_DEFAULTS_CREDITS] = { .type = NLA_U32 },
	[SOFTIB_NL_DEFAULTS_CABLE_NS] = { .type = NLA_U32 },
	[SOFTIB_NL_DEFAULTS_SWITCH_NS] = { .type = NLA_U32 },
};

static const struct nla_policy load_begin_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_DEFAULTS] = NLA_POLICY_NESTED(defaults_nest_policy),
};

static const struct nla_policy node_request_nest_policy[] = {
	[SOFTIB_NL_NODE_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_NODE_TYPE] = { .type = NLA_U8 },
	[SOFTIB_NL_NODE_PORT_COUNT] = { .type = NLA_U8 },
	[SOFTIB_NL_NODE_DESCRIPTION] = { .type = NLA_BINARY, .len = 64 },
	[SOFTIB_NL_NODE_SYS_IMAGE_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_NODE_VENDOR_ID] = { .type = NLA_U32 },
	[SOFTIB_NL_NODE_DEVICE_ID] = { .type = NLA_U16 },
	[SOFTIB_NL_NODE_REVISION] = { .type = NLA_U32 },
	[SOFTIB_NL_NODE_ENHANCED_PORT0] = { .type = NLA_FLAG },
};

static const struct nla_policy port_request_nest_policy[] = {
	[SOFTIB_NL_PORT_NODE] = { .type = NLA_U32 },
	[SOFTIB_NL_PORT_NUM] = { .type = NLA_U8 },
	[SOFTIB_NL_PORT_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_PORT_LID] = { .type = NLA_U16 },
	[SOFTIB_NL_PORT_LMC] = { .type = NLA_U8 },
};

static const struct nla_policy cable_request_nest_policy[] = {
	[SOFTIB_NL_PORT_NODE] = { .type = NLA_U32 },
	[SOFTIB_NL_PORT_NUM] = { .type = NLA_U8 },
	[SOFTIB_NL_PORT_PEER_NODE] = { .type = NLA_U32 },
	[SOFTIB_NL_PORT_PEER_NUM] = { .type = NLA_U8 },
	[SOFTIB_NL_PORT_WIDTH] = { .type = NLA_U8 },
	[SOFTIB_NL_PORT_SPEED] = { .type = NLA_U8 },
};

static const struct nla_policy load_add_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE] = NLA_POLICY_NESTED(node_request_nest_policy),
	[SOFTIB_NL_A_PORT] = NLA_POLICY_NESTED(port_request_nest_policy),
	[SOFTIB_NL_A_CABLE] = NLA_POLICY_NESTED(cable_request_nest_policy),
};

static const struct nla_policy load_commit_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_ATTACH] = { .type = NLA_U32 },
	[SOFTIB_NL_A_DEVICE] = { .type = NLA_NUL_STRING },
};

static const struct nla_policy attach_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_A_DEVICE] = { .type = NLA_NUL_STRING },
};

static const struct nla_policy detach_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
};

static const struct nla_policy link_set_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_A_PORT_NUM] = { .type = NLA_U8 },
	[SOFTIB_NL_A_PLUGGED] = NLA_POLICY_MAX(NLA_U8, 1),
	[SOFTIB_NL_A_DRAIN] = { .type = NLA_FLAG },
};

static const struct nla_policy fault_nest_policy[] = {
	[SOFTIB_NL_FAULT_LOSS] = { .type = NLA_U32 },
	[SOFTIB_NL_FAULT_CORRUPT] = { .type = NLA_U32 },
	[SOFTIB_NL_FAULT_DELAY_NS] = { .type = NLA_U64 },
	[SOFTIB_NL_FAULT_SEED] = { .type = NLA_U64 },
	[SOFTIB_NL_FAULT_FLAP_PERIOD_NS] = { .type = NLA_U64 },
	[SOFTIB_NL_FAULT_FLAP_DOWN_NS] = { .type = NLA_U64 },
	[SOFTIB_NL_FAULT_FLAP_RANDOM] = { .type = NLA_FLAG },
	[SOFTIB_NL_FAULT_WIDTH] = { .type = NLA_U8 },
	[SOFTIB_NL_FAULT_SPEED] = { .type = NLA_U8 },
};

static const struct nla_policy fault_set_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_A_PORT_NUM] = { .type = NLA_U8 },
	[SOFTIB_NL_A_FAULT] = NLA_POLICY_NESTED(fault_nest_policy),
};

static const struct nla_policy counter_get_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_A_PORT_NUM] = { .type = NLA_U8 },
};

static const struct nla_policy counter_request_nest_policy[] = {
	[SOFTIB_NL_COUNTER_NAME] = { .type = NLA_NUL_STRING, .len = 63 },
	[SOFTIB_NL_COUNTER_VALUE] = { .type = NLA_U64 },
	[SOFTIB_NL_COUNTER_OP] = { .type = NLA_U8 },
};

static const struct nla_policy counter_set_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_A_PORT_NUM] = { .type = NLA_U8 },
	[SOFTIB_NL_A_COUNTER] = NLA_POLICY_NESTED(counter_request_nest_policy),
};

static const struct nla_policy capture_start_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_A_PORT_NUM] = { .type = NLA_U8 },
};

static const struct nla_policy capture_stop_policy[SOFTIB_NL_A_MAX + 1] = {
};

static const struct nla_policy ping_request_nest_policy[] = {
	[SOFTIB_NL_PING_TO_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_PING_TO_PORT_NUM] = { .type = NLA_U8 },
	[SOFTIB_NL_PING_TIMEOUT_MS] = { .type = NLA_U32 },
	[SOFTIB_NL_PING_ATTEMPTS] = { .type = NLA_U32 },
	[SOFTIB_NL_PING_PKEY] = { .type = NLA_U16 },
	[SOFTIB_NL_PING_SL] = { .type = NLA_U8 },
	[SOFTIB_NL_PING_DLID] = { .type = NLA_U16 },
};

static const struct nla_policy ping_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_A_PORT_NUM] = { .type = NLA_U8 },
	[SOFTIB_NL_A_PING] = NLA_POLICY_NESTED(ping_request_nest_policy),
};

static const struct nla_policy remote_request_nest_policy[] = {
	[SOFTIB_NL_REMOTE_LISTEN_ADDRESS] = { .type = NLA_BINARY },
	[SOFTIB_NL_REMOTE_LISTEN_PORT] = { .type = NLA_U16 },
	[SOFTIB_NL_REMOTE_PEER_ADDRESS] = { .type = NLA_BINARY },
	[SOFTIB_NL_REMOTE_PEER_PORT] = { .type = NLA_U16 },
	[SOFTIB_NL_REMOTE_IFINDEX] = { .type = NLA_U32 },
};

static const struct nla_policy remote_set_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_A_PORT_NUM] = { .type = NLA_U8 },
	[SOFTIB_NL_A_REMOTE] = NLA_POLICY_NESTED(remote_request_nest_policy),
};

static const struct nla_policy incident_list_policy[SOFTIB_NL_A_MAX + 1] = {
};

static const struct nla_policy incident_totals_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
};

static const struct nla_policy routes_request_nest_policy[] = {
	[SOFTIB_NL_ROUTES_NEXT] = { .type = NLA_U32 },
	[SOFTIB_NL_ROUTES_ALONE] = { .type = NLA_FLAG },
};

static const struct nla_policy routes_get_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_A_PORT_NUM] = { .type = NLA_U8 },
	[SOFTIB_NL_A_ROUTES] = NLA_POLICY_NESTED(routes_request_nest_policy),
};

static const struct nla_policy ping_explain_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_A_PORT_NUM] = { .type = NLA_U8 },
	[SOFTIB_NL_A_PING] = NLA_POLICY_NESTED(ping_request_nest_policy),
};

static const struct nla_policy edit_nest_policy[] = {
	[SOFTIB_NL_EDIT_OP] = { .type = NLA_U8 },
	[SOFTIB_NL_EDIT_NODE] = NLA_POLICY_NESTED(node_request_nest_policy),
	[SOFTIB_NL_EDIT_PORT_NUM] = { .type = NLA_U8 },
	[SOFTIB_NL_EDIT_PORT_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_EDIT_LID] = { .type = NLA_U16 },
	[SOFTIB_NL_EDIT_LMC] = { .type = NLA_U8 },
	[SOFTIB_NL_EDIT_PEER_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_EDIT_PEER_NUM] = { .type = NLA_U8 },
	[SOFTIB_NL_EDIT_WIDTH] = { .type = NLA_U8 },
	[SOFTIB_NL_EDIT_SPEED] = { .type = NLA_U8 },
};

static const struct nla_policy update_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_EDIT] = NLA_POLICY_NESTED(edit_nest_policy),
	[SOFTIB_NL_A_MORE] = { .type = NLA_FLAG },
	[SOFTIB_NL_A_DRY_RUN] = { .type = NLA_FLAG },
	[SOFTIB_NL_A_GENERATION] = { .type = NLA_U32 },
};

static const struct nla_policy tables_get_policy[SOFTIB_NL_A_MAX + 1] = {
};

static const struct nla_policy function_request_nest_policy[] = {
	[SOFTIB_NL_FUNCTION_MOST_GENERATION] = { .type = NLA_U8 },
	[SOFTIB_NL_FUNCTION_MOST_WIDTH] = { .type = NLA_U8 },
	[SOFTIB_NL_FUNCTION_FALLEN] = { .type = NLA_FLAG },
};

static const struct nla_policy function_set_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_A_FUNCTION] = NLA_POLICY_NESTED(function_request_nest_policy),
};

static const struct nla_policy host_fault_nest_policy[] = {
	[SOFTIB_NL_HOST_FAULT_REGISTRATION] = { .type = NLA_U32 },
	[SOFTIB_NL_HOST_FAULT_QP_CREATION] = { .type = NLA_U32 },
	[SOFTIB_NL_HOST_FAULT_QPN] = { .type = NLA_U32 },
};

static const struct nla_policy host_fault_set_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_A_HOST_FAULT] = NLA_POLICY_NESTED(host_fault_nest_policy),
};

static const struct nla_policy host_fault_get_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_NODE_GUID] = { .type = NLA_U64 },
};

static const struct nla_policy flow_request_nest_policy[] = {
	[SOFTIB_NL_FLOW_FROM_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_FLOW_FROM_PORT_NUM] = { .type = NLA_U8 },
	[SOFTIB_NL_FLOW_TO_GUID] = { .type = NLA_U64 },
	[SOFTIB_NL_FLOW_TO_PORT_NUM] = { .type = NLA_U8 },
	[SOFTIB_NL_FLOW_SL] = { .type = NLA_U8 },
	[SOFTIB_NL_FLOW_FOLLOWS] = { .type = NLA_U32 },
	[SOFTIB_NL_FLOW_AHEAD_BYTES] = { .type = NLA_U32 },
};

static const struct nla_policy traffic_request_nest_policy[] = {
	[SOFTIB_NL_TRAFFIC_DURATION_NS] = { .type = NLA_U64 },
	[SOFTIB_NL_TRAFFIC_SEED] = { .type = NLA_U64 },
	[SOFTIB_NL_TRAFFIC_MOST_MBPS] = { .type = NLA_U32 },
	[SOFTIB_NL_TRAFFIC_PAYLOAD_BYTES] = { .type = NLA_U16 },
};

static const struct nla_policy traffic_start_policy[SOFTIB_NL_A_MAX + 1] = {
	[SOFTIB_NL_A_FLOW] = NLA_POLICY_NESTED(flow_request_nest_policy),
	[SOFTIB_NL_A_TRAFFIC] = NLA_POLICY_NESTED(traffic_request_nest_policy),
	[SOFTIB_NL_A_MORE] = { .type = NLA_FLAG },
};

static const struct nla_policy traffic_stop_policy[SOFTIB_NL_A_MAX + 1] = {
};

static const struct nla_policy traffic_get_policy[SOFTIB_NL_A_MAX + 1] = {
};

static const struct nla_policy flow_get_policy[SOFTIB_NL_A_MAX + 1] = {
};

static const struct genl_ops commands[] = {
	{
		.cmd = SOFTIB_NL_CMD_FABRIC_GET,
		.doit = serve_do,
		.policy = fabric_get_policy,
		.maxattr = SOFTIB_NL_A_MAX,
	},
	{
		.cmd = SOFTIB_NL_CMD_NODE_GET,
		.dumpit = serve_dump,
		.policy = node_get_policy,
		.maxattr = SOFTIB_NL_A_MAX,
	},
	{
		.cmd = SOFTIB_NL_CMD_PORT_GET,
		.dumpit = serve_dump,
		.policy = port_get_policy,
		.maxattr = SOFTIB_NL_A_MAX,
	},
	{
		.cmd = SOFTIB_NL_CMD_LOAD_BEGIN,
		.doit = serve_do,
		.policy = load_begin_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_LOAD_ADD,
		.doit = serve_do,
		.policy = load_add_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_LOAD_COMMIT,
		.doit = serve_do,
		.policy = load_commit_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_ATTACH,
		.doit = serve_do,
		.policy = attach_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_DETACH,
		.doit = serve_do,
		.policy = detach_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_LINK_SET,
		.doit = serve_do,
		.policy = link_set_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_FAULT_SET,
		.doit = serve_do,
		.policy = fault_set_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_COUNTER_GET,
		.doit = serve_do,
		.policy = counter_get_policy,
		.maxattr = SOFTIB_NL_A_MAX,
	},
	{
		.cmd = SOFTIB_NL_CMD_COUNTER_SET,
		.doit = serve_do,
		.policy = counter_set_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_CAPTURE_START,
		.doit = serve_do,
		.policy = capture_start_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_CAPTURE_STOP,
		.doit = serve_do,
		.policy = capture_stop_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_PING,
		.doit = serve_do,
		.policy = ping_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_REMOTE_SET,
		.doit = serve_do,
		.policy = remote_set_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_INCIDENT_LIST,
		.dumpit = serve_dump,
		.policy = incident_list_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_INCIDENT_TOTALS,
		.dumpit = serve_dump,
		.policy = incident_totals_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_ROUTES_GET,
		.doit = serve_do,
		.policy = routes_get_policy,
		.maxattr = SOFTIB_NL_A_MAX,
	},
	{
		.cmd = SOFTIB_NL_CMD_PING_EXPLAIN,
		.doit = serve_do,
		.policy = ping_explain_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_UPDATE,
		.doit = serve_do,
		.policy = update_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_TABLES_GET,
		.dumpit = serve_dump,
		.policy = tables_get_policy,
		.maxattr = SOFTIB_NL_A_MAX,
	},
	{
		.cmd = SOFTIB_NL_CMD_FUNCTION_SET,
		.doit = serve_do,
		.policy = function_set_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_HOST_FAULT_SET,
		.doit = serve_do,
		.policy = host_fault_set_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_HOST_FAULT_GET,
		.doit = serve_do,
		.policy = host_fault_get_policy,
		.maxattr = SOFTIB_NL_A_MAX,
	},
	{
		.cmd = SOFTIB_NL_CMD_TRAFFIC_START,
		.doit = serve_do,
		.policy = traffic_start_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_TRAFFIC_STOP,
		.doit = serve_do,
		.policy = traffic_stop_policy,
		.maxattr = SOFTIB_NL_A_MAX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = SOFTIB_NL_CMD_TRAFFIC_GET,
		.doit = serve_do,
		.policy = traffic_get_policy,
		.maxattr = SOFTIB_NL_A_MAX,
	},
	{
		.cmd = SOFTIB_NL_CMD_FLOW_GET,
		.dumpit = serve_dump,
		.policy = flow_get_policy,
		.maxattr = SOFTIB_NL_A_MAX,
	},
};

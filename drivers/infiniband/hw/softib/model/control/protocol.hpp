// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Generated from Documentation/netlink/specs/softib.yaml by tools/netlink/generate.py.
// clang-format off
#pragma once

#include "control/rules.hpp"

namespace softib::control {

constexpr Kind kind_of(softib_nl_attr type) {
  switch (type) {
    case SOFTIB_NL_A_GENERATION: return Kind::kU32;
    case SOFTIB_NL_A_NODE_COUNT: return Kind::kU32;
    case SOFTIB_NL_A_DEFAULTS: return Kind::kNest;
    case SOFTIB_NL_A_NODE: return Kind::kNest;
    case SOFTIB_NL_A_PORT: return Kind::kNest;
    case SOFTIB_NL_A_CABLE: return Kind::kNest;
    case SOFTIB_NL_A_ATTACH: return Kind::kU32;
    case SOFTIB_NL_A_NODE_GUID: return Kind::kU64;
    case SOFTIB_NL_A_PORT_NUM: return Kind::kU8;
    case SOFTIB_NL_A_DEVICE: return Kind::kString;
    case SOFTIB_NL_A_PLUGGED: return Kind::kU8;
    case SOFTIB_NL_A_FAULT: return Kind::kNest;
    case SOFTIB_NL_A_COUNTER: return Kind::kNest;
    case SOFTIB_NL_A_CAPTURE: return Kind::kNest;
    case SOFTIB_NL_A_PING: return Kind::kNest;
    case SOFTIB_NL_A_REMOTE: return Kind::kNest;
    case SOFTIB_NL_A_INCIDENT: return Kind::kNest;
    case SOFTIB_NL_A_ROUTES: return Kind::kNest;
    case SOFTIB_NL_A_EDIT: return Kind::kNest;
    case SOFTIB_NL_A_MORE: return Kind::kFlag;
    case SOFTIB_NL_A_DRY_RUN: return Kind::kFlag;
    case SOFTIB_NL_A_DRAIN: return Kind::kFlag;
    case SOFTIB_NL_A_SEARCH: return Kind::kNest;
    case SOFTIB_NL_A_EVENT: return Kind::kNest;
    case SOFTIB_NL_A_EVENT_COUNT: return Kind::kU64;
    case SOFTIB_NL_A_INCIDENT_COUNT: return Kind::kU64;
    case SOFTIB_NL_A_TABLE: return Kind::kNest;
    case SOFTIB_NL_A_FUNCTION: return Kind::kNest;
    case SOFTIB_NL_A_HOST_FAULT: return Kind::kNest;
    case SOFTIB_NL_A_CLOCK: return Kind::kNest;
    case SOFTIB_NL_A_TRAFFIC: return Kind::kNest;
    case SOFTIB_NL_A_FLOW: return Kind::kNest;
    case SOFTIB_NL_A_HOP: return Kind::kNest;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_defaults_attr type) {
  switch (type) {
    case SOFTIB_NL_DEFAULTS_MTU: return Kind::kU16;
    case SOFTIB_NL_DEFAULTS_DATA_VLS: return Kind::kU8;
    case SOFTIB_NL_DEFAULTS_LFT_SIZE: return Kind::kU32;
    case SOFTIB_NL_DEFAULTS_MFT_SIZE: return Kind::kU32;
    case SOFTIB_NL_DEFAULTS_SWITCH_PKEYS: return Kind::kU16;
    case SOFTIB_NL_DEFAULTS_WIDTH: return Kind::kU8;
    case SOFTIB_NL_DEFAULTS_SPEED: return Kind::kU8;
    case SOFTIB_NL_DEFAULTS_PCI: return Kind::kFlag;
    case SOFTIB_NL_DEFAULTS_PCI_IDS: return Kind::kFlag;
    case SOFTIB_NL_DEFAULTS_VFS: return Kind::kU8;
    case SOFTIB_NL_DEFAULTS_STRICT_SEED: return Kind::kU64;
    case SOFTIB_NL_DEFAULTS_TIMED: return Kind::kFlag;
    case SOFTIB_NL_DEFAULTS_SLOWDOWN: return Kind::kU32;
    case SOFTIB_NL_DEFAULTS_CREDITS: return Kind::kU32;
    case SOFTIB_NL_DEFAULTS_CABLE_NS: return Kind::kU32;
    case SOFTIB_NL_DEFAULTS_SWITCH_NS: return Kind::kU32;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_node_attr type) {
  switch (type) {
    case SOFTIB_NL_NODE_GUID: return Kind::kU64;
    case SOFTIB_NL_NODE_TYPE: return Kind::kU8;
    case SOFTIB_NL_NODE_PORT_COUNT: return Kind::kU8;
    case SOFTIB_NL_NODE_DESCRIPTION: return Kind::kBinary;
    case SOFTIB_NL_NODE_SYS_IMAGE_GUID: return Kind::kU64;
    case SOFTIB_NL_NODE_VENDOR_ID: return Kind::kU32;
    case SOFTIB_NL_NODE_DEVICE_ID: return Kind::kU16;
    case SOFTIB_NL_NODE_REVISION: return Kind::kU32;
    case SOFTIB_NL_NODE_ENHANCED_PORT0: return Kind::kFlag;
    case SOFTIB_NL_NODE_INDEX: return Kind::kU32;
    case SOFTIB_NL_NODE_DEVICE: return Kind::kString;
    case SOFTIB_NL_NODE_FUNCTION: return Kind::kNest;
    case SOFTIB_NL_NODE_ADAPTER_GUID: return Kind::kU64;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_port_attr type) {
  switch (type) {
    case SOFTIB_NL_PORT_NODE: return Kind::kU32;
    case SOFTIB_NL_PORT_NUM: return Kind::kU8;
    case SOFTIB_NL_PORT_GUID: return Kind::kU64;
    case SOFTIB_NL_PORT_LID: return Kind::kU16;
    case SOFTIB_NL_PORT_LMC: return Kind::kU8;
    case SOFTIB_NL_PORT_PEER_NODE: return Kind::kU32;
    case SOFTIB_NL_PORT_PEER_NUM: return Kind::kU8;
    case SOFTIB_NL_PORT_WIDTH: return Kind::kU8;
    case SOFTIB_NL_PORT_SPEED: return Kind::kU8;
    case SOFTIB_NL_PORT_STATE: return Kind::kU8;
    case SOFTIB_NL_PORT_PHYS_STATE: return Kind::kU8;
    case SOFTIB_NL_PORT_SM_LID: return Kind::kU16;
    case SOFTIB_NL_PORT_ACTIVE_WIDTH: return Kind::kU8;
    case SOFTIB_NL_PORT_ACTIVE_SPEED: return Kind::kU8;
    case SOFTIB_NL_PORT_PULLED: return Kind::kFlag;
    case SOFTIB_NL_PORT_FAULT: return Kind::kNest;
    case SOFTIB_NL_PORT_REMOTE: return Kind::kNest;
    case SOFTIB_NL_PORT_PEER_GUID: return Kind::kU64;
    case SOFTIB_NL_PORT_PULLED_BY: return Kind::kU8;
    case SOFTIB_NL_PORT_GROWING: return Kind::kFlag;
    case SOFTIB_NL_PORT_IS_SM: return Kind::kFlag;
    case SOFTIB_NL_PORT_WAIT_NS: return Kind::kU64;
    case SOFTIB_NL_PORT_CROWDED_NS: return Kind::kU64;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_fault_attr type) {
  switch (type) {
    case SOFTIB_NL_FAULT_LOSS: return Kind::kU32;
    case SOFTIB_NL_FAULT_CORRUPT: return Kind::kU32;
    case SOFTIB_NL_FAULT_DELAY_NS: return Kind::kU64;
    case SOFTIB_NL_FAULT_SEED: return Kind::kU64;
    case SOFTIB_NL_FAULT_FLAP_PERIOD_NS: return Kind::kU64;
    case SOFTIB_NL_FAULT_FLAP_DOWN_NS: return Kind::kU64;
    case SOFTIB_NL_FAULT_FLAP_RANDOM: return Kind::kFlag;
    case SOFTIB_NL_FAULT_WIDTH: return Kind::kU8;
    case SOFTIB_NL_FAULT_SPEED: return Kind::kU8;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_counter_attr type) {
  switch (type) {
    case SOFTIB_NL_COUNTER_NAME: return Kind::kString;
    case SOFTIB_NL_COUNTER_VALUE: return Kind::kU64;
    case SOFTIB_NL_COUNTER_OP: return Kind::kU8;
    case SOFTIB_NL_COUNTER_RATE: return Kind::kU64;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_capture_attr type) {
  switch (type) {
    case SOFTIB_NL_CAPTURE_BYTES: return Kind::kBinary;
    case SOFTIB_NL_CAPTURE_TIME_NS: return Kind::kU64;
    case SOFTIB_NL_CAPTURE_OUTBOUND: return Kind::kFlag;
    case SOFTIB_NL_CAPTURE_LOST: return Kind::kU64;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_ping_attr type) {
  switch (type) {
    case SOFTIB_NL_PING_TO_GUID: return Kind::kU64;
    case SOFTIB_NL_PING_TO_PORT_NUM: return Kind::kU8;
    case SOFTIB_NL_PING_TIMEOUT_MS: return Kind::kU32;
    case SOFTIB_NL_PING_ATTEMPTS: return Kind::kU32;
    case SOFTIB_NL_PING_ERRNO: return Kind::kU32;
    case SOFTIB_NL_PING_ERROR_TEXT: return Kind::kString;
    case SOFTIB_NL_PING_ROUND_TRIP_NS: return Kind::kU64;
    case SOFTIB_NL_PING_SLID: return Kind::kU16;
    case SOFTIB_NL_PING_DLID: return Kind::kU16;
    case SOFTIB_NL_PING_PKEY: return Kind::kU16;
    case SOFTIB_NL_PING_SL: return Kind::kU8;
    case SOFTIB_NL_PING_MTU: return Kind::kU16;
    case SOFTIB_NL_PING_RATE: return Kind::kU8;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_remote_attr type) {
  switch (type) {
    case SOFTIB_NL_REMOTE_LISTEN_ADDRESS: return Kind::kBinary;
    case SOFTIB_NL_REMOTE_LISTEN_PORT: return Kind::kU16;
    case SOFTIB_NL_REMOTE_PEER_ADDRESS: return Kind::kBinary;
    case SOFTIB_NL_REMOTE_PEER_PORT: return Kind::kU16;
    case SOFTIB_NL_REMOTE_IFINDEX: return Kind::kU32;
    case SOFTIB_NL_REMOTE_VERSION: return Kind::kU8;
    case SOFTIB_NL_REMOTE_PEER_VERSION: return Kind::kU8;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_incident_attr type) {
  switch (type) {
    case SOFTIB_NL_INCIDENT_NODE_GUID: return Kind::kU64;
    case SOFTIB_NL_INCIDENT_PORT_NUM: return Kind::kU8;
    case SOFTIB_NL_INCIDENT_REASON: return Kind::kString;
    case SOFTIB_NL_INCIDENT_COUNT: return Kind::kU64;
    case SOFTIB_NL_INCIDENT_TEXT: return Kind::kString;
    case SOFTIB_NL_INCIDENT_AGE_NS: return Kind::kU64;
    case SOFTIB_NL_INCIDENT_FAILED_QPN: return Kind::kU32;
    case SOFTIB_NL_INCIDENT_MISTAKEN_QPN: return Kind::kU32;
    case SOFTIB_NL_INCIDENT_PID: return Kind::kU32;
    case SOFTIB_NL_INCIDENT_PROCESS: return Kind::kString;
    case SOFTIB_NL_INCIDENT_WR_ID: return Kind::kU64;
    case SOFTIB_NL_INCIDENT_NEXT_GUID: return Kind::kU64;
    case SOFTIB_NL_INCIDENT_NEXT_PORT_NUM: return Kind::kU8;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_routes_attr type) {
  switch (type) {
    case SOFTIB_NL_ROUTES_NEXT: return Kind::kU32;
    case SOFTIB_NL_ROUTES_FAULT: return Kind::kString;
    case SOFTIB_NL_ROUTES_ABSENT: return Kind::kFlag;
    case SOFTIB_NL_ROUTES_ALONE: return Kind::kFlag;
    case SOFTIB_NL_ROUTES_NO_CABLE: return Kind::kFlag;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_edit_attr type) {
  switch (type) {
    case SOFTIB_NL_EDIT_OP: return Kind::kU8;
    case SOFTIB_NL_EDIT_NODE: return Kind::kNest;
    case SOFTIB_NL_EDIT_PORT_NUM: return Kind::kU8;
    case SOFTIB_NL_EDIT_PORT_GUID: return Kind::kU64;
    case SOFTIB_NL_EDIT_LID: return Kind::kU16;
    case SOFTIB_NL_EDIT_LMC: return Kind::kU8;
    case SOFTIB_NL_EDIT_PEER_GUID: return Kind::kU64;
    case SOFTIB_NL_EDIT_PEER_NUM: return Kind::kU8;
    case SOFTIB_NL_EDIT_WIDTH: return Kind::kU8;
    case SOFTIB_NL_EDIT_SPEED: return Kind::kU8;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_search_attr type) {
  switch (type) {
    case SOFTIB_NL_SEARCH_TEXT: return Kind::kString;
    case SOFTIB_NL_SEARCH_GUID: return Kind::kU64;
    case SOFTIB_NL_SEARCH_LID: return Kind::kU16;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_event_attr type) {
  switch (type) {
    case SOFTIB_NL_EVENT_SERIAL: return Kind::kU64;
    case SOFTIB_NL_EVENT_TIME_NS: return Kind::kU64;
    case SOFTIB_NL_EVENT_NAME: return Kind::kString;
    case SOFTIB_NL_EVENT_NODE_GUID: return Kind::kU64;
    case SOFTIB_NL_EVENT_DESCRIPTION: return Kind::kBinary;
    case SOFTIB_NL_EVENT_PORT_NUM: return Kind::kU8;
    case SOFTIB_NL_EVENT_VALUE: return Kind::kU64;
    case SOFTIB_NL_EVENT_TEXT: return Kind::kString;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_table_attr type) {
  switch (type) {
    case SOFTIB_NL_TABLE_NODE: return Kind::kU32;
    case SOFTIB_NL_TABLE_PORT_NUM: return Kind::kU8;
    case SOFTIB_NL_TABLE_DATA_LANES: return Kind::kU8;
    case SOFTIB_NL_TABLE_ENFORCEMENT: return Kind::kU8;
    case SOFTIB_NL_TABLE_PKEYS: return Kind::kBinary;
    case SOFTIB_NL_TABLE_VL_MAPS: return Kind::kBinary;
    case SOFTIB_NL_TABLE_LID: return Kind::kU16;
    case SOFTIB_NL_TABLE_PORTS: return Kind::kBinary;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_function_attr type) {
  switch (type) {
    case SOFTIB_NL_FUNCTION_ADDRESS: return Kind::kString;
    case SOFTIB_NL_FUNCTION_DEVICE: return Kind::kString;
    case SOFTIB_NL_FUNCTION_GENERATION: return Kind::kU8;
    case SOFTIB_NL_FUNCTION_WIDTH: return Kind::kU8;
    case SOFTIB_NL_FUNCTION_MOST_GENERATION: return Kind::kU8;
    case SOFTIB_NL_FUNCTION_MOST_WIDTH: return Kind::kU8;
    case SOFTIB_NL_FUNCTION_FALLEN: return Kind::kFlag;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_host_fault_attr type) {
  switch (type) {
    case SOFTIB_NL_HOST_FAULT_REGISTRATION: return Kind::kU32;
    case SOFTIB_NL_HOST_FAULT_QP_CREATION: return Kind::kU32;
    case SOFTIB_NL_HOST_FAULT_QPN: return Kind::kU32;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_clock_attr type) {
  switch (type) {
    case SOFTIB_NL_CLOCK_TIME_NS: return Kind::kU64;
    case SOFTIB_NL_CLOCK_WINDOW_NS: return Kind::kU64;
    case SOFTIB_NL_CLOCK_WAITED_NS: return Kind::kU64;
    case SOFTIB_NL_CLOCK_PACKET_HOPS: return Kind::kU64;
    case SOFTIB_NL_CLOCK_SLOWDOWN: return Kind::kU32;
    case SOFTIB_NL_CLOCK_BEHIND: return Kind::kFlag;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_traffic_attr type) {
  switch (type) {
    case SOFTIB_NL_TRAFFIC_DURATION_NS: return Kind::kU64;
    case SOFTIB_NL_TRAFFIC_SEED: return Kind::kU64;
    case SOFTIB_NL_TRAFFIC_MOST_MBPS: return Kind::kU32;
    case SOFTIB_NL_TRAFFIC_PAYLOAD_BYTES: return Kind::kU16;
    case SOFTIB_NL_TRAFFIC_ELAPSED_NS: return Kind::kU64;
    case SOFTIB_NL_TRAFFIC_MEASURED_NS: return Kind::kU64;
    case SOFTIB_NL_TRAFFIC_ENDED: return Kind::kFlag;
    case SOFTIB_NL_TRAFFIC_LOST_HOST: return Kind::kFlag;
    case SOFTIB_NL_TRAFFIC_DEADLOCK_NS: return Kind::kU64;
    case SOFTIB_NL_TRAFFIC_RING_LENGTH: return Kind::kU32;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_flow_attr type) {
  switch (type) {
    case SOFTIB_NL_FLOW_FROM_GUID: return Kind::kU64;
    case SOFTIB_NL_FLOW_FROM_PORT_NUM: return Kind::kU8;
    case SOFTIB_NL_FLOW_TO_GUID: return Kind::kU64;
    case SOFTIB_NL_FLOW_TO_PORT_NUM: return Kind::kU8;
    case SOFTIB_NL_FLOW_SL: return Kind::kU8;
    case SOFTIB_NL_FLOW_FOLLOWS: return Kind::kU32;
    case SOFTIB_NL_FLOW_AHEAD_BYTES: return Kind::kU32;
    case SOFTIB_NL_FLOW_BYTES: return Kind::kU64;
    case SOFTIB_NL_FLOW_LATENCY_NS: return Kind::kU64;
    case SOFTIB_NL_FLOW_LONGEST_NS: return Kind::kU64;
    case SOFTIB_NL_FLOW_LOST: return Kind::kU64;
    case SOFTIB_NL_FLOW_NOTIFICATIONS: return Kind::kU64;
    default: return Kind::kFlag;
  }
}

constexpr Kind kind_of(softib_nl_hop_attr type) {
  switch (type) {
    case SOFTIB_NL_HOP_NODE_GUID: return Kind::kU64;
    case SOFTIB_NL_HOP_PORT_NUM: return Kind::kU8;
    case SOFTIB_NL_HOP_VL: return Kind::kU8;
    default: return Kind::kFlag;
  }
}

inline constexpr Rule kFabricGetRules[] = {
    {},
};

inline constexpr Rule kSearchNestRules[] = {
    {SOFTIB_NL_SEARCH_TEXT, Kind::kString, 0, nullptr},
    {SOFTIB_NL_SEARCH_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_SEARCH_LID, Kind::kU16, 0, nullptr},
    {},
};

inline constexpr Rule kNodeGetRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_A_SEARCH, Kind::kNest, 0, kSearchNestRules},
    {},
};

inline constexpr Rule kPortGetRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {},
};

inline constexpr Rule kDefaultsNestRules[] = {
    {SOFTIB_NL_DEFAULTS_MTU, Kind::kU16, 0, nullptr},
    {SOFTIB_NL_DEFAULTS_DATA_VLS, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_DEFAULTS_LFT_SIZE, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_DEFAULTS_MFT_SIZE, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_DEFAULTS_SWITCH_PKEYS, Kind::kU16, 0, nullptr},
    {SOFTIB_NL_DEFAULTS_WIDTH, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_DEFAULTS_SPEED, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_DEFAULTS_PCI, Kind::kFlag, 0, nullptr},
    {SOFTIB_NL_DEFAULTS_PCI_IDS, Kind::kFlag, 0, nullptr},
    {SOFTIB_NL_DEFAULTS_VFS, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_DEFAULTS_STRICT_SEED, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_DEFAULTS_TIMED, Kind::kFlag, 0, nullptr},
    {SOFTIB_NL_DEFAULTS_SLOWDOWN, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_DEFAULTS_CREDITS, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_DEFAULTS_CABLE_NS, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_DEFAULTS_SWITCH_NS, Kind::kU32, 0, nullptr},
    {},
};

inline constexpr Rule kLoadBeginRules[] = {
    {SOFTIB_NL_A_DEFAULTS, Kind::kNest, 0, kDefaultsNestRules},
    {},
};

inline constexpr Rule kNodeRequestNestRules[] = {
    {SOFTIB_NL_NODE_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_NODE_TYPE, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_NODE_PORT_COUNT, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_NODE_DESCRIPTION, Kind::kBinary, 64, nullptr},
    {SOFTIB_NL_NODE_SYS_IMAGE_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_NODE_VENDOR_ID, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_NODE_DEVICE_ID, Kind::kU16, 0, nullptr},
    {SOFTIB_NL_NODE_REVISION, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_NODE_ENHANCED_PORT0, Kind::kFlag, 0, nullptr},
    {},
};

inline constexpr Rule kPortRequestNestRules[] = {
    {SOFTIB_NL_PORT_NODE, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_PORT_NUM, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_PORT_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_PORT_LID, Kind::kU16, 0, nullptr},
    {SOFTIB_NL_PORT_LMC, Kind::kU8, 0, nullptr},
    {},
};

inline constexpr Rule kCableRequestNestRules[] = {
    {SOFTIB_NL_PORT_NODE, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_PORT_NUM, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_PORT_PEER_NODE, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_PORT_PEER_NUM, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_PORT_WIDTH, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_PORT_SPEED, Kind::kU8, 0, nullptr},
    {},
};

inline constexpr Rule kLoadAddRules[] = {
    {SOFTIB_NL_A_NODE, Kind::kNest, 0, kNodeRequestNestRules},
    {SOFTIB_NL_A_PORT, Kind::kNest, 0, kPortRequestNestRules},
    {SOFTIB_NL_A_CABLE, Kind::kNest, 0, kCableRequestNestRules},
    {},
};

inline constexpr Rule kLoadCommitRules[] = {
    {SOFTIB_NL_A_ATTACH, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_A_DEVICE, Kind::kString, 0, nullptr},
    {},
};

inline constexpr Rule kAttachRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_A_DEVICE, Kind::kString, 0, nullptr},
    {},
};

inline constexpr Rule kDetachRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {},
};

inline constexpr Rule kLinkSetRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_A_PORT_NUM, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_A_PLUGGED, Kind::kU8, 1, nullptr},
    {SOFTIB_NL_A_DRAIN, Kind::kFlag, 0, nullptr},
    {},
};

inline constexpr Rule kFaultNestRules[] = {
    {SOFTIB_NL_FAULT_LOSS, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_FAULT_CORRUPT, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_FAULT_DELAY_NS, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_FAULT_SEED, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_FAULT_FLAP_PERIOD_NS, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_FAULT_FLAP_DOWN_NS, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_FAULT_FLAP_RANDOM, Kind::kFlag, 0, nullptr},
    {SOFTIB_NL_FAULT_WIDTH, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_FAULT_SPEED, Kind::kU8, 0, nullptr},
    {},
};

inline constexpr Rule kFaultSetRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_A_PORT_NUM, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_A_FAULT, Kind::kNest, 0, kFaultNestRules},
    {},
};

inline constexpr Rule kCounterGetRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_A_PORT_NUM, Kind::kU8, 0, nullptr},
    {},
};

inline constexpr Rule kCounterRequestNestRules[] = {
    {SOFTIB_NL_COUNTER_NAME, Kind::kString, 63, nullptr},
    {SOFTIB_NL_COUNTER_VALUE, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_COUNTER_OP, Kind::kU8, 0, nullptr},
    {},
};

inline constexpr Rule kCounterSetRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_A_PORT_NUM, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_A_COUNTER, Kind::kNest, 0, kCounterRequestNestRules},
    {},
};

inline constexpr Rule kCaptureStartRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_A_PORT_NUM, Kind::kU8, 0, nullptr},
    {},
};

inline constexpr Rule kCaptureStopRules[] = {
    {},
};

inline constexpr Rule kPingRequestNestRules[] = {
    {SOFTIB_NL_PING_TO_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_PING_TO_PORT_NUM, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_PING_TIMEOUT_MS, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_PING_ATTEMPTS, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_PING_PKEY, Kind::kU16, 0, nullptr},
    {SOFTIB_NL_PING_SL, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_PING_DLID, Kind::kU16, 0, nullptr},
    {},
};

inline constexpr Rule kPingRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_A_PORT_NUM, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_A_PING, Kind::kNest, 0, kPingRequestNestRules},
    {},
};

inline constexpr Rule kRemoteRequestNestRules[] = {
    {SOFTIB_NL_REMOTE_LISTEN_ADDRESS, Kind::kBinary, 0, nullptr},
    {SOFTIB_NL_REMOTE_LISTEN_PORT, Kind::kU16, 0, nullptr},
    {SOFTIB_NL_REMOTE_PEER_ADDRESS, Kind::kBinary, 0, nullptr},
    {SOFTIB_NL_REMOTE_PEER_PORT, Kind::kU16, 0, nullptr},
    {SOFTIB_NL_REMOTE_IFINDEX, Kind::kU32, 0, nullptr},
    {},
};

inline constexpr Rule kRemoteSetRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_A_PORT_NUM, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_A_REMOTE, Kind::kNest, 0, kRemoteRequestNestRules},
    {},
};

inline constexpr Rule kIncidentListRules[] = {
    {},
};

inline constexpr Rule kIncidentTotalsRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {},
};

inline constexpr Rule kRoutesRequestNestRules[] = {
    {SOFTIB_NL_ROUTES_NEXT, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_ROUTES_ALONE, Kind::kFlag, 0, nullptr},
    {},
};

inline constexpr Rule kRoutesGetRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_A_PORT_NUM, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_A_ROUTES, Kind::kNest, 0, kRoutesRequestNestRules},
    {},
};

inline constexpr Rule kPingExplainRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_A_PORT_NUM, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_A_PING, Kind::kNest, 0, kPingRequestNestRules},
    {},
};

inline constexpr Rule kEditNestRules[] = {
    {SOFTIB_NL_EDIT_OP, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_EDIT_NODE, Kind::kNest, 0, kNodeRequestNestRules},
    {SOFTIB_NL_EDIT_PORT_NUM, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_EDIT_PORT_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_EDIT_LID, Kind::kU16, 0, nullptr},
    {SOFTIB_NL_EDIT_LMC, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_EDIT_PEER_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_EDIT_PEER_NUM, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_EDIT_WIDTH, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_EDIT_SPEED, Kind::kU8, 0, nullptr},
    {},
};

inline constexpr Rule kUpdateRules[] = {
    {SOFTIB_NL_A_EDIT, Kind::kNest, 0, kEditNestRules},
    {SOFTIB_NL_A_MORE, Kind::kFlag, 0, nullptr},
    {SOFTIB_NL_A_DRY_RUN, Kind::kFlag, 0, nullptr},
    {SOFTIB_NL_A_GENERATION, Kind::kU32, 0, nullptr},
    {},
};

inline constexpr Rule kTablesGetRules[] = {
    {},
};

inline constexpr Rule kFunctionRequestNestRules[] = {
    {SOFTIB_NL_FUNCTION_MOST_GENERATION, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_FUNCTION_MOST_WIDTH, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_FUNCTION_FALLEN, Kind::kFlag, 0, nullptr},
    {},
};

inline constexpr Rule kFunctionSetRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_A_FUNCTION, Kind::kNest, 0, kFunctionRequestNestRules},
    {},
};

inline constexpr Rule kHostFaultNestRules[] = {
    {SOFTIB_NL_HOST_FAULT_REGISTRATION, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_HOST_FAULT_QP_CREATION, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_HOST_FAULT_QPN, Kind::kU32, 0, nullptr},
    {},
};

inline constexpr Rule kHostFaultSetRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_A_HOST_FAULT, Kind::kNest, 0, kHostFaultNestRules},
    {},
};

inline constexpr Rule kHostFaultGetRules[] = {
    {SOFTIB_NL_A_NODE_GUID, Kind::kU64, 0, nullptr},
    {},
};

inline constexpr Rule kFlowRequestNestRules[] = {
    {SOFTIB_NL_FLOW_FROM_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_FLOW_FROM_PORT_NUM, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_FLOW_TO_GUID, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_FLOW_TO_PORT_NUM, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_FLOW_SL, Kind::kU8, 0, nullptr},
    {SOFTIB_NL_FLOW_FOLLOWS, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_FLOW_AHEAD_BYTES, Kind::kU32, 0, nullptr},
    {},
};

inline constexpr Rule kTrafficRequestNestRules[] = {
    {SOFTIB_NL_TRAFFIC_DURATION_NS, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_TRAFFIC_SEED, Kind::kU64, 0, nullptr},
    {SOFTIB_NL_TRAFFIC_MOST_MBPS, Kind::kU32, 0, nullptr},
    {SOFTIB_NL_TRAFFIC_PAYLOAD_BYTES, Kind::kU16, 0, nullptr},
    {},
};

inline constexpr Rule kTrafficStartRules[] = {
    {SOFTIB_NL_A_FLOW, Kind::kNest, 0, kFlowRequestNestRules},
    {SOFTIB_NL_A_TRAFFIC, Kind::kNest, 0, kTrafficRequestNestRules},
    {SOFTIB_NL_A_MORE, Kind::kFlag, 0, nullptr},
    {},
};

inline constexpr Rule kTrafficStopRules[] = {
    {},
};

inline constexpr Rule kTrafficGetRules[] = {
    {},
};

inline constexpr Rule kFlowGetRules[] = {
    {},
};

bool serve_fabric_get(Call& call);
bool serve_node_get(Call& call);
bool serve_port_get(Call& call);
bool serve_load_begin(Call& call);
bool serve_load_add(Call& call);
bool serve_load_commit(Call& call);
bool serve_attach(Call& call);
bool serve_detach(Call& call);
bool serve_link_set(Call& call);
bool serve_fault_set(Call& call);
bool serve_counter_get(Call& call);
bool serve_counter_set(Call& call);
bool serve_capture_start(Call& call);
bool serve_capture_stop(Call& call);
bool serve_ping(Call& call);
bool serve_remote_set(Call& call);
bool serve_incident_list(Call& call);
bool serve_incident_totals(Call& call);
bool serve_routes_get(Call& call);
bool serve_ping_explain(Call& call);
bool serve_update(Call& call);
bool serve_tables_get(Call& call);
bool serve_function_set(Call& call);
bool serve_host_fault_set(Call& call);
bool serve_host_fault_get(Call& call);
bool serve_traffic_start(Call& call);
bool serve_traffic_stop(Call& call);
bool serve_traffic_get(Call& call);
bool serve_flow_get(Call& call);

inline constexpr Command kCommands[] = {
    {SOFTIB_NL_CMD_FABRIC_GET, false, false, kFabricGetRules, serve_fabric_get},
    {SOFTIB_NL_CMD_NODE_GET, true, false, kNodeGetRules, serve_node_get},
    {SOFTIB_NL_CMD_PORT_GET, true, false, kPortGetRules, serve_port_get},
    {SOFTIB_NL_CMD_LOAD_BEGIN, false, true, kLoadBeginRules, serve_load_begin},
    {SOFTIB_NL_CMD_LOAD_ADD, false, true, kLoadAddRules, serve_load_add},
    {SOFTIB_NL_CMD_LOAD_COMMIT, false, true, kLoadCommitRules, serve_load_commit},
    {SOFTIB_NL_CMD_ATTACH, false, true, kAttachRules, serve_attach},
    {SOFTIB_NL_CMD_DETACH, false, true, kDetachRules, serve_detach},
    {SOFTIB_NL_CMD_LINK_SET, false, true, kLinkSetRules, serve_link_set},
    {SOFTIB_NL_CMD_FAULT_SET, false, true, kFaultSetRules, serve_fault_set},
    {SOFTIB_NL_CMD_COUNTER_GET, false, false, kCounterGetRules, serve_counter_get},
    {SOFTIB_NL_CMD_COUNTER_SET, false, true, kCounterSetRules, serve_counter_set},
    {SOFTIB_NL_CMD_CAPTURE_START, false, true, kCaptureStartRules, serve_capture_start},
    {SOFTIB_NL_CMD_CAPTURE_STOP, false, true, kCaptureStopRules, serve_capture_stop},
    {SOFTIB_NL_CMD_PING, false, true, kPingRules, serve_ping},
    {SOFTIB_NL_CMD_REMOTE_SET, false, true, kRemoteSetRules, serve_remote_set},
    {SOFTIB_NL_CMD_INCIDENT_LIST, true, true, kIncidentListRules, serve_incident_list},
    {SOFTIB_NL_CMD_INCIDENT_TOTALS, true, true, kIncidentTotalsRules, serve_incident_totals},
    {SOFTIB_NL_CMD_ROUTES_GET, false, false, kRoutesGetRules, serve_routes_get},
    {SOFTIB_NL_CMD_PING_EXPLAIN, false, true, kPingExplainRules, serve_ping_explain},
    {SOFTIB_NL_CMD_UPDATE, false, true, kUpdateRules, serve_update},
    {SOFTIB_NL_CMD_TABLES_GET, true, false, kTablesGetRules, serve_tables_get},
    {SOFTIB_NL_CMD_FUNCTION_SET, false, true, kFunctionSetRules, serve_function_set},
    {SOFTIB_NL_CMD_HOST_FAULT_SET, false, true, kHostFaultSetRules, serve_host_fault_set},
    {SOFTIB_NL_CMD_HOST_FAULT_GET, false, false, kHostFaultGetRules, serve_host_fault_get},
    {SOFTIB_NL_CMD_TRAFFIC_START, false, true, kTrafficStartRules, serve_traffic_start},
    {SOFTIB_NL_CMD_TRAFFIC_STOP, false, true, kTrafficStopRules, serve_traffic_stop},
    {SOFTIB_NL_CMD_TRAFFIC_GET, false, false, kTrafficGetRules, serve_traffic_get},
    {SOFTIB_NL_CMD_FLOW_GET, true, false, kFlowGetRules, serve_flow_get},
};

}  // namespace softib::control

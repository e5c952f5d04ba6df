/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The part of fabric.h that only a timed fabric has: its clock, and synthetic
 * traffic. The rules at the top of fabric.h hold here too. Times are virtual,
 * unless a comment says otherwise.
 */
#ifndef SOFTIB_TIMING_H
#define SOFTIB_TIMING_H

#include <softib/fabric.h>

#ifdef __cplusplus
extern "C" {
#endif

struct softib_traffic;

enum {
	SOFTIB_MAX_FLOWS = 1 << 18,	/* of one traffic */
	SOFTIB_MAX_TRAFFICS = 16,
	SOFTIB_MAX_RING_HOPS = 128,	/* that a traffic keeps of a deadlock */
};

#define SOFTIB_MAX_TRAFFIC_NS 3600000000000ULL

/**
 * struct softib_clock - how a timed fabric's time goes
 * @time_ns: since it was made
 * @window_ns: over which the ports' waits are told: from the start of the latest
 *	traffic that ran alone at first, to when a packet last moved
 * @waited_ns: of the wall clock, for which time has stood still for the host
 * @packet_hops: cables that packets of data have crossed
 * @paced: it follows the wall clock; otherwise it jumps from event to event
 * @behind: it has waited within the last second
 */
struct softib_clock {
	uint64_t time_ns;
	uint64_t window_ns;
	uint64_t waited_ns;
	uint64_t packet_hops;
	bool paced;
	bool behind;
};

/* Both give false unless it is timed. The second suits any context, even a tap. */
bool softib_fabric_query_clock(struct softib_fabric *fabric, struct softib_clock *clock);
bool softib_fabric_time_ns(struct softib_fabric *fabric, uint64_t *time_ns);

/**
 * struct softib_flow - packets from one CA to another
 * @from: port 0 stands for the first that is Active
 * @to: likewise
 * @follows: the index of a flow, which no other follows
 * @ahead_bytes: it sends at most so much more than that flow has got through;
 *	or 0 to follow none
 * @sl: the service level
 */
struct softib_flow {
	struct softib_port_id from;
	struct softib_port_id to;
	uint32_t follows;
	uint32_t ahead_bytes;
	uint8_t sl;
};

/**
 * struct softib_traffic_params - what flows have in common
 * @duration_ns: from 1000 to SOFTIB_MAX_TRAFFIC_NS
 * @seed: for when each starts, and which packets are marked
 * @most_mbps: of each one's payload, or 0 for no limit
 * @payload_bytes: of each packet, or 0 for the MTU
 */
struct softib_traffic_params {
	uint64_t duration_ns;
	uint64_t seed;
	uint32_t most_mbps;
	uint16_t payload_bytes;
};

/* Gives 0, -EOPNOTSUPP unless it is timed, -ENOENT, -EINVAL, -EBUSY or -ENOMEM. */
int softib_fabric_start_traffic(struct softib_fabric *fabric,
				const struct softib_traffic_params *params,
				const struct softib_flow *flows, uint32_t count,
				struct softib_traffic **traffic, struct softib_error *error);

/*
 * The calls on a traffic take their turn like those on its fabric, which it may
 * outlive. Its end takes out of the fabric what is still on its way.
 */
void softib_traffic_stop(struct softib_traffic *traffic);
void softib_traffic_destroy(struct softib_traffic *traffic);

/**
 * struct softib_traffic_state - how far a traffic has come
 * @elapsed_ns: since its start
 * @measured_ns: the part of that which came after a tenth of its duration, or
 *	all of it until then
 * @deadlock_ns: from its start to the first deadlock in the fabric
 * @ring_length: the cables of that deadlock, or 0 if there was none
 * @ended: by its time, by a stop, or for the next reason
 * @lost_host: one of its CAs was removed
 */
struct softib_traffic_state {
	uint64_t elapsed_ns;
	uint64_t measured_ns;
	uint64_t deadlock_ns;
	uint32_t ring_length;
	bool ended;
	bool lost_host;
};

void softib_traffic_query(struct softib_traffic *traffic, struct softib_traffic_state *state);

/**
 * struct softib_flow_result - what has become of a flow
 * @bytes: of payload, that arrived in the measured time
 * @latency_ns: their packets' mean, from the first bit out to the last bit in
 * @longest_ns: and their most
 * @lost: packets, in all its time
 * @notifications: CNPs that came back, likewise
 */
struct softib_flow_result {
	uint64_t bytes;
	uint64_t latency_ns;
	uint64_t longest_ns;
	uint64_t lost;
	uint64_t notifications;
};

/* A port's lane that waits for the credits of the next hop's. */
struct softib_ring_hop {
	uint64_t node_guid;
	uint8_t port;
	uint8_t vl;
};

/* Both give false past the last. */
bool softib_traffic_query_flow(struct softib_traffic *traffic, uint32_t index,
			       struct softib_flow_result *result);
bool softib_traffic_query_ring(struct softib_traffic *traffic, uint32_t index,
			       struct softib_ring_hop *hop);

#ifdef __cplusplus
}
#endif

#endif /* SOFTIB_TIMING_H */

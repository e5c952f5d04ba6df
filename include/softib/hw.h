/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The adapter's firmware interface: commands, doorbells and events.
 *
 * Unless its comment says otherwise, a call may sleep, keeps no pointer that it
 * is given, returns 0 or a negative errno, and changes nothing when it fails.
 * The model checks every value. The caller destroys an object only after those
 * that refer to it, and after all other calls on it have returned. Ports count
 * from 1. Enum values and encodings are those of Linux's verbs.
 */
#ifndef SOFTIB_HW_H
#define SOFTIB_HW_H

#include <softib/process.h>
#include <softib/ring.h>

#ifdef __cplusplus
extern "C" {
#endif

struct softib_ca;	/* an attached CA: see fabric.h */
struct softib_hw;
struct softib_hw_cq;
struct softib_hw_qp;
struct softib_hw_srq;

/* Limits of one adapter. The model enforces those on numbers of objects. */
enum {
	SOFTIB_MAX_PD = 1 << 17,
	SOFTIB_MAX_QP = 1 << 17,	/* besides QP0 and QP1 */
	SOFTIB_MAX_CQ = 1 << 17,
	SOFTIB_MAX_SRQ = 1 << 16,
	SOFTIB_MAX_MR = 1 << 17,
	SOFTIB_MAX_MW = 1 << 16,
	SOFTIB_MAX_AH = 1 << 17,	/* of user space */
	SOFTIB_MAX_WR = (1 << 15) - 1,
	SOFTIB_MAX_CQE = (1 << 20) - 1,
	SOFTIB_MAX_SGE = 32,
	SOFTIB_STRICT_MAX_SGE = 30,	/* as on ConnectX; the provider enforces it */
	SOFTIB_MAX_INLINE = 512,
	SOFTIB_MAX_RD_ATOMIC = 16,
	SOFTIB_MAX_FAST_REG_PAGES = 512,
	SOFTIB_MAX_MCAST_GROUPS = 1024,
	SOFTIB_MAX_MCAST_QPS = 64,	/* in one group */
	SOFTIB_PKEY_TABLE_SIZE = 128,
	SOFTIB_GID_TABLE_SIZE = 32,
	/* Shorter ACK timeouts are raised to this: 4.096 us * 2^n. */
	SOFTIB_MIN_ACK_TIMEOUT = 12,
	SOFTIB_MAD_SIZE = 256,
	SOFTIB_NODE_DESC_SIZE = 64,
};

#define SOFTIB_MAX_MESSAGE_BYTES 0x80000000U

/* Events */

enum softib_hw_event {
	SOFTIB_EVENT_CQ_ERR = 0,
	SOFTIB_EVENT_QP_FATAL = 1,
	SOFTIB_EVENT_QP_REQ_ERR = 2,
	SOFTIB_EVENT_QP_ACCESS_ERR = 3,
	SOFTIB_EVENT_COMM_EST = 4,
	SOFTIB_EVENT_SQ_DRAINED = 5,
	SOFTIB_EVENT_PATH_MIG = 6,
	SOFTIB_EVENT_PATH_MIG_ERR = 7,
	SOFTIB_EVENT_PORT_ACTIVE = 9,
	SOFTIB_EVENT_PORT_ERR = 10,
	SOFTIB_EVENT_SRQ_LIMIT_REACHED = 15,
	SOFTIB_EVENT_QP_LAST_WQE_REACHED = 16,
};

/**
 * struct softib_hw_ops - the adapter's interrupts
 * @completion: an armed CQ got its completion; may run on two CPUs at once
 * @cq_event: an asynchronous event on a CQ
 * @qp_event: one on a QP
 * @srq_event: one on an SRQ
 * @port_event: a port entered or left the Active state
 *
 * Each gets the context given when its object was made. They are called in
 * process context with no queue lock held, and must not sleep. Destroying a QP
 * waits for all calls that the QP caused.
 */
struct softib_hw_ops {
	void (*completion)(void *context);
	void (*cq_event)(void *context, enum softib_hw_event event);
	void (*qp_event)(void *context, enum softib_hw_event event);
	void (*srq_event)(void *context, enum softib_hw_event event);
	void (*port_event)(void *context, uint8_t port,
			   enum softib_hw_event event);
};

/* The adapter */

/**
 * softib_hw_open() - power an adapter on, which bounces its links
 * @ca: the node that it is; stays attached until softib_hw_close() returns
 * @ops: kept until then
 * @context: for @ops->port_event
 * @hw: returns the adapter
 *
 * Return: 0 or -ENOMEM.
 */
int softib_hw_open(struct softib_ca *ca, const struct softib_hw_ops *ops,
		   void *context, struct softib_hw **hw);

/* Powers off an adapter that has no objects left. No event follows. */
void softib_hw_close(struct softib_hw *hw);

/* Whether it forgives nothing that hardware may punish. That never changes. */
bool softib_hw_is_strict(struct softib_hw *hw);

/* Numbers are in the host's byte order. The description may lack a NUL. */
struct softib_hw_node_attr {
	uint64_t node_guid;
	uint64_t sys_image_guid;
	uint32_t revision;
	uint8_t num_ports;
	char description[SOFTIB_NODE_DESC_SIZE];
};

void softib_hw_query_node(struct softib_hw *hw,
			  struct softib_hw_node_attr *attr);

/* These tell the subnet manager of a change, by traps 144 and 145. */
void softib_hw_set_description(struct softib_hw *hw,
			       const char description[SOFTIB_NODE_DESC_SIZE]);
void softib_hw_set_sys_image_guid(struct softib_hw *hw, uint64_t guid);

/* PortInfo's fields. The speed is an enum ib_port_speed, so it knows FDR10. */
struct softib_hw_port_attr {
	uint64_t gid_prefix;
	uint32_t capability_mask;
	uint16_t capability_mask2;
	uint16_t lid;
	uint16_t sm_lid;
	uint16_t pkey_violations;
	uint16_t qkey_violations;
	uint16_t active_speed;
	uint8_t active_width;
	uint8_t state;
	uint8_t phys_state;
	uint8_t max_mtu;
	uint8_t active_mtu;
	uint8_t lmc;
	uint8_t sm_sl;
	uint8_t vl_cap;
	uint8_t subnet_timeout;
	uint8_t init_type_reply;
};

int softib_hw_query_port(struct softib_hw *hw, uint8_t port,
			 struct softib_hw_port_attr *attr);

/* These two never sleep. An unassigned GUID is 0. */
int softib_hw_query_pkey(struct softib_hw *hw, uint8_t port, uint16_t index,
			 uint16_t *pkey);
int softib_hw_query_guid(struct softib_hw *hw, uint8_t port, uint16_t index,
			 uint64_t *guid);

/**
 * struct softib_hw_port_modify - a change to a port
 * @set_capabilities: bits of PortInfo:CapabilityMask that software owns, such
 *	as IsSM; a change is sent to the subnet manager as trap 144
 * @clear_capabilities: likewise
 * @reset_qkey_violations: zero that counter
 */
struct softib_hw_port_modify {
	uint32_t set_capabilities;
	uint32_t clear_capabilities;
	bool reset_qkey_violations;
};

int softib_hw_modify_port(struct softib_hw *hw, uint8_t port,
			  const struct softib_hw_port_modify *modify);

/* The transport's counters of a port. */
enum softib_hw_counter {
	SOFTIB_HW_RX_WRITE_REQUESTS,
	SOFTIB_HW_RX_READ_REQUESTS,
	SOFTIB_HW_RX_ATOMIC_REQUESTS,
	SOFTIB_HW_OUT_OF_BUFFER,
	SOFTIB_HW_OUT_OF_SEQUENCE,
	SOFTIB_HW_DUPLICATE_REQUEST,
	SOFTIB_HW_RNR_NAK_RETRY_ERR,
	SOFTIB_HW_PACKET_SEQ_ERR,
	SOFTIB_HW_IMPLIED_NAK_SEQ_ERR,
	SOFTIB_HW_LOCAL_ACK_TIMEOUT_ERR,
	SOFTIB_HW_RESP_LOCAL_LENGTH_ERROR,
	SOFTIB_HW_RESP_CQE_ERROR,
	SOFTIB_HW_REQ_CQE_ERROR,
	SOFTIB_HW_REQ_REMOTE_INVALID_REQUEST,
	SOFTIB_HW_REQ_REMOTE_ACCESS_ERRORS,
	SOFTIB_HW_RESP_REMOTE_ACCESS_ERRORS,
	SOFTIB_HW_RESP_CQE_FLUSH_ERROR,
	SOFTIB_HW_REQ_CQE_FLUSH_ERROR,
	SOFTIB_HW_REQ_TRANSPORT_RETRIES_EXCEEDED,
	SOFTIB_HW_REQ_RNR_RETRIES_EXCEEDED,
	SOFTIB_HW_ROCE_ADP_RETRANS,
	SOFTIB_HW_COUNTER_COUNT,
};

/* A counter's name, which is mlx5's, or NULL past the last. */
const char *softib_hw_counter_name(uint32_t counter);

int softib_hw_query_counters(struct softib_hw *hw, uint8_t port,
			     uint64_t values[SOFTIB_HW_COUNTER_COUNT]);

/* Management datagrams */

/**
 * struct softib_hw_mad_source - where a MAD came from
 * @slid: the sender's LID
 * @port: the port that it arrived on
 * @ignore_mkey: skip the M_Key check, for the kernel's own requests
 */
struct softib_hw_mad_source {
	uint16_t slid;
	uint8_t port;
	bool ignore_mkey;
};

/**
 * enum softib_hw_mad_result - what became of a MAD
 * @SOFTIB_MAD_REPLY: the whole reply has been written, whatever its status
 * @SOFTIB_MAD_CONSUMED: it needs no reply, or has been refused one
 * @SOFTIB_MAD_UNHANDLED: it is for software: a class that has no agent here,
 *	SMInfo, a vendor's SMP attribute that the SMA doesn't have, or a method
 *	other than Get, Set and an SMP's TrapRepress
 */
enum softib_hw_mad_result {
	SOFTIB_MAD_REPLY,
	SOFTIB_MAD_CONSUMED,
	SOFTIB_MAD_UNHANDLED,
};

/**
 * softib_hw_mad_ifc() - give a MAD to the node's own agents
 * @hw: the adapter
 * @source: where it came from
 * @request: SOFTIB_MAD_SIZE bytes, untrusted
 * @reply: as many; a directed SMP's reply gets the direction bit, and keeps the
 *	request's hop pointer and paths
 *
 * The agents' traps go the other way: they arrive on QP0 or QP1 like any MAD,
 * with source LID 0, for the provider to forward to the subnet manager.
 *
 * Return: what became of the MAD.
 */
enum softib_hw_mad_result
softib_hw_mad_ifc(struct softib_hw *hw,
		  const struct softib_hw_mad_source *source,
		  const void *request, void *reply);

/* Protection domains and address handles */

int softib_hw_alloc_pd(struct softib_hw *hw, uint32_t *pdn);
void softib_hw_free_pd(struct softib_hw *hw, uint32_t pdn);

/* Checks an address that a kernel consumer will post. Never sleeps. */
int softib_hw_check_av(struct softib_hw *hw, const struct softib_av *av);

/* Only user space names addresses by number. The number is never 0. */
int softib_hw_create_ah(struct softib_hw *hw, uint32_t pdn,
			const struct softib_av *av, uint32_t *ah_num);
void softib_hw_destroy_ah(struct softib_hw *hw, uint32_t ah_num);

/*
 * Memory. A key's top 24 bits name the region or window for its whole life;
 * registering and binding change the low 8. An L_Key and its R_Key are equal.
 */

/**
 * struct softib_hw_mr_params - a region of pinned pages
 * @pages: each page's kernel address; kept until the key is destroyed
 * @num_pages: how many
 * @iova: the address of the region's first byte, for those who use the key
 * @length: in bytes
 * @offset: of the first byte within the first page
 * @pdn: the protection domain
 * @access: enum softib_access
 * @page_shift: log2 of the size of each page
 */
struct softib_hw_mr_params {
	const uint64_t *pages;
	uint64_t num_pages;
	uint64_t iova;
	uint64_t length;
	uint32_t offset;
	uint32_t pdn;
	uint32_t access;
	uint8_t page_shift;
};

int softib_hw_create_mr(struct softib_hw *hw,
			const struct softib_hw_mr_params *params,
			uint32_t *key);

/* A key for all kernel addresses. Only kernel QPs can use it. */
int softib_hw_create_dma_mr(struct softib_hw *hw, uint32_t pdn, uint32_t access,
			    uint32_t *key);

/**
 * softib_hw_create_fast_mr() - make a region for SOFTIB_WR_REG_MR to fill
 * @hw: the adapter
 * @pdn: the protection domain
 * @pages: where each such request finds its pages' kernel addresses, which are
 *	copied when it executes; kept until the key is destroyed
 * @max_pages: the length of @pages
 * @key: returns the key
 *
 * Return: 0, -EINVAL or -ENOMEM.
 */
int softib_hw_create_fast_mr(struct softib_hw *hw, uint32_t pdn,
			     const uint64_t *pages, uint32_t max_pages,
			     uint32_t *key);

/* Makes an unbound memory window of type 1 or 2 (which is 2B). */
int softib_hw_create_mw(struct softib_hw *hw, uint32_t pdn, uint8_t type,
			uint32_t *key);

/**
 * softib_hw_destroy_key() - destroy a region or a window
 * @hw: the adapter
 * @key: the low 8 bits are ignored
 *
 * Waits for copies in progress: afterwards no byte of it is touched.
 *
 * Return: 0, or -EBUSY for a region that has a window bound to it.
 */
int softib_hw_destroy_key(struct softib_hw *hw, uint32_t key);

/* Queues */

/**
 * struct softib_hw_ring - a ring that the provider has allocated
 * @header: zeroed but for the sizes; the slots follow it. Kept until the queue
 *	is destroyed or resized
 * @slots: a power of two, at least 2
 * @log2_slot_size: a slot holds an entry of ring.h and what follows it
 * @spare: slots that stay unused besides the one, leaving at least one in use
 */
struct softib_hw_ring {
	struct softib_ring_header *header;
	uint32_t slots;
	uint8_t log2_slot_size;
	uint32_t spare;
};

/**
 * struct softib_hw_resize - the move of a queue's entries to a new ring
 * @ring: the new ring
 * @copied: how far the move has got
 * @begun: false at first, and again if entries have changed places meanwhile
 *
 * A call that resizes never sleeps, so that the caller can hold a lock that
 * keeps the queue's other end out. It copies a few entries, and gives -EAGAIN
 * until it has copied the last and changed rings. The queue works in between.
 */
struct softib_hw_resize {
	struct softib_hw_ring ring;
	uint32_t copied;
	bool begun;
};

/* In each params structure, "user" chooses the softib_user_* entries. */
struct softib_hw_cq_params {
	struct softib_hw_ring ring;
	void *context;
	bool user;
};

int softib_hw_create_cq(struct softib_hw *hw,
			const struct softib_hw_cq_params *params,
			struct softib_hw_cq **cq);
void softib_hw_destroy_cq(struct softib_hw_cq *cq);

/* Gives -EINVAL if the entries don't fit. */
int softib_hw_resize_cq(struct softib_hw_cq *cq,
			struct softib_hw_resize *resize);

/*
 * Arms a CQ, and tells whether it holds entries. A user can't be told that, so
 * a user's CQ notifies at once if it holds an entry that it is now armed for,
 * and that came after its last notice. Any context for a kernel consumer's.
 */
bool softib_hw_arm_cq(struct softib_hw_cq *cq, bool solicited_only);

struct softib_hw_srq_params {
	struct softib_hw_ring ring;
	void *context;
	uint32_t pdn;
	uint32_t max_sge;
	bool user;
};

int softib_hw_create_srq(struct softib_hw *hw,
			 const struct softib_hw_srq_params *params,
			 struct softib_hw_srq **srq);
void softib_hw_destroy_srq(struct softib_hw_srq *srq);

/**
 * softib_hw_modify_srq() - resize an SRQ, set its limit, or both
 * @srq: the SRQ
 * @resize: a new ring to move the entries to, or NULL
 * @limit: a new limit, where 0 disarms the event, or NULL
 *
 * Context: any.
 * Return: 0, -EAGAIN, or -EINVAL if the entries or the limit don't fit.
 */
int softib_hw_modify_srq(struct softib_hw_srq *srq,
			 struct softib_hw_resize *resize,
			 const uint32_t *limit);

/* The limit, which is 0 once its event has been raised. */
uint32_t softib_hw_query_srq_limit(struct softib_hw_srq *srq);

enum softib_qp_type {
	SOFTIB_QPT_SMI = 0,
	SOFTIB_QPT_GSI = 1,
	SOFTIB_QPT_RC = 2,
	SOFTIB_QPT_UC = 3,
	SOFTIB_QPT_UD = 4,
};

enum softib_qp_state {
	SOFTIB_QPS_RESET = 0,
	SOFTIB_QPS_INIT = 1,
	SOFTIB_QPS_RTR = 2,
	SOFTIB_QPS_RTS = 3,
	SOFTIB_QPS_SQD = 4,
	SOFTIB_QPS_SQE = 5,
	SOFTIB_QPS_ERR = 6,
};

enum softib_mig_state {
	SOFTIB_MIG_MIGRATED = 0,
	SOFTIB_MIG_REARM = 1,
	SOFTIB_MIG_ARMED = 2,
};

enum softib_qp_attr_mask {
	SOFTIB_QP_STATE = 1 << 0,
	SOFTIB_QP_CUR_STATE = 1 << 1,
	SOFTIB_QP_EN_SQD_ASYNC_NOTIFY = 1 << 2,
	SOFTIB_QP_ACCESS_FLAGS = 1 << 3,
	SOFTIB_QP_PKEY_INDEX = 1 << 4,
	SOFTIB_QP_PORT = 1 << 5,
	SOFTIB_QP_QKEY = 1 << 6,
	SOFTIB_QP_AV = 1 << 7,
	SOFTIB_QP_PATH_MTU = 1 << 8,
	SOFTIB_QP_TIMEOUT = 1 << 9,
	SOFTIB_QP_RETRY_CNT = 1 << 10,
	SOFTIB_QP_RNR_RETRY = 1 << 11,
	SOFTIB_QP_RQ_PSN = 1 << 12,
	SOFTIB_QP_MAX_QP_RD_ATOMIC = 1 << 13,
	SOFTIB_QP_ALT_PATH = 1 << 14,
	SOFTIB_QP_MIN_RNR_TIMER = 1 << 15,
	SOFTIB_QP_SQ_PSN = 1 << 16,
	SOFTIB_QP_MAX_DEST_RD_ATOMIC = 1 << 17,
	SOFTIB_QP_PATH_MIG_STATE = 1 << 18,
	SOFTIB_QP_DEST_QPN = 1 << 20,
};

/**
 * struct softib_hw_qp_params - a new QP
 * @send_ring: the send queue
 * @recv_ring: the receive queue; unused with @srq
 * @send_cq: kept
 * @recv_cq: kept
 * @srq: kept; or NULL
 * @context: for events and kernel completions
 * @pdn: the protection domain
 * @max_send_sge: SGEs that a send slot has room for
 * @max_recv_sge: SGEs that a receive slot has room for
 * @max_inline: bytes that a send slot has room for
 * @type: enum softib_qp_type; QP0 and QP1 are for the kernel alone
 * @port: of QP0 or QP1
 * @signal_all: complete every send, signalled or not
 * @user: the rings hold the softib_user_* entries
 * @process: who makes it, for the reports of a strict adapter
 */
struct softib_hw_qp_params {
	struct softib_hw_ring send_ring;
	struct softib_hw_ring recv_ring;
	struct softib_hw_cq *send_cq;
	struct softib_hw_cq *recv_cq;
	struct softib_hw_srq *srq;
	void *context;
	uint32_t pdn;
	uint32_t max_send_sge;
	uint32_t max_recv_sge;
	uint32_t max_inline;
	uint8_t type;
	uint8_t port;
	bool signal_all;
	bool user;
	struct softib_process process;
};

/*
 * A QP's attributes, as in struct ib_qp_attr. SOFTIB_QP_ALT_PATH covers all the
 * alt_* fields. The ports in force are port and alt_port, not the addresses'.
 */
struct softib_hw_qp_attr {
	struct softib_av av;
	struct softib_av alt_av;
	uint32_t qkey;
	uint32_t rq_psn;
	uint32_t sq_psn;
	uint32_t dest_qpn;
	uint32_t access;
	uint16_t pkey_index;
	uint16_t alt_pkey_index;
	uint8_t state;
	uint8_t cur_state;
	uint8_t path_mtu;
	uint8_t path_mig_state;
	uint8_t en_sqd_async_notify;
	uint8_t sq_draining;
	uint8_t max_rd_atomic;
	uint8_t max_dest_rd_atomic;
	uint8_t min_rnr_timer;
	uint8_t port;
	uint8_t alt_port;
	uint8_t timeout;
	uint8_t alt_timeout;
	uint8_t retry_cnt;
	uint8_t rnr_retry;
};

int softib_hw_create_qp(struct softib_hw *hw,
			const struct softib_hw_qp_params *params,
			struct softib_hw_qp **qp, uint32_t *qpn);

/*
 * Discards what is queued and leaves all multicast groups. Afterwards the QP
 * adds nothing to its CQs; purging a kernel CQ is left to its consumer.
 */
void softib_hw_destroy_qp(struct softib_hw_qp *qp);

/**
 * softib_hw_modify_qp() - change a QP's state and attributes
 * @qp: the QP; callers take turns
 * @attr: @attr->state and @attr->cur_state always count, the rest by @mask
 * @mask: enum softib_qp_attr_mask
 *
 * The caller has checked the transition and its mask against the verbs' table,
 * taking the QP to be in @attr->cur_state. If it isn't, as an error can strike
 * at any time, only a move to Reset or Error succeeds. After a move to Reset
 * the QP's rings are empty, and it adds nothing to its CQs. What the change
 * causes is told to a kernel consumer later, by a worker.
 *
 * Return: 0 or -EINVAL.
 */
int softib_hw_modify_qp(struct softib_hw_qp *qp,
			const struct softib_hw_qp_attr *attr, uint32_t mask);

void softib_hw_query_qp(struct softib_hw_qp *qp,
			struct softib_hw_qp_attr *attr);

/* The state alone. Any context. */
enum softib_qp_state softib_hw_qp_state(const struct softib_hw_qp *qp);

/* Attaching twice is attaching once. Detaching a stranger gives -EINVAL. */
int softib_hw_attach_mcast(struct softib_hw_qp *qp, const uint8_t gid[16],
			   uint16_t lid);
int softib_hw_detach_mcast(struct softib_hw_qp *qp, const uint8_t gid[16],
			   uint16_t lid);

/* Doorbells */

/**
 * softib_hw_run_send_queue() - user space's doorbell
 * @qp: the QP
 *
 * Does the work on the caller's CPU, up to a budget; a worker does the rest.
 * A strict adapter only reads the buffers, and leaves all the work for later.
 *
 * Return: 0, or -EINVAL before RTS, having discarded the requests.
 */
int softib_hw_run_send_queue(struct softib_hw_qp *qp);

/* Kernel consumers' doorbells, after a post. Any context. */
void softib_hw_kick_send_queue(struct softib_hw_qp *qp);
void softib_hw_kick_recv_queue(struct softib_hw_qp *qp);

#ifdef __cplusplus
}
#endif

#endif /* SOFTIB_HW_H */

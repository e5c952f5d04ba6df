/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The queues that the adapter shares with its consumers.
 *
 * A ring is a header and a power of two of slots. Indices are stored masked,
 * with release and acquire. Equal indices mean empty, so one slot stays unused.
 * To keep more unused, the adapter stores a work queue's consumer index as many
 * behind its own.
 *
 * User space fills its slots in the layout of the stock rxe provider; uabi.c
 * asserts that the softib_user_* structures match rdma_user_rxe.h. All of such
 * a ring can change at any time. Kernel consumers' rings hold the neutral
 * entries that the model also uses inside.
 */
#ifndef SOFTIB_RING_H
#define SOFTIB_RING_H

#ifdef __cplusplus
#include <stdint.h>
#else
#include <linux/types.h>
#endif

struct softib_ring_header {
	uint32_t log2_slot_size;
	uint32_t index_mask;
	uint32_t reserved0[30];
	uint32_t producer;
	uint32_t reserved1[31];
	uint32_t consumer;
	uint32_t reserved2[31];
};

/* The values of these enums are Linux's, unless a comment says otherwise. */

enum softib_wr_opcode {
	SOFTIB_WR_RDMA_WRITE = 0,
	SOFTIB_WR_RDMA_WRITE_WITH_IMM = 1,
	SOFTIB_WR_SEND = 2,
	SOFTIB_WR_SEND_WITH_IMM = 3,
	SOFTIB_WR_RDMA_READ = 4,
	SOFTIB_WR_ATOMIC_CMP_AND_SWP = 5,
	SOFTIB_WR_ATOMIC_FETCH_AND_ADD = 6,
	SOFTIB_WR_LOCAL_INV = 7,
	SOFTIB_WR_BIND_MW = 8,		/* user rings only */
	SOFTIB_WR_SEND_WITH_INV = 9,
	SOFTIB_WR_ATOMIC_WRITE = 15,	/* user rings only */
	SOFTIB_WR_REG_MR = 0x20,	/* kernel rings only */
};

enum softib_send_flags {
	SOFTIB_SEND_FENCE = 1 << 0,
	SOFTIB_SEND_SIGNALED = 1 << 1,
	SOFTIB_SEND_SOLICITED = 1 << 2,
	SOFTIB_SEND_INLINE = 1 << 3,
};

enum softib_access {
	SOFTIB_ACCESS_LOCAL_WRITE = 1 << 0,
	SOFTIB_ACCESS_REMOTE_WRITE = 1 << 1,
	SOFTIB_ACCESS_REMOTE_READ = 1 << 2,
	SOFTIB_ACCESS_REMOTE_ATOMIC = 1 << 3,
	SOFTIB_ACCESS_MW_BIND = 1 << 4,
	SOFTIB_ACCESS_ZERO_BASED = 1 << 5,
	SOFTIB_ACCESS_RELAXED_ORDERING = 1 << 20,
};

enum softib_wc_status {
	SOFTIB_WC_SUCCESS = 0,
	SOFTIB_WC_LOC_LEN_ERR = 1,
	SOFTIB_WC_LOC_QP_OP_ERR = 2,
	SOFTIB_WC_LOC_PROT_ERR = 4,
	SOFTIB_WC_WR_FLUSH_ERR = 5,
	SOFTIB_WC_MW_BIND_ERR = 6,
	SOFTIB_WC_BAD_RESP_ERR = 7,
	SOFTIB_WC_LOC_ACCESS_ERR = 8,
	SOFTIB_WC_REM_INV_REQ_ERR = 9,
	SOFTIB_WC_REM_ACCESS_ERR = 10,
	SOFTIB_WC_REM_OP_ERR = 11,
	SOFTIB_WC_RETRY_EXC_ERR = 12,
	SOFTIB_WC_RNR_RETRY_EXC_ERR = 13,
};

enum softib_wc_opcode {
	SOFTIB_WC_SEND = 0,
	SOFTIB_WC_RDMA_WRITE = 1,
	SOFTIB_WC_RDMA_READ = 2,
	SOFTIB_WC_COMP_SWAP = 3,
	SOFTIB_WC_FETCH_ADD = 4,
	SOFTIB_WC_BIND_MW = 5,
	SOFTIB_WC_LOCAL_INV = 6,
	SOFTIB_WC_ATOMIC_WRITE = 9,
	SOFTIB_WC_REG_MR = 0x20,	/* Linux's value differs by version */
	SOFTIB_WC_RECV = 0x80,
	SOFTIB_WC_RECV_RDMA_WITH_IMM = 0x81,
};

enum softib_wc_flags {
	SOFTIB_WC_GRH = 1 << 0,
	SOFTIB_WC_WITH_IMM = 1 << 1,
	SOFTIB_WC_WITH_INV = 1 << 2,
	SOFTIB_USER_WC_WITH_INV = 1 << 3,	/* libibverbs' spelling of it */
};

struct softib_sge {
	uint64_t addr;
	uint32_t length;
	uint32_t lkey;
};

/* An address vector. The fields from dgid on count only with has_grh. */
struct softib_av {
	uint16_t dlid;
	uint8_t sl;
	uint8_t src_path_bits;
	uint8_t static_rate;
	uint8_t port;
	uint8_t has_grh;
	uint8_t reserved;
	uint8_t dgid[16];
	uint32_t flow_label;
	uint8_t sgid_index;
	uint8_t hop_limit;
	uint8_t traffic_class;
	uint8_t reserved2;
};

/*
 * Neutral entries. An "ex" field holds immediate data in network byte order,
 * or a key to invalidate in the host's.
 */

/* SGEs follow, or with SOFTIB_SEND_INLINE inline_length bytes. */
struct softib_send_wqe {
	uint64_t wr_id;
	uint8_t opcode;
	uint8_t flags;
	uint8_t num_sge;
	uint8_t reserved;
	uint32_t inline_length;
	uint32_t ex;
	uint32_t reserved2;
	union {
		/* RDMA and atomic operations */
		struct {
			uint64_t remote_addr;
			uint64_t compare_add;
			uint64_t swap;
			uint32_t rkey;
		} rdma;
		struct {
			struct softib_av av;
			uint32_t remote_qpn;
			uint32_t remote_qkey;
			uint16_t pkey_index;	/* QP1 only */
		} ud;
		/* The region starts offset bytes into its first page. */
		struct {
			uint64_t iova;
			uint64_t length;
			uint32_t offset;
			uint32_t num_pages;
			uint32_t key;
			uint32_t access;
			uint8_t page_shift;
		} reg;
		struct {
			uint64_t addr;
			uint64_t length;
			uint32_t mr_lkey;
			uint32_t mw_rkey;
			uint32_t new_rkey;
			uint32_t access;
		} bind;
	};
};

/* SGEs follow. */
struct softib_recv_wqe {
	uint64_t wr_id;
	uint32_t num_sge;
	uint32_t reserved;
};

struct softib_cqe {
	uint64_t wr_id;
	void *qp_context;	/* from softib_hw_qp_params */
	uint32_t byte_len;
	uint32_t ex;
	uint32_t src_qp;
	uint16_t pkey_index;
	uint16_t slid;
	uint8_t status;
	uint8_t opcode;
	uint8_t flags;
	uint8_t sl;
	uint8_t dlid_path_bits;
	uint8_t port;
};

/* User space's entries. */

struct softib_user_dma {
	uint32_t length;
	uint32_t reserved0[2];
	uint32_t num_sge;
	uint32_t reserved1[2];
};

/* SGEs or inline data follow. */
struct softib_user_send_wqe {
	uint64_t wr_id;
	uint32_t reserved0;
	uint32_t opcode;
	uint32_t send_flags;
	uint32_t ex;
	union {
		struct {
			uint64_t remote_addr;
			uint32_t rkey;
		} rdma;
		struct {
			uint64_t remote_addr;
			uint64_t compare_add;
			uint64_t swap;
			uint32_t rkey;
		} atomic;
		struct {
			uint32_t remote_qpn;
			uint32_t remote_qkey;
			uint32_t reserved;
			uint32_t ah_num;
		} ud;
		struct {
			uint64_t addr;
			uint64_t length;
			uint32_t mr_lkey;
			uint32_t mw_rkey;
			uint32_t rkey;
			uint32_t access;
		} mw;
	};
	uint8_t reserved1[128];
	struct softib_user_dma dma;
};

/* SGEs follow. */
struct softib_user_recv_wqe {
	uint64_t wr_id;
	uint64_t reserved;
	struct softib_user_dma dma;
};

struct softib_user_cqe {
	uint64_t wr_id;
	uint32_t status;
	uint32_t opcode;
	uint32_t vendor_err;
	uint32_t byte_len;
	uint32_t ex;
	uint32_t qp_num;
	uint32_t src_qp;
	uint32_t wc_flags;
	uint16_t pkey_index;
	uint16_t slid;
	uint8_t sl;
	uint8_t dlid_path_bits;
	uint8_t port_num;
	uint8_t reserved;
};

#endif /* SOFTIB_RING_H */

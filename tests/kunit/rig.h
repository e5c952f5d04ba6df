/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the suites share: two CAs joined by one cable, driven through ib_core as
 * any kernel consumer would. All that is made here ends with the test.
 */
#ifndef SOFTIB_KUNIT_RIG_H
#define SOFTIB_KUNIT_RIG_H

#include <kunit/test.h>
#include <linux/delay.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#include "control/control.h"

#define RIG_NODES	2
#define RIG_PORT	1
#define RIG_GUID(node)	(0x0253000000000100ULL + 0x10 * (node))
#define RIG_LID(node)	(0x11 + (node))
#define RIG_QKEY	0x1234
#define RIG_BUFFER_SIZE	(4 * PAGE_SIZE)
#define RIG_DEPTH	15
#define RIG_REMOTE_ACCESS (IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | \
			   IB_ACCESS_REMOTE_ATOMIC)

/* Only a test that is failing waits this long. */
#define RIG_PATIENCE	(20 * HZ)

#define RIG_AWAIT(test, condition) do {					\
	unsigned long deadline = jiffies + RIG_PATIENCE;		\
	bool held;							\
									\
	while (!(held = (condition)) && time_before(jiffies, deadline))	\
		usleep_range(200, 400);					\
	KUNIT_ASSERT_TRUE_MSG(test, held, "never: %s", #condition);	\
} while (0)

#define RIG_OK(test, call) KUNIT_ASSERT_EQ(test, call, 0)

/* Suites' init functions: ports in Init, or Active with their LIDs. */
int rig_init(struct kunit *test);
int rig_init_active(struct kunit *test);

void rig_activate(struct kunit *test);
struct softib_fabric *rig_build_fabric(struct kunit *test, u32 nodes);
struct ib_device *rig_device(u32 node);
void rig_defer(struct kunit *test, kunit_action_t *action, void *object);

/* Management */

struct ib_mad *rig_mad(struct kunit *test, u8 class, u8 method, __be16 attr);

/* Hands a MAD to the driver as ib_mad does, as if it came from @slid. */
int rig_process_mad(u32 node, u16 slid, const struct ib_mad *in,
		    struct ib_mad *out);

/* Gives an attribute as a Set that changes nothing, for the test to edit. */
struct ib_smp *rig_get_attr(struct kunit *test, u32 node, __be16 attr);

/* Returns the reply's status. */
u16 rig_set_attr(struct kunit *test, u32 node, struct ib_smp *set);

static inline struct ib_port_info *rig_port_info(struct ib_smp *smp)
{
	return (struct ib_port_info *)smp->data;
}

struct ib_ah *rig_create_ah(struct kunit *test, struct ib_pd *pd, u16 dlid);

/* Verbs */

/**
 * struct rig_end - a QP and what it needs
 * @pd: its protection domain
 * @cq: for both of its queues, and polled by the test
 * @qp: NULL if the test has destroyed it
 * @buffer: RIG_BUFFER_SIZE bytes, aligned to a page
 * @node: where it is
 * @events: a bit for each asynchronous event that the QP has had
 */
struct rig_end {
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
	u8 *buffer;
	u32 node;
	unsigned long events;
};

struct ib_cq *rig_create_cq(struct kunit *test, u32 node, int entries,
			    ib_comp_handler handler, void *context);

/* An end with no QP yet, and what rig_create_qp() would ask for. */
struct rig_end *rig_open(struct kunit *test, u32 node);
struct ib_qp_init_attr rig_qp_init(struct rig_end *end, enum ib_qp_type type);
void rig_create_qp(struct kunit *test, struct rig_end *end,
		   struct ib_qp_init_attr *init);

struct rig_end *rig_create_end(struct kunit *test, u32 node,
			       enum ib_qp_type type);

/* Fills @attr for the step up to @state, and returns the mask that it needs. */
int rig_step(const struct rig_end *end, const struct rig_end *peer,
	     enum ib_qp_state state, struct ib_qp_attr *attr);

/* Takes a QP from Reset up to @state. */
void rig_raise(struct kunit *test, struct rig_end *end,
	       const struct rig_end *peer, enum ib_qp_state state);
void rig_connect(struct kunit *test, struct rig_end *a, struct rig_end *b);

int rig_move(struct rig_end *end, enum ib_qp_state state);
enum ib_qp_state rig_state(struct kunit *test, struct rig_end *end);

struct ib_sge rig_sge(const struct rig_end *end, u32 offset, u32 length);
int rig_post_recv(struct rig_end *end, u64 wr_id);
int rig_post_send(struct rig_end *end, u64 wr_id, u32 length);

/* Waits for the next completion, which must have that id and status. */
struct ib_wc rig_expect(struct kunit *test, struct ib_cq *cq, u64 wr_id,
			enum ib_wc_status status);

#endif /* SOFTIB_KUNIT_RIG_H */

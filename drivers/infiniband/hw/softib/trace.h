/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The tracepoints softib:softib_drop, softib:softib_qp_failure and softib:softib_mistake. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM softib

#if !defined(SOFTIB_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SOFTIB_TRACE_H

#include <linux/tracepoint.h>

#include <softib/fabric.h>

DECLARE_EVENT_CLASS(softib_incident,
	TP_PROTO(const struct softib_incident *incident),
	TP_ARGS(incident),

	TP_STRUCT__entry(__field(u64, node_guid)
			 __field(u32, count)
			 __field(u32, qpn)
			 __field(u8, port)
			 __array(char, reason, 24)
			 __array(char, cause, SOFTIB_ERROR_SIZE)),

	TP_fast_assign(__entry->node_guid = incident->node_guid;
		       __entry->count = incident->count;
		       __entry->qpn = incident->qpn;
		       __entry->port = incident->port;
		       strscpy_pad(__entry->reason, incident->reason, sizeof(__entry->reason));
		       strscpy_pad(__entry->cause, incident->words.text, sizeof(__entry->cause));),

	TP_printk("port=0x%016llx/%u qpn=%#x count=%u reason=%s: %s",
		  __entry->node_guid, __entry->port, __entry->qpn, __entry->count,
		  __entry->reason, __entry->cause));

DEFINE_EVENT(softib_incident, softib_drop,
	     TP_PROTO(const struct softib_incident *incident),
	     TP_ARGS(incident));

DEFINE_EVENT(softib_incident, softib_qp_failure,
	     TP_PROTO(const struct softib_incident *incident),
	     TP_ARGS(incident));

DEFINE_EVENT(softib_incident, softib_mistake,
	     TP_PROTO(const struct softib_incident *incident),
	     TP_ARGS(incident));

#endif /* SOFTIB_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>

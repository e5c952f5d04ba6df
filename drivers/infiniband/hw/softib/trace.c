// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* os.h's tracing, for the kernel. */

#include <softib/os.h>

#define CREATE_TRACE_POINTS
#include "trace.h"

bool softib_os_tracing(void)
{
	return trace_softib_drop_enabled() || trace_softib_qp_failure_enabled() ||
	       trace_softib_mistake_enabled();
}

void softib_os_trace(const struct softib_incident *incident)
{
	if (incident->mistake)
		trace_softib_mistake(incident);
	else if (incident->qp_failed)
		trace_softib_qp_failure(incident);
	else
		trace_softib_drop(incident);
}

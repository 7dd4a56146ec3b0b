// SPDX-License-Identifier: GPL-2.0-or-later
/* Defines the tracepoints of messages, RDMA operations and queue states. */

/* sparse cannot follow the code that the tracepoint macros generate. */
#ifndef __CHECKER__
#define CREATE_TRACE_POINTS
#include "trace.h"

EXPORT_TRACEPOINT_SYMBOL_GPL(trs_send_post);
EXPORT_TRACEPOINT_SYMBOL_GPL(trs_send_done);
EXPORT_TRACEPOINT_SYMBOL_GPL(trs_receive);
EXPORT_TRACEPOINT_SYMBOL_GPL(trs_request);
EXPORT_TRACEPOINT_SYMBOL_GPL(trs_reply);
EXPORT_TRACEPOINT_SYMBOL_GPL(trs_rdma_post);
EXPORT_TRACEPOINT_SYMBOL_GPL(trs_rdma_done);
#endif

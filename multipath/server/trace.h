/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tracepoints. A link appears as the start of its path's UUID and its generation. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM trs

#if !defined(TRS_MULTIPATH_SERVER_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define TRS_MULTIPATH_SERVER_TRACE_H

#include <linux/tracepoint.h>

#include "types.h"

TRACE_DEFINE_ENUM(TRS_SERVER_PATH_CONNECTED);
TRACE_DEFINE_ENUM(TRS_SERVER_PATH_AUTHENTICATING);
TRACE_DEFINE_ENUM(TRS_SERVER_PATH_REJECTED);
TRACE_DEFINE_ENUM(TRS_SERVER_PATH_LIVE);
TRACE_DEFINE_ENUM(TRS_SERVER_PATH_FENCED);
TRACE_DEFINE_ENUM(TRS_SERVER_PATH_CLOSED);

#define show_server_path_state(state) __print_symbolic(state, \
	{ TRS_SERVER_PATH_CONNECTED, "connected" }, \
	{ TRS_SERVER_PATH_AUTHENTICATING, "authenticating" }, \
	{ TRS_SERVER_PATH_REJECTED, "rejected" }, \
	{ TRS_SERVER_PATH_LIVE, "live" }, \
	{ TRS_SERVER_PATH_FENCED, "fenced" }, \
	{ TRS_SERVER_PATH_CLOSED, "closed" })

TRACE_EVENT(trs_server_path_state,
	    TP_PROTO(const struct trs_server_path *path, enum trs_server_path_state state),
	    TP_ARGS(path, state),
	    TP_STRUCT__entry(__array(u8, path, 4)
			     __field(u16, generation)
			     __field(u8, old_state)
			     __field(u8, new_state)),
	    TP_fast_assign(memcpy(__entry->path, &path->link.name.path, 4);
			   __entry->generation = path->link.name.generation;
			   __entry->old_state = path->state;
			   __entry->new_state = state;),
	    TP_printk("link=%s.%u %s -> %s", __print_hex_str(__entry->path, 4),
		      __entry->generation, show_server_path_state(__entry->old_state),
		      show_server_path_state(__entry->new_state)));

/* A FENCE that arrived on @path has completed. */
TRACE_EVENT(trs_server_fence,
	    TP_PROTO(const struct trs_server_path *path, const struct trs_fence *fence, int status),
	    TP_ARGS(path, fence, status),
	    TP_STRUCT__entry(__array(u8, path, 4)
			     __array(u8, target, 4)
			     __field(u16, generation)
			     __field(u16, target_generation)
			     __field(int, status)),
	    TP_fast_assign(memcpy(__entry->path, &path->link.name.path, 4);
			   memcpy(__entry->target, &fence->path, 4);
			   __entry->generation = path->link.name.generation;
			   __entry->target_generation = le16_to_cpu(fence->generation);
			   __entry->status = status;),
	    TP_printk("link=%s.%u target=%s.%u status=%d", __print_hex_str(__entry->path, 4),
		      __entry->generation, __print_hex_str(__entry->target, 4),
		      __entry->target_generation, __entry->status));

#endif

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>

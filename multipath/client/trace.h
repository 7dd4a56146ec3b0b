/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tracepoints. A session or a path appears as the start of its UUID; a link adds its generation. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM trs

#if !defined(TRS_CLIENT_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define TRS_CLIENT_TRACE_H

#include <linux/tracepoint.h>

#include "types.h"

TRACE_DEFINE_ENUM(TRS_SESSION_QUEUEING);
TRACE_DEFINE_ENUM(TRS_SESSION_LIVE);
TRACE_DEFINE_ENUM(TRS_SESSION_DELETING);

#define show_session_state(state) __print_symbolic(state, \
	{ TRS_SESSION_QUEUEING, "queueing" }, \
	{ TRS_SESSION_LIVE, "live" }, \
	{ TRS_SESSION_DELETING, "deleting" })

TRACE_DEFINE_ENUM(TRS_PATH_DISCONNECTED);
TRACE_DEFINE_ENUM(TRS_PATH_CONNECTING);
TRACE_DEFINE_ENUM(TRS_PATH_LIVE);
TRACE_DEFINE_ENUM(TRS_PATH_DISCONNECTING);

#define show_path_state(state) __print_symbolic(state, \
	{ TRS_PATH_DISCONNECTED, "disconnected" }, \
	{ TRS_PATH_CONNECTING, "connecting" }, \
	{ TRS_PATH_LIVE, "live" }, \
	{ TRS_PATH_DISCONNECTING, "disconnecting" })

TRACE_DEFINE_ENUM(TRS_ADMIN_DISABLED);
TRACE_DEFINE_ENUM(TRS_ADMIN_ENABLED);
TRACE_DEFINE_ENUM(TRS_ADMIN_DRAINING);
TRACE_DEFINE_ENUM(TRS_ADMIN_DELETING);

#define show_admin_state(state) __print_symbolic(state, \
	{ TRS_ADMIN_DISABLED, "disabled" }, \
	{ TRS_ADMIN_ENABLED, "enabled" }, \
	{ TRS_ADMIN_DRAINING, "draining" }, \
	{ TRS_ADMIN_DELETING, "deleting" })

TRACE_DEFINE_ENUM(TRS_FENCE_NONE);
TRACE_DEFINE_ENUM(TRS_FENCE_REQUIRED);
TRACE_DEFINE_ENUM(TRS_FENCE_IN_FLIGHT);
TRACE_DEFINE_ENUM(TRS_FENCE_DONE);
TRACE_DEFINE_ENUM(TRS_FENCE_CANCELLED);

#define show_fence_state(state) __print_symbolic(state, \
	{ TRS_FENCE_NONE, "none" }, \
	{ TRS_FENCE_REQUIRED, "required" }, \
	{ TRS_FENCE_IN_FLIGHT, "in_flight" }, \
	{ TRS_FENCE_DONE, "done" }, \
	{ TRS_FENCE_CANCELLED, "cancelled" })

TRACE_EVENT(trs_client_failfast,
	    TP_PROTO(const struct trs_session *session, int no_path_timeout, bool is_failfast),
	    TP_ARGS(session, no_path_timeout, is_failfast),
	    TP_STRUCT__entry(__array(u8, session, 4)
			     __field(int, no_path_timeout)
			     __field(bool, is_failfast)),
	    TP_fast_assign(memcpy(__entry->session, &session->uuid, 4);
			   __entry->no_path_timeout = no_path_timeout;
			   __entry->is_failfast = is_failfast;),
	    TP_printk("session=%s no_path_timeout=%d failfast=%d",
		      __print_hex_str(__entry->session, 4), __entry->no_path_timeout,
		      __entry->is_failfast));

TRACE_EVENT(trs_client_session_state,
	    TP_PROTO(const struct trs_session *session, enum trs_session_state state),
	    TP_ARGS(session, state),
	    TP_STRUCT__entry(__array(u8, session, 4)
			     __field(u8, old_state)
			     __field(u8, state)),
	    TP_fast_assign(memcpy(__entry->session, &session->uuid, 4);
			   __entry->old_state = session->state;
			   __entry->state = state;),
	    TP_printk("session=%s %s -> %s", __print_hex_str(__entry->session, 4),
		      show_session_state(__entry->old_state), show_session_state(__entry->state)));

TRACE_EVENT(trs_client_path_state,
	    TP_PROTO(const struct trs_path *path, enum trs_path_state state),
	    TP_ARGS(path, state),
	    TP_STRUCT__entry(__array(u8, session, 4)
			     __array(u8, path, 4)
			     __field(u8, old_state)
			     __field(u8, state)),
	    TP_fast_assign(memcpy(__entry->session, &path->session->uuid, 4);
			   memcpy(__entry->path, &path->uuid, 4);
			   __entry->old_state = path->state;
			   __entry->state = state;),
	    TP_printk("session=%s path=%s %s -> %s", __print_hex_str(__entry->session, 4),
		      __print_hex_str(__entry->path, 4), show_path_state(__entry->old_state),
		      show_path_state(__entry->state)));

TRACE_EVENT(trs_client_path_admin_state,
	    TP_PROTO(const struct trs_path *path, enum trs_path_admin_state state),
	    TP_ARGS(path, state),
	    TP_STRUCT__entry(__array(u8, session, 4)
			     __array(u8, path, 4)
			     __field(u8, old_state)
			     __field(u8, state)),
	    TP_fast_assign(memcpy(__entry->session, &path->session->uuid, 4);
			   memcpy(__entry->path, &path->uuid, 4);
			   __entry->old_state = path->admin_state;
			   __entry->state = state;),
	    TP_printk("session=%s path=%s %s -> %s", __print_hex_str(__entry->session, 4),
		      __print_hex_str(__entry->path, 4), show_admin_state(__entry->old_state),
		      show_admin_state(__entry->state)));

TRACE_EVENT(trs_client_fence_state,
	    TP_PROTO(const struct trs_path_link *plink, enum trs_fence_state state),
	    TP_ARGS(plink, state),
	    TP_STRUCT__entry(__array(u8, path, 4)
			     __field(u16, generation)
			     __field(u8, old_state)
			     __field(u8, state)),
	    TP_fast_assign(memcpy(__entry->path, &plink->link.name.path, 4);
			   __entry->generation = plink->link.name.generation;
			   __entry->old_state = plink->fence_state;
			   __entry->state = state;),
	    TP_printk("link=%s.%u %s -> %s", __print_hex_str(__entry->path, 4),
		      __entry->generation, show_fence_state(__entry->old_state),
		      show_fence_state(__entry->state)));

/* A request that a failed link has returned. */
DECLARE_EVENT_CLASS(trs_client_request,
		    TP_PROTO(const struct trs_path_link *plink, const struct trs_op *op),
		    TP_ARGS(plink, op),
		    TP_STRUCT__entry(__field(u64, offset)
				     __field(u32, len)
				     __field(u32, handle)
				     __array(u8, path, 4)
				     __field(u16, generation)
				     __field(u8, code)),
		    TP_fast_assign(__entry->offset = op->cmd.offset;
				   __entry->len = op->cmd.len;
				   __entry->handle = op->cmd.handle;
				   memcpy(__entry->path, &plink->link.name.path, 4);
				   __entry->generation = plink->link.name.generation;
				   __entry->code = op->cmd.code;),
		    TP_printk("link=%s.%u code=%u handle=%u %llu+%u",
			      __print_hex_str(__entry->path, 4), __entry->generation,
			      __entry->code, __entry->handle, __entry->offset, __entry->len));

DEFINE_EVENT(trs_client_request, trs_client_hold,
	     TP_PROTO(const struct trs_path_link *plink, const struct trs_op *op),
	     TP_ARGS(plink, op));

DEFINE_EVENT(trs_client_request, trs_client_requeue,
	     TP_PROTO(const struct trs_path_link *plink, const struct trs_op *op),
	     TP_ARGS(plink, op));

DEFINE_EVENT(trs_client_request, trs_client_fail,
	     TP_PROTO(const struct trs_path_link *plink, const struct trs_op *op),
	     TP_ARGS(plink, op));

#endif

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>

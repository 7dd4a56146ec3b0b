/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tracepoints. A link appears as the start of its path's UUID and its generation. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM trs

#if !defined(TRS_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define TRS_TRACE_H

#include <linux/tracepoint.h>

#include "link_types.h"
#include "queue_state.h"

TRACE_EVENT(trs_link_state,
	    TP_PROTO(const struct trs_link *link, const char *state),
	    TP_ARGS(link, state),
	    TP_STRUCT__entry(__array(u8, path, 4)
			     __field(u16, generation)
			     __field(int, error)
			     __array(char, state, 12)),
	    TP_fast_assign(memcpy(__entry->path, &link->name.path, 4);
			   __entry->generation = link->name.generation;
			   __entry->error = link->error;
			   strscpy(__entry->state, state, 12);),
	    TP_printk("link=%s.%u %s error=%d", __print_hex_str(__entry->path, 4),
		      __entry->generation, __entry->state, __entry->error));

TRACE_DEFINE_ENUM(TRS_QUEUE_CONNECTED);
TRACE_DEFINE_ENUM(TRS_QUEUE_LIVE);
TRACE_DEFINE_ENUM(TRS_QUEUE_STOPPED);
TRACE_DEFINE_ENUM(TRS_QUEUE_DRAINED);

#define trs_show_queue_state(state) __print_symbolic(state, \
	{ TRS_QUEUE_CONNECTED, "connected" }, { TRS_QUEUE_LIVE, "live" }, \
	{ TRS_QUEUE_STOPPED, "stopped" }, { TRS_QUEUE_DRAINED, "drained" })

TRACE_EVENT(trs_queue_state,
	    TP_PROTO(const struct trs_conn *conn, enum trs_queue_state old_state,
		     enum trs_queue_state new_state),
	    TP_ARGS(conn, old_state, new_state),
	    TP_STRUCT__entry(__array(u8, path, 4)
			     __field(u16, generation)
			     __field(u16, queue)
			     __field(u8, old_state)
			     __field(u8, new_state)),
	    TP_fast_assign(memcpy(__entry->path, &conn->link->name.path, 4);
			   __entry->generation = conn->link->name.generation;
			   __entry->queue = conn->index;
			   __entry->old_state = old_state;
			   __entry->new_state = new_state;),
	    TP_printk("link=%s.%u queue=%u %s -> %s", __print_hex_str(__entry->path, 4),
		      __entry->generation, __entry->queue,
		      trs_show_queue_state(__entry->old_state),
		      trs_show_queue_state(__entry->new_state)));

/* The number matches a message's post with its completion. */
DECLARE_EVENT_CLASS(trs_message,
		    TP_PROTO(const struct trs_conn *conn, u32 number, u32 nr_ops, u32 bytes),
		    TP_ARGS(conn, number, nr_ops, bytes),
		    TP_STRUCT__entry(__array(u8, path, 4)
				     __field(u16, generation)
				     __field(u16, queue)
				     __field(u32, number)
				     __field(u32, nr_ops)
				     __field(u32, bytes)),
		    TP_fast_assign(memcpy(__entry->path, &conn->link->name.path, 4);
				   __entry->generation = conn->link->name.generation;
				   __entry->queue = conn->index;
				   __entry->number = number;
				   __entry->nr_ops = nr_ops;
				   __entry->bytes = bytes;),
		    TP_printk("link=%s.%u queue=%u message=%u ops=%u bytes=%u",
			      __print_hex_str(__entry->path, 4), __entry->generation,
			      __entry->queue, __entry->number, __entry->nr_ops, __entry->bytes));

DEFINE_EVENT(trs_message, trs_send_post,
	     TP_PROTO(const struct trs_conn *conn, u32 number, u32 nr_ops, u32 bytes),
	     TP_ARGS(conn, number, nr_ops, bytes));

DEFINE_EVENT(trs_message, trs_send_done,
	     TP_PROTO(const struct trs_conn *conn, u32 number, u32 nr_ops, u32 bytes),
	     TP_ARGS(conn, number, nr_ops, bytes));

DEFINE_EVENT(trs_message, trs_receive,
	     TP_PROTO(const struct trs_conn *conn, u32 number, u32 nr_ops, u32 bytes),
	     TP_ARGS(conn, number, nr_ops, bytes));

/* The tag identifies an op's events, on both hosts. */
DECLARE_EVENT_CLASS(trs_op,
		    TP_PROTO(const struct trs_conn *conn, const struct trs_op *op),
		    TP_ARGS(conn, op),
		    TP_STRUCT__entry(__field(u64, tag)
				     __field(u64, offset)
				     __array(u8, path, 4)
				     __field(u16, generation)
				     __field(u16, queue)
				     __field(u32, len)
				     __field(u32, handle)
				     __field(int, status)
				     __field(u16, prio)
				     __field(u8, code)
				     __field(u8, flags)),
		    TP_fast_assign(__entry->tag = op->tag;
				   __entry->offset = op->cmd.offset;
				   memcpy(__entry->path, &conn->link->name.path, 4);
				   __entry->generation = conn->link->name.generation;
				   __entry->queue = conn->index;
				   __entry->len = op->cmd.len;
				   __entry->handle = op->cmd.handle;
				   __entry->status = op->status;
				   __entry->prio = op->cmd.prio;
				   __entry->code = op->cmd.code;
				   __entry->flags = op->cmd.flags;),
		    TP_printk("link=%s.%u queue=%u tag=%llu code=%u flags=%#x prio=%#x handle=%u %llu+%u status=%d",
			      __print_hex_str(__entry->path, 4), __entry->generation,
			      __entry->queue, __entry->tag, __entry->code, __entry->flags,
			      __entry->prio, __entry->handle, __entry->offset, __entry->len,
			      __entry->status));

DEFINE_EVENT(trs_op, trs_request,
	     TP_PROTO(const struct trs_conn *conn, const struct trs_op *op),
	     TP_ARGS(conn, op));

DEFINE_EVENT(trs_op, trs_reply,
	     TP_PROTO(const struct trs_conn *conn, const struct trs_op *op),
	     TP_ARGS(conn, op));

DEFINE_EVENT(trs_op, trs_rdma_post,
	     TP_PROTO(const struct trs_conn *conn, const struct trs_op *op),
	     TP_ARGS(conn, op));

DEFINE_EVENT(trs_op, trs_rdma_done,
	     TP_PROTO(const struct trs_conn *conn, const struct trs_op *op),
	     TP_ARGS(conn, op));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH transport
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>

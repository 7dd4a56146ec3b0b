/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tracepoints. An export, a host and a session each appear as the start of their UUID. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM trs

#if !defined(TRS_BLKDEV_SERVER_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define TRS_BLKDEV_SERVER_TRACE_H

#include <linux/tracepoint.h>

#include "grant.h"
#include "types.h"

TRACE_DEFINE_ENUM(TRS_EXPORT_NEW);
TRACE_DEFINE_ENUM(TRS_EXPORT_LIVE);
TRACE_DEFINE_ENUM(TRS_EXPORT_NO_DEVICE);
TRACE_DEFINE_ENUM(TRS_EXPORT_DELETING);
TRACE_DEFINE_ENUM(TRS_EXPORT_RELEASED);

#define show_export_state(value) __print_symbolic(value, \
	{ TRS_EXPORT_NEW, "new" }, \
	{ TRS_EXPORT_LIVE, "live" }, \
	{ TRS_EXPORT_NO_DEVICE, "no_device" }, \
	{ TRS_EXPORT_DELETING, "deleting" }, \
	{ TRS_EXPORT_RELEASED, "released" })

TRACE_DEFINE_ENUM(TRS_GRANT_PROBE_WRITER);
TRACE_DEFINE_ENUM(TRS_GRANT_NEW);
TRACE_DEFINE_ENUM(TRS_GRANT_CHANGE_SHARING);
TRACE_DEFINE_ENUM(TRS_GRANT_RESUME);
TRACE_DEFINE_ENUM(TRS_GRANT_RESUME_ACCEPT_LOSS);
TRACE_DEFINE_ENUM(TRS_GRANT_RESUME_DISPROVE_LOSS);
TRACE_DEFINE_ENUM(TRS_GRANT_REJECT_REVOKED);
TRACE_DEFINE_ENUM(TRS_GRANT_REJECT_NOT_READMITTED);
TRACE_DEFINE_ENUM(TRS_GRANT_REJECT_BUSY);
TRACE_DEFINE_ENUM(TRS_GRANT_REJECT_NOT_SHARED);
TRACE_DEFINE_ENUM(TRS_GRANT_REJECT_FULL);
TRACE_DEFINE_ENUM(TRS_GRANT_REJECT_LOSS);

#define show_grant_action(value) __print_symbolic(value, \
	{ TRS_GRANT_PROBE_WRITER, "probe_writer" }, \
	{ TRS_GRANT_NEW, "new" }, \
	{ TRS_GRANT_CHANGE_SHARING, "change_sharing" }, \
	{ TRS_GRANT_RESUME, "resume" }, \
	{ TRS_GRANT_RESUME_ACCEPT_LOSS, "resume_accept_loss" }, \
	{ TRS_GRANT_RESUME_DISPROVE_LOSS, "resume_disprove_loss" }, \
	{ TRS_GRANT_REJECT_REVOKED, "reject_revoked" }, \
	{ TRS_GRANT_REJECT_NOT_READMITTED, "reject_not_readmitted" }, \
	{ TRS_GRANT_REJECT_BUSY, "reject_busy" }, \
	{ TRS_GRANT_REJECT_NOT_SHARED, "reject_not_shared" }, \
	{ TRS_GRANT_REJECT_FULL, "reject_full" }, \
	{ TRS_GRANT_REJECT_LOSS, "reject_loss" })

TRACE_EVENT(trs_export_state,
	    TP_PROTO(const struct trs_export *export),
	    TP_ARGS(export),
	    TP_STRUCT__entry(__array(u8, export, 4)
			     __field(u8, old_state)
			     __field(u8, new_state)),
	    TP_fast_assign(memcpy(__entry->export, &export->uuid, 4);
			   __entry->old_state = export->previous_state;
			   __entry->new_state = export->state;),
	    TP_printk("export=%s %s -> %s", __print_hex_str(__entry->export, 4),
		      show_export_state(__entry->old_state),
		      show_export_state(__entry->new_state)));

/* The result of an OPEN for writing. @epoch is zero if it failed. */
TRACE_EVENT(trs_writer_grant,
	    TP_PROTO(const struct trs_export *export, const struct trs_mapping *mapping,
		     enum trs_grant_action action, __le64 epoch, int status),
	    TP_ARGS(export, mapping, action, epoch, status),
	    TP_STRUCT__entry(__field(u64, epoch)
			     __array(u8, export, 4)
			     __array(u8, host, 4)
			     __array(u8, session, 4)
			     __field(int, status)
			     __field(u8, action)),
	    TP_fast_assign(__entry->epoch = le64_to_cpu(epoch);
			   memcpy(__entry->export, &export->uuid, 4);
			   memcpy(__entry->host, &mapping->login->host_id, 4);
			   memcpy(__entry->session, mapping->session, 4);
			   __entry->status = status;
			   __entry->action = action;),
	    TP_printk("export=%s host=%s session=%s %s epoch=%llu status=%d",
		      __print_hex_str(__entry->export, 4), __print_hex_str(__entry->host, 4),
		      __print_hex_str(__entry->session, 4), show_grant_action(__entry->action),
		      __entry->epoch, __entry->status));

/* @count is the export's number of fenced writes after the event. */
DECLARE_EVENT_CLASS(trs_fenced_write,
		    TP_PROTO(const struct trs_export *export, const struct trs_op *op, int count),
		    TP_ARGS(export, op, count),
		    TP_STRUCT__entry(__field(u64, offset)
				     __array(u8, export, 4)
				     __field(u32, len)
				     __field(u32, handle)
				     __field(int, count)),
		    TP_fast_assign(__entry->offset = op->cmd.offset;
				   memcpy(__entry->export, &export->uuid, 4);
				   __entry->len = op->cmd.len;
				   __entry->handle = op->cmd.handle;
				   __entry->count = count;),
		    TP_printk("export=%s handle=%u %llu+%u fenced_writes=%d",
			      __print_hex_str(__entry->export, 4), __entry->handle,
			      __entry->offset, __entry->len, __entry->count));

DEFINE_EVENT(trs_fenced_write, trs_write_fenced,
	     TP_PROTO(const struct trs_export *export, const struct trs_op *op, int count),
	     TP_ARGS(export, op, count));

DEFINE_EVENT(trs_fenced_write, trs_fenced_write_done,
	     TP_PROTO(const struct trs_export *export, const struct trs_op *op, int count),
	     TP_ARGS(export, op, count));

#endif

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>

/* SPDX-License-Identifier: GPL-2.0-or-later */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM trs

#if !defined(TRS_DISK_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define TRS_DISK_TRACE_H

#include <linux/tracepoint.h>

#include "types.h"

TRACE_DEFINE_ENUM(TRS_DISK_OPENING);
TRACE_DEFINE_ENUM(TRS_DISK_OPEN);
TRACE_DEFINE_ENUM(TRS_DISK_REJECTED);
TRACE_DEFINE_ENUM(TRS_DISK_FAILED);

#define show_disk_state(state) \
	__print_symbolic(state, { TRS_DISK_OPENING, "opening" }, { TRS_DISK_OPEN, "open" }, \
			 { TRS_DISK_REJECTED, "rejected" }, { TRS_DISK_FAILED, "failed" })

/* The index is -1 until the first OPEN has succeeded. */
TRACE_EVENT(trs_disk_state,
	    TP_PROTO(const struct trs_disk *disk, enum trs_disk_state state,
		     enum trs_error_code error_code),
	    TP_ARGS(disk, state, error_code),
	    TP_STRUCT__entry(__field(int, index)
			     __field(u8, old_state)
			     __field(u8, state)
			     __array(char, error_code, 20)),
	    TP_fast_assign(__entry->index = disk->index;
			   __entry->old_state = disk->state;
			   __entry->state = state;
			   strscpy(__entry->error_code, trs_get_error_code_name(error_code), 20);),
	    TP_printk("disk=%d %s -> %s error_code=%s", __entry->index,
		      show_disk_state(__entry->old_state), show_disk_state(__entry->state),
		      __entry->error_code));

TRACE_EVENT(trs_mirror_leg_state,
	    TP_PROTO(const struct trs_disk *disk, const char *state),
	    TP_ARGS(disk, state),
	    TP_STRUCT__entry(__field(int, index)
			     __array(char, state, 12)),
	    TP_fast_assign(__entry->index = disk->index;
			   strscpy(__entry->state, state, 12);),
	    TP_printk("disk=%d %s", __entry->index, __entry->state));

#endif

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_REVALIDATE_H
#define TRS_DISK_REVALIDATE_H

#include "../../transport/error.h"

enum trs_disk_state {
	TRS_DISK_OPENING,	/* I/O waits for an OPEN */
	TRS_DISK_OPEN,
	TRS_DISK_REJECTED,	/* the OPEN is retried, and I/O waits until no_path_timeout */
	TRS_DISK_FAILED,	/* I/O fails until a remap */
};

/* The cause of TRS_DISK_FAILED. Users see the names from trs_get_error_code_name(). */
enum trs_error_code {
	TRS_ERROR_NONE,
	TRS_ERROR_CACHE_LOST,
	TRS_ERROR_WRITER_REVOKED,
	TRS_ERROR_IDENTITY_CHANGED,
	TRS_ERROR_CAPACITY_REDUCED,
	TRS_ERROR_DEVICE_REMOVED,
	TRS_ERROR_PROTOCOL,
	TRS_ERROR_OPEN_REFUSED,
};

/* What a map or a remap waits for. */
enum trs_disk_action {
	TRS_ACTION_NONE,
	TRS_ACTION_REVALIDATE,
	TRS_ACTION_RESET,	/* request a new grant, and accept the export as it is */
};

/* A disk as the decisions below see it. */
struct trs_disk_snapshot {
	const struct trs_disk_info *info;	/* as last accepted; zeroed before that */
	enum trs_disk_state state;
	enum trs_error_code error_code;
	enum trs_access access;
	u32 max_io;
	bool is_write_through;
	bool has_unflushed_writes;
	bool is_reset;				/* the command serves TRS_ACTION_RESET */
	bool readmit;				/* the map option */
};

struct trs_disk_decision {
	enum trs_disk_state state;
	enum trs_error_code error_code;
	int result;		/* if 0, the response's description is accepted */
	bool keeps_reason;	/* a refused remap leaves the cause of the failure */
};

const char *trs_get_error_code_name(enum trs_error_code error_code);
bool trs_disk_is_valid_transition(enum trs_disk_state from, enum trs_disk_state to);
void trs_disk_prepare_open(const struct trs_disk_snapshot *disk, struct trs_open *open);
enum trs_access trs_disk_get_granted_access(enum trs_access access,
					    const struct trs_disk_info *info);
struct trs_disk_decision trs_disk_decide(const struct trs_disk_snapshot *disk, int status,
					 const struct trs_admin_response *response,
					 struct trs_error *error);

#endif

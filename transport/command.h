/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The commands that a client sends to a server, in any protocol.
 *
 * The codes and the structures of admin commands are also the native protocol's wire format.
 * Another protocol translates to and from them. Text fields are NUL-terminated, and unused bytes
 * are zero.
 */
#ifndef TRS_COMMAND_H
#define TRS_COMMAND_H

#include <linux/types.h>
#include <linux/uuid.h>

#include "constants.h"

enum trs_code {
	TRS_READ		= 1,
	TRS_WRITE		= 2,
	TRS_FLUSH		= 3,
	TRS_DISCARD		= 4,
	TRS_SECURE_ERASE	= 5,
	TRS_WRITE_ZEROES	= 6,

	/* Admin commands: a union trs_admin_request, and a struct trs_admin_response in reply. */
	TRS_LOGIN		= 16,	/* first on every path */
	TRS_AUTH		= 17,	/* second, if the login named a key */
	TRS_FENCE		= 18,	/* stop a path; later I/O waits for its writes */
	TRS_OPEN		= 19,	/* bind a handle, which the client picks, to an export */
	TRS_QUERY		= 20,	/* describe a handle's export again */
	TRS_CLOSE		= 21,
	TRS_RESERVATION		= 22,	/* read or change an export's persistent reservation */
	TRS_LIST		= 23,	/* describe the next export that the session may open */
	TRS_SET_ACCESS		= 24,	/* change the access mode of a handle */
	TRS_CHANGE_KEY		= 25,	/* let links with another key join the session */
	TRS_LABEL		= 26,	/* read or write the label in an export's metadata */
	TRS_REPORT_PATHS	= 27,	/* tell the server which paths the client has lost */

	/* Unsolicited, from the server: the state of this handle has changed. */
	TRS_ASYNC_EVENT		= 32,
};

#define TRS_CMD_FUA		0x01
#define TRS_CMD_SYNC		0x02
#define TRS_CMD_NOUNMAP		0x04
#define TRS_CMD_FLAGS		0x07

/* With TRS_FEATURE_THROTTLE, the status of an I/O that exceeds the export's limits: retry it. */
#define TRS_THROTTLED		(-EXFULL)

/* With TRS_FEATURE_PATH_DENIAL: the export denies this admin command's link, but not another. */
#define TRS_PATH_DENIED		(-EADDRNOTAVAIL)

#define TRS_MAX_BLOCK		65536	/* a disk's logical block, in bytes */

struct trs_cmd {
	u64 offset;	/* bytes */
	u32 len;	/* bytes; 0 for a flush or an admin command */
	u32 handle;
	u16 prio;	/* class << 13 | level, as in ioprio_set(2) */
	u8 code;
	u8 flags;
};

static inline bool trs_is_admin_cmd(u8 code)
{
	return code >= TRS_LOGIN && code <= TRS_REPORT_PATHS;
}

static inline bool trs_has_data(u8 code)
{
	return code == TRS_READ || code == TRS_WRITE;
}

static inline u32 trs_get_data_len(const struct trs_cmd *cmd)
{
	return trs_has_data(cmd->code) ? cmd->len : 0;
}

static inline bool trs_changes_disk(u8 code)
{
	return code == TRS_WRITE || (code >= TRS_DISCARD && code <= TRS_WRITE_ZEROES);
}

enum trs_access {
	TRS_ACCESS_RO		= 0,
	TRS_ACCESS_RW		= 1,
	TRS_ACCESS_MIGRATION	= 2,
	TRS_ACCESS_SHARED	= 3,
};

struct trs_login_request {
	char sessname[TRS_NAME_SIZE];
	char hostname[TRS_HOSTNAME_SIZE];
	char key[TRS_KEY_NAME_SIZE];
	uuid_t host_id;
	uuid_t boot_id;		/* differs for a duplicate or rebooted host */
	u8 nonce[TRS_NONCE_SIZE];
};

/* Identifies one link of a path. */
struct trs_fence {
	uuid_t path;
	__le16 generation;
};

/* The paths that are down, other than those that the client's administrator has stopped. */
struct trs_path_report {
	__le32 sequence;	/* increases, since a failed link may deliver a report late */
	__le32 lost_count;
	char names[448];	/* as many as fit, separated by spaces */
};

#define TRS_OPEN_READMIT	0x01	/* the administrator overrides a revoke of this host */
#define TRS_OPEN_ACCEPT_LOSS	0x02	/* the administrator acknowledges the data loss */
#define TRS_OPEN_ALL_FLUSHED	0x04	/* a flush covered every write of the resumed grant */

/* Also the argument of TRS_CLOSE (name and mapping_id) and of TRS_SET_ACCESS (access). */
struct trs_open {
	char name[TRS_NAME_SIZE];
	uuid_t uuid;		/* the expected disk, or zero for any */
	__le64 epoch;		/* of the grant to resume, or zero for a new one */
	__le32 mapping_id;	/* constant across reopens; ends its old handle */
	u8 access;
	u8 flags;		/* unknown ones are ignored */
	u8 reserved[2];
};

enum trs_reservation_action {
	TRS_RESERVATION_READ,
	TRS_RESERVATION_REGISTER,
	TRS_RESERVATION_REGISTER_IGNORE_KEY,
	TRS_RESERVATION_RESERVE,
	TRS_RESERVATION_RELEASE,
	TRS_RESERVATION_PREEMPT,
	TRS_RESERVATION_PREEMPT_ABORT,
	TRS_RESERVATION_CLEAR,
};

/* The numbers are those of enum pr_type. */
enum trs_reservation_type {
	TRS_UNRESERVED,
	TRS_WRITE_EXCLUSIVE,
	TRS_EXCLUSIVE_ACCESS,
	TRS_WRITE_EXCLUSIVE_REG_ONLY,
	TRS_EXCLUSIVE_ACCESS_REG_ONLY,
	TRS_WRITE_EXCLUSIVE_ALL_REGS,
	TRS_EXCLUSIVE_ACCESS_ALL_REGS,
};

struct trs_reservation_request {
	__le64 command_id;	/* random and nonzero; a retry repeats it */
	__le64 key;		/* the host's registered key */
	__le64 action_key;	/* the key to register or to preempt */
	__le32 type;
	u8 action;
	u8 first_key_index;	/* TRS_RESERVATION_READ */
	u8 reserved[2];
};

#define TRS_LABEL_SIZE		192

enum trs_label_action {
	TRS_LABEL_READ,
	TRS_LABEL_WRITE,
};

struct trs_label_request {
	__le64 sequence;	/* increases, since a failed link may deliver a command late */
	u8 action;
	u8 reserved[7];
	u8 label[TRS_LABEL_SIZE];	/* opaque to the server */
};

union trs_admin_request {
	struct trs_login_request login;
	u8 mac[TRS_MAC_SIZE];
	struct trs_fence fence;
	__le32 list_cursor;			/* zero, or that of the previous entry */
	char key[TRS_KEY_NAME_SIZE];		/* TRS_CHANGE_KEY */
	struct trs_reservation_request reservation;
	struct trs_label_request label;
	struct trs_path_report path_report;
	struct trs_open open;
};

/* The response to TRS_LOGIN and TRS_AUTH. */
struct trs_login_response {
	uuid_t host_id;
	uuid_t boot_id;
	__le64 state;		/* changes with a new session or an async event */
	u8 nonce[TRS_NONCE_SIZE];
	u8 mac[TRS_MAC_SIZE];
};

#define TRS_DISK_WRITE_CACHE	0x01
#define TRS_DISK_FUA		0x02
#define TRS_DISK_ROTATIONAL	0x04
#define TRS_DISK_TWO_WRITERS	0x08
#define TRS_DISK_READ_ONLY	0x10	/* the device of a writable handle is read-only */
#define TRS_DISK_DATA_LOSS	0x20	/* a cache loss is unacknowledged */
/* The server flushes by itself, counts only losses of written data, and applies FUA to ranges. */
#define TRS_DISK_MANAGES_CACHE	0x40
/* Set by a protocol whose server does not report cache_losses. */
#define TRS_DISK_NO_LOSS_COUNT	0x80
#define TRS_DISK_SHARED		0x100	/* the handle is a shared writer's; implies TWO_WRITERS */

/* The export has a persistent reservation, and what that denies to the handle's host. */
#define TRS_DISK_RESERVED	0x1000
#define TRS_DISK_WRITE_CONFLICT	0x2000
#define TRS_DISK_READ_CONFLICT	0x4000

/* The response to TRS_OPEN and TRS_QUERY. Sizes are in bytes. */
struct trs_disk_info {
	uuid_t uuid;
	__le64 size;
	__le64 epoch;
	__le64 cache_losses;	/* changes if acknowledged writes may have been lost */
	__le64 clean_stops;	/* changes after a stop that left no write unflushed */
	__le32 logical_block;
	__le32 physical_block;
	__le32 alignment;
	__le32 io_min;
	__le32 io_opt;
	__le32 max_discard;
	__le32 discard_granularity;
	__le32 discard_alignment;
	__le32 max_secure_erase;
	__le32 max_write_zeroes;
	__le32 flags;
	__le32 reserved;
};

#define TRS_KEYS_PER_REPORT	11

/* The response to TRS_RESERVATION_READ. */
struct trs_reservation_report {
	__le64 holder_key;	/* zero for the all-registrants types */
	__le32 generation;	/* changes whenever the keys do */
	u8 type;
	u8 key_count;		/* of all registrants */
	u8 reserved[2];
	__le64 keys[TRS_KEYS_PER_REPORT];	/* from first_key_index */
};

/* An export's rate limits. Zero is unlimited, and an older server sends zeros. */
struct trs_wire_limits {
	__le32 max_iops;
	__le32 max_bandwidth_kib;	/* per second, rounded up */
};

#define TRS_ENTRY_READ_ONLY	0x01
#define TRS_ENTRY_SHARED	0x02
#define TRS_ENTRY_HAS_WRITER	0x04

/* With export_name, the response to TRS_LIST. */
struct trs_export_entry {
	uuid_t uuid;
	__le64 size;
	__le32 cursor;		/* increases; zero if no export is left */
	__le32 flags;		/* unknown ones are ignored */
};

/* The server's index for a link, in the response that joins the link to its session. */
struct trs_link_admission {
	u8 index;
	u8 is_denied;		/* by an export that the session has open */
};

struct trs_admin_response {
	union {
		char error_message[TRS_ERROR_SIZE];	/* if the command failed */
		char export_name[TRS_NAME_SIZE];
		u8 label[TRS_LABEL_SIZE];
		/* These two need TRS_FEATURE_PATH_DENIAL, and are otherwise zero. */
		struct trs_link_admission admission;
		__le32 denied_links[TRS_MAX_LINKS / 32];	/* with disk: a bitmap of indexes */
	};
	union {
		struct trs_export_entry entry;
		struct trs_login_response login;
		struct trs_reservation_report reservation;
		struct {
			struct trs_disk_info disk;
			struct trs_wire_limits limits;
		};
	};
};

struct trs_admin_cmd {
	union trs_admin_request request;
	struct trs_admin_response response;
};

/*
 * Pure validation of received data. Each returns NULL or an error message. Valid text is printable
 * ASCII.
 */
const char *trs_check_session_name(const char *name);
const char *trs_check_export_name(const char *name);
const char *trs_check_device_path(const char *name);
const char *trs_check_key_name(const char *name);
const char *trs_check_cmd(const struct trs_cmd *cmd);
const char *trs_check_admin_request(u8 code, const union trs_admin_request *request);
const char *trs_check_disk_info(const struct trs_disk_info *info);
const char *trs_check_reservation_report(const struct trs_reservation_report *report);
const char *trs_check_export_entry(const struct trs_admin_response *response, u32 list_cursor);

void trs_sanitize_string(char *text, size_t size);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* RNBD's messages, which RTRS requests carry, and their translation to and from commands. */
#ifndef TRS_RNBD_H
#define TRS_RNBD_H

#include "wire.h"

#define TRS_RNBD_VERSION	2

enum trs_rnbd_type {
	TRS_RNBD_VERSIONS	= 0,	/* "session info" */
	TRS_RNBD_VERSIONS_REPLY	= 1,
	TRS_RNBD_OPEN		= 2,
	TRS_RNBD_OPEN_REPLY	= 3,
	TRS_RNBD_IO		= 4,
	TRS_RNBD_CLOSE		= 5,
};

/* Also its reply. */
struct trs_rnbd_versions {
	__le16 type;
	__le16 padding;
	u8 version;
	u8 reserved[31];
};

struct trs_rnbd_open {
	__le16 type;
	__le16 padding;
	u8 access;			/* numbered as enum trs_access */
	u8 reserved;
	char name[TRS_NAME_MAX + 1];
	u8 more_reserved[3];
};

#define TRS_RNBD_HAS_FUA	0x01
#define TRS_RNBD_HAS_CACHE	0x02

struct trs_rnbd_open_reply {
	__le16 type;
	__le16 padding;
	__le32 device;
	__le64 sectors;
	__le32 max_sectors;
	__le32 max_zeroes_sectors;
	__le32 max_discard_sectors;
	__le32 discard_granularity;
	__le32 discard_alignment;
	__le16 physical_block;
	__le16 logical_block;
	__le16 max_segments;
	__le16 secure_erase;
	u8 obsolete;
	u8 cache;
	u8 reserved[10];
};

#define TRS_RNBD_OP_MASK	0x0ff
#define TRS_RNBD_SYNC		0x100
#define TRS_RNBD_FUA		0x200
#define TRS_RNBD_PREFLUSH	0x400
#define TRS_RNBD_NOUNMAP	0x800

/* Version 1 ends before prio. */
struct trs_rnbd_io {
	__le16 type;
	__le16 padding;
	__le32 device;
	__le64 sector;
	__le32 op;
	__le32 len;
	__le16 prio;
	u8 reserved[6];
};

struct trs_rnbd_close {
	__le16 type;
	__le16 padding;
	__le32 device;
};

union trs_rnbd_message {
	__le16 type;
	struct trs_rnbd_versions versions;
	struct trs_rnbd_open open;
	struct trs_rnbd_io io;
	struct trs_rnbd_close close;
};

union trs_rnbd_reply {
	struct trs_rnbd_versions versions;
	struct trs_rnbd_open_reply open;
};

/* All pure. A client's encoders also set the direction and the lengths in @request. */
void trs_rnbd_encode_io(const struct trs_cmd *cmd, u32 device, struct trs_rnbd_io *io,
			struct trs_rtrs_request *request);
void trs_rnbd_encode_admin_cmd(enum trs_rnbd_type type, const struct trs_open *open, u32 device,
			       union trs_rnbd_message *message, struct trs_rtrs_request *request);
/* Returns the device ID. The caller must still validate @info with trs_check_disk_info(). */
u32 trs_rnbd_decode_open_reply(const struct trs_rnbd_open_reply *reply, struct trs_disk_info *info);

/* A server's device ID, handle and mapping_id for the export @name; stable across restarts. */
u32 trs_rnbd_get_device_id(const char *name);
/*
 * Decodes the message in @chunk into @cmd, and into @open for an admin command. The version
 * exchange is decoded as TRS_QUERY. Returns the errno for the response.
 */
int trs_rnbd_decode(const void *chunk, const struct trs_rtrs_request *request, struct trs_cmd *cmd,
		    struct trs_open *open);
/* For an admin command that succeeded. Returns the reply's length. */
u32 trs_rnbd_encode_reply(const struct trs_cmd *cmd, const struct trs_disk_info *info, u32 max_io,
			  union trs_rnbd_reply *reply);

#endif

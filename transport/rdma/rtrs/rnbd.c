// SPDX-License-Identifier: GPL-2.0-or-later
/* Pure: also compiled in user space. */
#include <linux/crc32.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "rnbd.h"

#define MAX_BLOCK_SIZE	32768	/* the largest that fits in 16 bits */
#define SECTOR_BITS	9

static_assert(sizeof(struct trs_rnbd_versions) == 36);
static_assert(sizeof(struct trs_rnbd_open) == TRS_RTRS_MAX_MESSAGE);
static_assert(sizeof(struct trs_rnbd_open_reply) == 56);
static_assert(sizeof(struct trs_rnbd_io) == 32);
static_assert(sizeof(struct trs_rnbd_close) == 8);
/* RNBD has the same operations in the same order, from 0. */
static_assert(TRS_WRITE_ZEROES - TRS_READ == 5);

void trs_rnbd_encode_io(const struct trs_cmd *cmd, u32 device, struct trs_rnbd_io *io,
			struct trs_rtrs_request *request)
{
	bool writes = cmd->code == TRS_WRITE || cmd->code == TRS_WRITE_ZEROES;
	u32 op = cmd->code - TRS_READ;

	if (cmd->flags & TRS_CMD_SYNC)
		op |= TRS_RNBD_SYNC;
	if (cmd->code == TRS_FLUSH || (writes && (cmd->flags & TRS_CMD_FUA)))
		op |= TRS_RNBD_FUA;
	if (cmd->flags & TRS_CMD_NOUNMAP)
		op |= TRS_RNBD_NOUNMAP;
	*io = (struct trs_rnbd_io) {
		.type = cpu_to_le16(TRS_RNBD_IO),
		.device = cpu_to_le32(device),
		.sector = cpu_to_le64(cmd->offset >> SECTOR_BITS),
		.op = cpu_to_le32(op),
		.len = cpu_to_le32(cmd->len),
		.prio = cpu_to_le16(cmd->prio),
	};
	*request = (struct trs_rtrs_request) {
		.data_len = trs_get_data_len(cmd),
		.message_len = sizeof(*io),
		.is_read = !trs_changes_disk(cmd->code),
	};
}

void trs_rnbd_encode_admin_cmd(enum trs_rnbd_type type, const struct trs_open *open, u32 device,
			       union trs_rnbd_message *message, struct trs_rtrs_request *request)
{
	memset(message, 0, sizeof(*message));
	message->type = cpu_to_le16(type);
	*request = (struct trs_rtrs_request) { .is_read = type != TRS_RNBD_CLOSE };
	if (type == TRS_RNBD_VERSIONS) {
		message->versions.version = TRS_RNBD_VERSION;
		request->message_len = sizeof(message->versions);
		request->data_len = sizeof(message->versions);
	} else if (type == TRS_RNBD_OPEN) {
		message->open.access = open->access;
		memcpy(message->open.name, open->name, strnlen(open->name, TRS_NAME_MAX));
		request->message_len = sizeof(message->open);
		request->data_len = sizeof(struct trs_rnbd_open_reply);
	} else {
		message->close.device = cpu_to_le32(device);
		request->message_len = sizeof(message->close);
	}
}

static __le32 get_range_bytes(__le32 sectors)
{
	u64 bytes = (u64)le32_to_cpu(sectors) << SECTOR_BITS;

	return cpu_to_le32(bytes < TRS_MAX_RANGE ? bytes : TRS_MAX_RANGE);
}

u32 trs_rnbd_decode_open_reply(const struct trs_rnbd_open_reply *reply, struct trs_disk_info *info)
{
	u16 logical = le16_to_cpu(reply->logical_block);
	u16 physical = le16_to_cpu(reply->physical_block);
	u64 sectors = le64_to_cpu(reply->sectors);

	*info = (struct trs_disk_info) {
		.size = cpu_to_le64(sectors >> (64 - SECTOR_BITS) ? ~0ULL : sectors << SECTOR_BITS),
		.logical_block = cpu_to_le32(logical),
		.physical_block = cpu_to_le32(physical > logical ? physical : logical),
		.max_discard = get_range_bytes(reply->max_discard_sectors),
		.discard_granularity = reply->discard_granularity,
		.discard_alignment = reply->discard_alignment,
		.max_write_zeroes = get_range_bytes(reply->max_zeroes_sectors),
	};
	if (reply->cache & TRS_RNBD_HAS_CACHE)
		info->flags |= cpu_to_le32(TRS_DISK_WRITE_CACHE);
	if (reply->cache & TRS_RNBD_HAS_FUA)
		info->flags |= cpu_to_le32(TRS_DISK_FUA);
	if (reply->secure_erase)
		info->max_secure_erase = info->max_discard;
	return le32_to_cpu(reply->device);
}

u32 trs_rnbd_get_device_id(const char *name)
{
	return (crc32_le(~0U, (const u8 *)name, strlen(name)) >> 1) ?: 1;
}

static int decode_io(const struct trs_rnbd_io *io, const struct trs_rtrs_request *request,
		     struct trs_cmd *cmd)
{
	u32 op = le32_to_cpu(io->op), data_len;

	if (request->message_len < offsetof(struct trs_rnbd_io, prio))
		return -EINVAL;
	if ((op & TRS_RNBD_OP_MASK) > TRS_WRITE_ZEROES - TRS_READ)
		return -EOPNOTSUPP;
	cmd->code = TRS_READ + (op & TRS_RNBD_OP_MASK);
	cmd->handle = le32_to_cpu(io->device);
	if (cmd->code == TRS_FLUSH)
		return 0;
	/* No client combines a flush with a write, and ignoring the flush would lose data. */
	if (op & TRS_RNBD_PREFLUSH)
		return -EOPNOTSUPP;
	cmd->offset = le64_to_cpu(io->sector) << SECTOR_BITS;
	cmd->len = le32_to_cpu(io->len);
	cmd->prio = le16_to_cpu(io->prio);
	cmd->flags = (op & TRS_RNBD_SYNC ? TRS_CMD_SYNC : 0) |
		     (op & TRS_RNBD_FUA ? TRS_CMD_FUA : 0) |
		     (op & TRS_RNBD_NOUNMAP ? TRS_CMD_NOUNMAP : 0);
	data_len = trs_get_data_len(cmd);
	if (le64_to_cpu(io->sector) >> (64 - SECTOR_BITS) || trs_check_cmd(cmd) ||
	    request->data_len != data_len || request->is_read == trs_changes_disk(cmd->code) ||
	    (request->is_read && request->reply_len < data_len))
		return -EINVAL;
	return 0;
}

static int decode_open(const struct trs_rnbd_open *message, struct trs_cmd *cmd,
		       struct trs_open *open)
{
	if (message->access > TRS_ACCESS_MIGRATION)
		return -EINVAL;
	if (trs_check_device_path(message->name))
		return -ENOENT;
	memcpy(open->name, message->name, strnlen(message->name, TRS_NAME_MAX));
	open->access = message->access;
	cmd->code = TRS_OPEN;
	cmd->handle = trs_rnbd_get_device_id(open->name);
	return 0;
}

static int decode_admin_cmd(const union trs_rnbd_message *message,
			    const struct trs_rtrs_request *request, struct trs_cmd *cmd,
			    struct trs_open *open)
{
	switch (le16_to_cpu(message->type)) {
	case TRS_RNBD_VERSIONS:
		cmd->code = TRS_QUERY;
		cmd->handle = message->versions.version;
		return request->reply_len < sizeof(struct trs_rnbd_versions) ? -EINVAL : 0;
	case TRS_RNBD_OPEN:
		return request->reply_len < sizeof(struct trs_rnbd_open_reply) ? -EINVAL :
		       decode_open(&message->open, cmd, open);
	case TRS_RNBD_CLOSE:
		cmd->code = TRS_CLOSE;
		cmd->handle = le32_to_cpu(message->close.device);
		/* No export has this name, so the handle alone identifies the export. */
		open->name[0] = '.';
		return request->message_len < sizeof(message->close) ? -EINVAL : 0;
	default:
		return -EINVAL;
	}
}

int trs_rnbd_decode(const void *chunk, const struct trs_rtrs_request *request, struct trs_cmd *cmd,
		    struct trs_open *open)
{
	u32 len = request->message_len;
	union trs_rnbd_message message;
	int err;

	*cmd = (struct trs_cmd) { };
	memset(&message.io, 0, sizeof(message.io));
	len = len < sizeof(message) ? len : sizeof(message);
	memcpy(&message, chunk + request->data_len, len);
	if (le16_to_cpu(message.type) == TRS_RNBD_IO)
		return decode_io(&message.io, request, cmd);

	memset((u8 *)&message + len, 0, sizeof(message) - len);
	memset(open, 0, sizeof(*open));
	err = decode_admin_cmd(&message, request, cmd, open);
	open->mapping_id = cpu_to_le32(cmd->handle);
	return err;
}

static __le32 get_range_sectors(__le32 bytes)
{
	return cpu_to_le32(le32_to_cpu(bytes) >> SECTOR_BITS);
}

static void encode_disk(const struct trs_disk_info *info, struct trs_rnbd_open_reply *reply)
{
	u32 physical = le32_to_cpu(info->physical_block), flags = le32_to_cpu(info->flags);

	reply->sectors = cpu_to_le64(le64_to_cpu(info->size) >> SECTOR_BITS);
	reply->max_zeroes_sectors = get_range_sectors(info->max_write_zeroes);
	reply->max_discard_sectors = get_range_sectors(info->max_discard);
	reply->discard_granularity = info->discard_granularity;
	reply->discard_alignment = info->discard_alignment;
	reply->physical_block = cpu_to_le16(physical < MAX_BLOCK_SIZE ? physical : MAX_BLOCK_SIZE);
	/* A larger block size truncates to 0, which clients reject. */
	reply->logical_block = cpu_to_le16((u16)le32_to_cpu(info->logical_block));
	/* Secure erase is not advertised: the client in Linux 6.12 crashes when it sends one. */
	reply->cache = (flags & TRS_DISK_WRITE_CACHE ? TRS_RNBD_HAS_CACHE : 0) |
		       (flags & TRS_DISK_FUA ? TRS_RNBD_HAS_FUA : 0);
}

u32 trs_rnbd_encode_reply(const struct trs_cmd *cmd, const struct trs_disk_info *info, u32 max_io,
			  union trs_rnbd_reply *reply)
{
	memset(reply, 0, sizeof(*reply));
	if (cmd->code == TRS_CLOSE)
		return 0;
	if (cmd->code == TRS_QUERY) {
		reply->versions.type = cpu_to_le16(TRS_RNBD_VERSIONS_REPLY);
		reply->versions.version = cmd->handle < TRS_RNBD_VERSION ? cmd->handle :
									   TRS_RNBD_VERSION;
		return sizeof(reply->versions);
	}
	reply->open.type = cpu_to_le16(TRS_RNBD_OPEN_REPLY);
	reply->open.device = cpu_to_le32(cmd->handle);
	reply->open.max_sectors = cpu_to_le32(max_io >> SECTOR_BITS);
	reply->open.max_segments = cpu_to_le16(max_io >> SECTOR_BITS);
	encode_disk(info, &reply->open);
	return sizeof(reply->open);
}

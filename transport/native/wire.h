/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The native protocol's messages. Each is one SEND:
 *
 *	payloads | descriptors | extensions | header
 *
 * Payloads come first, in the order of the descriptors and with no padding, so that they arrive
 * aligned. docs/protocol.md has the rules.
 */
#ifndef TRS_NATIVE_WIRE_H
#define TRS_NATIVE_WIRE_H

#include "../command.h"

#define TRS_WIRE_PAGE		4096
#define TRS_MAX_DESCRIPTORS	64
#define TRS_MAX_FRAGMENTS	8	/* of one write */
#define TRS_INITIAL_CREDITS	4	/* a client starts with these, a server with none */
#define TRS_MAX_CREDITS		255	/* that an end may hold */
#define TRS_MAX_OUTSTANDING	16384	/* requests on one connection */

#define TRS_HEADER_PING		0x01
#define TRS_HEADER_PONG		0x02

struct trs_header {
	__le32 length;		/* of the whole message */
	__le32 payload_len;
	__le16 nr_descriptors;
	__le16 extension_len;	/* a multiple of 8; version 1 skips them */
	__le16 credits;		/* receives posted since the last message */
	__le16 flags;
	__le32 reserved;
	__le32 checksum;	/* CRC-32 from the first descriptor up to here */
};

/* Beside TRS_CMD_FLAGS: a read's or write's data moves by RDMA, through addr and key. */
#define TRS_DESCRIPTOR_BULK		0x80
/* An inline write that the next one continues. Only the last fragment gets a reply. */
#define TRS_DESCRIPTOR_MORE_FRAGMENTS	0x40

/*
 * A request or a reply. Tags count up from 1 on each queue pair. A reply
 * repeats its request's tag, code, len and TRS_DESCRIPTOR_BULK.
 */
struct trs_descriptor {
	__le64 tag;
	__le64 offset;
	__le64 addr;
	__le32 key;
	__le32 handle;
	__le32 len;
	union {
		__le16 prio;
		__le16 status;
	};
	u8 code;
	u8 flags;
};

/* A message that passed trs_decode_message(): every payload lies inside it. */
struct trs_message {
	const struct trs_descriptor *descriptors;
	unsigned int nr_descriptors;
	unsigned int credits;
	unsigned int flags;
	unsigned int extension_len;
};

/* A payload starts at a multiple of this, which suits any block size that fits it. */
static inline u32 trs_get_payload_alignment(u32 len)
{
	len |= TRS_WIRE_PAGE;
	return len & -len;
}

static inline bool trs_is_inline_write(const struct trs_descriptor *descriptor)
{
	return descriptor->code == TRS_WRITE && !(descriptor->flags & TRS_DESCRIPTOR_BULK);
}

u32 trs_get_payload_len(const struct trs_descriptor *descriptor, bool is_reply);
void trs_decode_cmd(const struct trs_descriptor *descriptor, struct trs_cmd *cmd);

const char *trs_decode_message(const void *data, u32 len, bool is_reply, struct trs_message *msg);

u32 trs_finalize_message(struct trs_descriptor *descriptors, const struct trs_message *msg,
			 u32 payload_len);

u16 trs_errno_to_status(int err);
int trs_status_to_errno(u16 status);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The native protocol on TCP. After the handshake, each direction of a socket is a stream of PDUs:
 *
 *	header | payload | payload digest
 *
 * The last is present only with TRS_FEATURE_DIGEST and a payload. docs/protocol.md has the rules.
 */
#ifndef TRS_TCP_PDU_H
#define TRS_TCP_PDU_H

#include "../command.h"

#define TRS_MAX_INLINE_WRITE	(128 * 1024)
#define TRS_MAX_PADDING		(12 * 1024)	/* more than a jumbo frame */

/* Beside enum trs_code, whose values are requests from a client and responses from a server. */
enum trs_pdu_code {
	TRS_PDU_PING		= 64,	/* len bytes of padding follow */
	TRS_PDU_PONG		= 65,	/* with as much padding as its ping */
	TRS_PDU_FETCH		= 66,	/* server: send the data of the write with this tag */
	TRS_PDU_DATA		= 67,	/* client: all that data, in the order of the fetches */
	TRS_PDU_DIGEST_ERROR	= 68,	/* server: it discards all further input */
};

/* Beside TRS_CMD_FLAGS: a write request that has no payload. */
#define TRS_PDU_NO_DATA		0x80

/* Tags count up from 1 on each socket. A response repeats its request's tag, code and len. */
struct trs_pdu {
	__le64 tag;
	__le64 offset;
	__le32 handle;
	__le32 len;
	union {
		__le16 prio;
		__le16 status;
	};
	u8 code;
	u8 flags;
	__le32 digest;		/* of the bytes above; zero without TRS_FEATURE_DIGEST */
};

#define TRS_DIGEST_SEED		(~0U)

static inline __le32 trs_finalize_digest(u32 crc)
{
	return cpu_to_le32(~crc);
}

__le32 trs_compute_header_digest(const struct trs_pdu *pdu);
u32 trs_pdu_get_payload_len(const struct trs_pdu *pdu, bool is_from_server);
void trs_pdu_encode_cmd(struct trs_pdu *pdu, const struct trs_cmd *cmd, u64 tag);
void trs_pdu_decode_cmd(const struct trs_pdu *pdu, struct trs_cmd *cmd);

struct trs_bytes {
	const u8 *data;
	u32 len;
};

enum trs_parser_state {
	TRS_PARSER_HEADER,
	TRS_PARSER_PAYLOAD,
	TRS_PARSER_TRAILER,
};

/* Zeroed except for the first two fields, it is at the start of a stream. */
struct trs_parser {
	bool is_from_server;
	bool has_digests;

	enum trs_parser_state state;
	struct trs_pdu header;		/* valid from TRS_PARSED_HEADER to TRS_PARSED_END */
	const char *error_message;	/* after TRS_PARSED_INVALID */
	__le32 trailer;
	u32 collected;			/* bytes of header or trailer */
	u32 remaining;			/* bytes of the payload */
	u32 crc;
};

/* A PDU gives one HEADER, any number of PAYLOAD, and one END. The last two values end a stream. */
enum trs_parser_event {
	TRS_PARSED_NOTHING,		/* the input is exhausted */
	TRS_PARSED_HEADER,
	TRS_PARSED_PAYLOAD,		/* not verified until TRS_PARSED_END */
	TRS_PARSED_END,
	TRS_PARSED_WRONG_DIGEST,
	TRS_PARSED_INVALID,
};

enum trs_parser_event trs_parse_stream(struct trs_parser *parser, struct trs_bytes *input,
				       struct trs_bytes *payload);

#endif

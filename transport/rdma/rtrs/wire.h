/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The RTRS 2.0 wire format. The server advertises chunks to its client. A request is one RDMA WRITE
 * into a chunk,
 *
 *	data | message | header
 *
 * whose immediate holds the chunk number and the offset of the header. A read omits the data. The
 * response holds the chunk number and an errno.
 */
#ifndef TRS_RTRS_WIRE_H
#define TRS_RTRS_WIRE_H

#include "../../handshake.h"

enum trs_rtrs_type {
	TRS_RTRS_INFO_REQUEST	= 0,
	TRS_RTRS_INFO_RESPONSE	= 1,
	TRS_RTRS_WRITE		= 2,
	TRS_RTRS_READ		= 3,
	TRS_RTRS_NEW_KEY	= 4,
};

/* The top four bits of an immediate. */
enum trs_rtrs_signal {
	TRS_RTRS_REQUEST	= 0,
	TRS_RTRS_RESPONSE	= 1,
	TRS_RTRS_RESPONSE_INV	= 2,	/* after a SEND that invalidated the client's key */
	TRS_RTRS_PING		= 8,
	TRS_RTRS_PONG		= 9,
};

#define TRS_RTRS_PAYLOAD_BITS	28
#define TRS_RTRS_CHUNK_BITS	19	/* of a response; the errno has the rest */
#define TRS_RTRS_MAX_ERRNO	511
/* In a connect request, for trs servers, which must also accept 2019 clients that set no flag. */
#define TRS_RTRS_MUST_JOIN	0x02
#define TRS_RTRS_NEW_KEYS	0x02	/* in an accept: each response carries a new rkey */
#define TRS_RTRS_INVALIDATE	0x01	/* in a read's header */
#define TRS_RTRS_MAX_MESSAGE	264

struct trs_rtrs_desc {
	__le64 addr;
	__le32 key;
	__le32 len;
};

struct trs_rtrs_info_request {
	__le16 type;
	char sessname[TRS_NAME_MAX + 1];
	u8 reserved[15];
};

struct trs_rtrs_info_response {
	__le16 type;
	__le16 nr_descs;
	__le32 reserved;
	struct trs_rtrs_desc descs[];
};

/* A write's ends before flags, and that of a read with no data before desc. */
struct trs_rtrs_header {
	__le16 type;
	__le16 message_len;
	__le16 flags;
	__le16 nr_descs;
	struct trs_rtrs_desc desc;
};

struct trs_rtrs_new_key {
	__le16 type;
	__le16 chunk;
	__le32 key;
};

/* The chunk layout from a server's accept. */
struct trs_rtrs_geometry {
	u32 depth;
	u32 chunk_size;
	u32 max_io;
	bool new_keys;
};

struct trs_rtrs_remote {
	u64 addr;
	u32 key;
};

struct trs_rtrs_request {
	u32 data_len;
	u32 message_len;
	bool is_read;
	bool invalidate;
	u32 reply_len;			/* of the client's buffer; zero if it names none */
	struct trs_rtrs_remote reply;
};

static inline u32 trs_rtrs_make_immediate(enum trs_rtrs_signal signal, u32 payload)
{
	return (u32)signal << TRS_RTRS_PAYLOAD_BITS | payload;
}

/* The bits of a request's immediate that hold the header's offset. */
unsigned int trs_rtrs_get_offset_bits(u32 depth);
/* Writes the header at @out, which need not be aligned, and returns its length. */
u32 trs_rtrs_encode_header(const struct trs_rtrs_request *request, void *out);
u32 trs_rtrs_encode_response(u32 chunk, int err, bool invalidated);

/* Pure; each returns NULL or an error message. */
const char *trs_rtrs_decode_accept(const struct trs_connect_reply *reply,
				   struct trs_rtrs_geometry *geometry);
const char *trs_rtrs_check_info_request(const struct trs_rtrs_info_request *info, u32 len);
/* Finds the first @count chunks, which are at most geometry->depth. */
const char *trs_rtrs_decode_info_response(const struct trs_rtrs_info_response *info, u32 len,
					  const struct trs_rtrs_geometry *geometry,
					  struct trs_rtrs_remote *chunks, u32 count);
/* Reads each byte once, since the client may still be writing to @chunk. */
const char *trs_rtrs_decode_request(const void *chunk, u32 size, u32 offset,
				    struct trs_rtrs_request *request);
const char *trs_rtrs_decode_new_key(const struct trs_rtrs_new_key *message, u32 len, u32 chunk,
				    u32 *key);
/* Returns the status of a client's op. */
int trs_rtrs_decode_response(u32 payload, u32 *chunk);

#endif

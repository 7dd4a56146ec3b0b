// SPDX-License-Identifier: GPL-2.0-or-later
/* Encoding and validation of RTRS messages. Pure: also compiled in user space. */
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "wire.h"

#define WRITE_HEADER	offsetof(struct trs_rtrs_header, flags)
#define READ_HEADER	offsetof(struct trs_rtrs_header, desc)

static_assert(sizeof(struct trs_rtrs_info_request) == 272);
static_assert(sizeof(struct trs_rtrs_info_response) == 8);
static_assert(sizeof(struct trs_rtrs_header) == 24);
static_assert(sizeof(struct trs_rtrs_new_key) == 8);

unsigned int trs_rtrs_get_offset_bits(u32 depth)
{
	return TRS_RTRS_PAYLOAD_BITS - (depth > 1 ? 32 - __builtin_clz(depth - 1) : 0);
}

const char *trs_rtrs_decode_accept(const struct trs_connect_reply *reply,
				   struct trs_rtrs_geometry *geometry)
{
	u32 depth = le16_to_cpu(reply->queue_depth), max_header = le32_to_cpu(reply->max_header);
	u64 chunk_size = (u64)le32_to_cpu(reply->max_io) + max_header;

	if (reply->error)
		return "nonzero error field";
	if (!depth)
		return "queue_depth is 0";
	if (max_header < TRS_RTRS_MAX_MESSAGE + sizeof(struct trs_rtrs_header))
		return "max_header is less than 288 bytes";
	if (chunk_size > 1U << trs_rtrs_get_offset_bits(depth))
		return "queue_depth times the chunk size exceeds what immediate data can address";
	geometry->depth = depth;
	geometry->chunk_size = chunk_size;
	geometry->max_io = le32_to_cpu(reply->max_io);
	geometry->new_keys = le32_to_cpu(reply->flags) & TRS_RTRS_NEW_KEYS;
	return NULL;
}

const char *trs_rtrs_check_info_request(const struct trs_rtrs_info_request *info, u32 len)
{
	if (len != sizeof(*info) || le16_to_cpu(info->type) != TRS_RTRS_INFO_REQUEST)
		return "not an info request";
	return trs_check_session_name(info->sessname) ? "invalid session name" : NULL;
}

const char *trs_rtrs_decode_info_response(const struct trs_rtrs_info_response *info, u32 len,
					  const struct trs_rtrs_geometry *geometry,
					  struct trs_rtrs_remote *chunks, u32 count)
{
	u32 size = geometry->chunk_size, found = 0, i, n;

	if (len < sizeof(*info) || le16_to_cpu(info->type) != TRS_RTRS_INFO_RESPONSE)
		return "not an info response";
	if (le16_to_cpu(info->nr_descs) > (len - sizeof(*info)) / sizeof(*info->descs))
		return "nr_descs exceeds the descriptors in the message";
	for (i = 0; i < le16_to_cpu(info->nr_descs); i++) {
		const struct trs_rtrs_desc *desc = &info->descs[i];
		u32 chunk_count = le32_to_cpu(desc->len) / size;

		if (!chunk_count || le32_to_cpu(desc->len) % size ||
		    chunk_count > geometry->depth - found)
			return "a descriptor is not whole chunks, or exceeds queue_depth";
		for (n = 0; n < chunk_count && found + n < count; n++) {
			chunks[found + n].addr = le64_to_cpu(desc->addr) + (u64)n * size;
			chunks[found + n].key = le32_to_cpu(desc->key);
		}
		found += chunk_count;
	}
	return found == geometry->depth ? NULL : "fewer chunks than queue_depth";
}

static u32 get_header_len(const struct trs_rtrs_request *request)
{
	if (!request->is_read)
		return WRITE_HEADER;
	return request->reply_len ? sizeof(struct trs_rtrs_header) : READ_HEADER;
}

u32 trs_rtrs_encode_header(const struct trs_rtrs_request *request, void *out)
{
	struct trs_rtrs_header header = {
		.type = cpu_to_le16(request->is_read ? TRS_RTRS_READ : TRS_RTRS_WRITE),
		.message_len = cpu_to_le16(request->message_len),
		.flags = cpu_to_le16(request->invalidate ? TRS_RTRS_INVALIDATE : 0),
		.nr_descs = cpu_to_le16(request->reply_len ? 1 : 0),
		.desc.addr = cpu_to_le64(request->reply.addr),
		.desc.key = cpu_to_le32(request->reply.key),
		.desc.len = cpu_to_le32(request->reply_len),
	};

	memcpy(out, &header, get_header_len(request));
	return get_header_len(request);
}

static const char *decode_read(const struct trs_rtrs_header *header,
			       struct trs_rtrs_request *request)
{
	request->is_read = true;
	if (!header->nr_descs)
		return NULL;
	if (le16_to_cpu(header->nr_descs) > 1)
		return "more than one descriptor";
	request->invalidate = le16_to_cpu(header->flags) & TRS_RTRS_INVALIDATE;
	request->reply.addr = le64_to_cpu(header->desc.addr);
	request->reply.key = le32_to_cpu(header->desc.key);
	request->reply_len = le32_to_cpu(header->desc.len);
	return request->reply_len ? NULL : "empty descriptor";
}

const char *trs_rtrs_decode_request(const void *chunk, u32 size, u32 offset,
				    struct trs_rtrs_request *request)
{
	struct trs_rtrs_header header = { };
	const char *error_message = NULL;

	if (offset >= size)
		return "header outside the chunk";
	memcpy(&header, chunk + offset,
	       size - offset < sizeof(header) ? size - offset : sizeof(header));
	*request = (struct trs_rtrs_request) { .message_len = le16_to_cpu(header.message_len) };
	if (request->message_len > offset)
		return "message outside the chunk";
	request->data_len = offset - request->message_len;
	if (le16_to_cpu(header.type) == TRS_RTRS_READ)
		error_message = decode_read(&header, request);
	else if (le16_to_cpu(header.type) != TRS_RTRS_WRITE)
		error_message = "unknown header type";
	return error_message ?:
	       get_header_len(request) > size - offset ? "header outside the chunk" : NULL;
}

u32 trs_rtrs_encode_response(u32 chunk, int err, bool invalidated)
{
	u32 number = err == -ESTALE ? ENOTCONN : -(u32)err;

	return trs_rtrs_make_immediate(invalidated ? TRS_RTRS_RESPONSE_INV : TRS_RTRS_RESPONSE,
				       (number > TRS_RTRS_MAX_ERRNO ? EIO : number) <<
				       TRS_RTRS_CHUNK_BITS | chunk);
}

int trs_rtrs_decode_response(u32 payload, u32 *chunk)
{
	int number = payload >> TRS_RTRS_CHUNK_BITS & TRS_RTRS_MAX_ERRNO;

	*chunk = payload & ((1U << TRS_RTRS_CHUNK_BITS) - 1);
	switch (number) {
	case ENOTCONN:
		return -ESTALE;
	/* The upper layers would treat these as retryable, or as TRS_HANDLE_CLOSED. */
	case EBADF:
	case ECONNRESET:
	case ECANCELED:
	case EAGAIN:
	case ESTALE:
		return -EIO;
	default:
		return -number;
	}
}

const char *trs_rtrs_decode_new_key(const struct trs_rtrs_new_key *message, u32 len, u32 chunk,
				    u32 *key)
{
	if (len != sizeof(*message) || le16_to_cpu(message->type) != TRS_RTRS_NEW_KEY)
		return "the response has no new key";
	if (le16_to_cpu(message->chunk) != chunk)
		return "the new key is for another chunk";
	*key = le32_to_cpu(message->key);
	return NULL;
}

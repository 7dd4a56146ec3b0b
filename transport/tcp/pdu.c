// SPDX-License-Identifier: GPL-2.0-or-later
/* Encoding of PDUs, and the parser of their stream. Pure: also compiled in user space. */
#include <linux/crc32c.h>
#include <linux/kernel.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "pdu.h"

static_assert(sizeof(struct trs_pdu) == 32);

__le32 trs_compute_header_digest(const struct trs_pdu *pdu)
{
	return trs_finalize_digest(crc32c(TRS_DIGEST_SEED, pdu, offsetof(struct trs_pdu, digest)));
}

u32 trs_pdu_get_payload_len(const struct trs_pdu *pdu, bool is_from_server)
{
	switch (pdu->code) {
	case TRS_READ:
		return is_from_server && !pdu->status ? le32_to_cpu(pdu->len) : 0;
	case TRS_WRITE:
		return is_from_server || (pdu->flags & TRS_PDU_NO_DATA) ? 0 : le32_to_cpu(pdu->len);
	case TRS_PDU_PING:
	case TRS_PDU_PONG:
	case TRS_PDU_DATA:
		return le32_to_cpu(pdu->len);
	default:
		if (!trs_is_admin_cmd(pdu->code))
			return 0;
		return is_from_server ? sizeof(struct trs_admin_response) :
					sizeof(union trs_admin_request);
	}
}

/* Leaves prio or status zero. */
void trs_pdu_encode_cmd(struct trs_pdu *pdu, const struct trs_cmd *cmd, u64 tag)
{
	*pdu = (struct trs_pdu) {
		.tag = cpu_to_le64(tag),
		.offset = cpu_to_le64(cmd->offset),
		.handle = cpu_to_le32(cmd->handle),
		.len = cpu_to_le32(cmd->len),
		.code = cmd->code,
		.flags = cmd->flags,
	};
}

void trs_pdu_decode_cmd(const struct trs_pdu *pdu, struct trs_cmd *cmd)
{
	cmd->offset = le64_to_cpu(pdu->offset);
	cmd->len = le32_to_cpu(pdu->len);
	cmd->handle = le32_to_cpu(pdu->handle);
	cmd->prio = le16_to_cpu(pdu->prio);
	cmd->code = pdu->code;
	cmd->flags = pdu->flags & ~TRS_PDU_NO_DATA;
}

static const char *check_command(const struct trs_pdu *pdu, bool is_from_server)
{
	bool is_write_request = pdu->code == TRS_WRITE && !is_from_server;
	struct trs_cmd cmd;

	trs_pdu_decode_cmd(pdu, &cmd);
	if ((pdu->flags & TRS_PDU_NO_DATA) && !is_write_request)
		return "the flag NO_DATA is set outside a write request";
	if (is_write_request && trs_pdu_get_payload_len(pdu, false) > TRS_MAX_INLINE_WRITE)
		return "inline data exceeds 128 KiB";
	return trs_check_cmd(&cmd);
}

static const char *check_header(const struct trs_pdu *pdu, bool is_from_server)
{
	switch (pdu->code) {
	case TRS_PDU_PING:
	case TRS_PDU_PONG:
		return le32_to_cpu(pdu->len) > TRS_MAX_PADDING ? "padding exceeds 12 KiB" : NULL;
	case TRS_PDU_DATA:
		if (is_from_server)
			return "a server sent DATA";
		return le32_to_cpu(pdu->len) > TRS_MAX_IO ? "DATA exceeds 1 MiB" : NULL;
	case TRS_PDU_FETCH:
	case TRS_PDU_DIGEST_ERROR:
	case TRS_ASYNC_EVENT:
		return is_from_server ? NULL : "a client sent FETCH, DIGEST_ERROR or ASYNC_EVENT";
	default:
		return check_command(pdu, is_from_server);
	}
}

static struct trs_bytes consume_input(struct trs_bytes *input, u32 max_len)
{
	struct trs_bytes consumed = { input->data, min(input->len, max_len) };

	input->data += consumed.len;
	input->len -= consumed.len;
	return consumed;
}

/* Returns whether all @size bytes of @field have arrived. */
static bool collect_field(struct trs_parser *parser, struct trs_bytes *input, void *field, u32 size)
{
	struct trs_bytes part = consume_input(input, size - parser->collected);

	memcpy((u8 *)field + parser->collected, part.data, part.len);
	parser->collected += part.len;
	if (parser->collected < size)
		return false;
	parser->collected = 0;
	return true;
}

static enum trs_parser_event parse_header(struct trs_parser *parser, struct trs_bytes *input)
{
	struct trs_pdu *header = &parser->header;

	if (!input->len || !collect_field(parser, input, header, sizeof(*header)))
		return TRS_PARSED_NOTHING;
	if (parser->has_digests && header->digest != trs_compute_header_digest(header))
		return TRS_PARSED_WRONG_DIGEST;
	parser->error_message = check_header(header, parser->is_from_server);
	if (parser->error_message)
		return TRS_PARSED_INVALID;
	parser->remaining = trs_pdu_get_payload_len(header, parser->is_from_server);
	parser->crc = TRS_DIGEST_SEED;
	parser->state = TRS_PARSER_PAYLOAD;
	return TRS_PARSED_HEADER;
}

/* The digest covers the input, because a program may change the destination of a direct read. */
static enum trs_parser_event parse_payload(struct trs_parser *parser, struct trs_bytes *input,
					   struct trs_bytes *payload)
{
	if (!parser->remaining) {
		parser->state = TRS_PARSER_HEADER;
		return TRS_PARSED_END;
	}
	if (!input->len)
		return TRS_PARSED_NOTHING;
	*payload = consume_input(input, parser->remaining);
	parser->remaining -= payload->len;
	if (parser->has_digests) {
		parser->crc = crc32c(parser->crc, payload->data, payload->len);
		if (!parser->remaining)
			parser->state = TRS_PARSER_TRAILER;
	}
	return TRS_PARSED_PAYLOAD;
}

static enum trs_parser_event parse_trailer(struct trs_parser *parser, struct trs_bytes *input)
{
	if (!collect_field(parser, input, &parser->trailer, sizeof(parser->trailer)))
		return TRS_PARSED_NOTHING;
	parser->state = TRS_PARSER_HEADER;
	return parser->trailer == trs_finalize_digest(parser->crc) ? TRS_PARSED_END :
								     TRS_PARSED_WRONG_DIGEST;
}

/**
 * trs_parse_stream() - parse up to the next event
 * @parser: the position in the stream
 * @input: any part of the stream; it is advanced past what was consumed
 * @payload: for %TRS_PARSED_PAYLOAD, receives a part of @input
 *
 * Context: Any.
 * Return: The event. Call again until it is %TRS_PARSED_NOTHING or an error.
 */
enum trs_parser_event trs_parse_stream(struct trs_parser *parser, struct trs_bytes *input,
				       struct trs_bytes *payload)
{
	switch (parser->state) {
	case TRS_PARSER_HEADER:
		return parse_header(parser, input);
	case TRS_PARSER_PAYLOAD:
		return parse_payload(parser, input, payload);
	default:
		return parse_trailer(parser, input);
	}
}

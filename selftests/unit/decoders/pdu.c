// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/crc32c.h>
#include <linux/minmax.h>

#include "transport/tcp/pdu.h"
#include "selftests/unit/unit.h"

constexpr size_t HEADER_SIZE = 32;

/* The first byte of an input. The stream follows it. */
enum { FROM_SERVER = 1, HAS_DIGESTS = 2, MODE_COUNT = 4 };

/* What a parser has reported. It must not depend on how the stream was split. */
struct transcript {
	enum trs_parser_event last_event;
	const char *error_message;
	u32 header_count, end_count, consumed_bytes;
	u32 checksum;	/* of the headers and the payloads, in order */
	bool is_between_pdus;
};

static u8 stream[SAMPLE_MAX];

static void parse_segment(struct trs_parser *parser, struct transcript *transcript,
			  const u8 *segment, u32 len)
{
	u8 *copy = copy_exactly(segment, len);
	struct trs_bytes input = { copy, len }, payload;

	do {
		transcript->last_event = trs_parse_stream(parser, &input, &payload);
		if (transcript->last_event == TRS_PARSED_HEADER) {
			assert(transcript->header_count++ == transcript->end_count);
			assert(trs_pdu_get_payload_len(&parser->header, parser->is_from_server) <=
			       1 << 20);
			transcript->checksum =
				crc32c(transcript->checksum, &parser->header, HEADER_SIZE);
		} else if (transcript->last_event == TRS_PARSED_PAYLOAD) {
			assert(payload.len && transcript->header_count > transcript->end_count);
			transcript->checksum =
				crc32c(transcript->checksum, payload.data, payload.len);
		} else if (transcript->last_event == TRS_PARSED_END) {
			assert(++transcript->end_count == transcript->header_count);
		}
	} while (transcript->last_event != TRS_PARSED_NOTHING &&
		 transcript->last_event < TRS_PARSED_WRONG_DIGEST);
	assert(transcript->last_event != TRS_PARSED_NOTHING || !input.len);
	transcript->consumed_bytes += len - input.len;
	free(copy);
}

/* The first segment has @first_len bytes, and the others @segment_len. */
static struct transcript parse_segments(u8 mode, const u8 *bytes, size_t len, size_t first_len,
					size_t segment_len)
{
	struct trs_parser parser = { mode & FROM_SERVER, mode & HAS_DIGESTS };
	struct transcript transcript = {};
	size_t next_len = first_len;

	do {
		parse_segment(&parser, &transcript, bytes + transcript.consumed_bytes,
			      min(next_len, len - transcript.consumed_bytes));
		next_len = segment_len;
	} while (transcript.last_event == TRS_PARSED_NOTHING && transcript.consumed_bytes < len);
	transcript.error_message = parser.error_message;
	transcript.is_between_pdus = transcript.last_event == TRS_PARSED_NOTHING &&
				     parser.state == TRS_PARSER_HEADER && !parser.collected;
	return transcript;
}

static struct transcript parse_whole(u8 mode, const u8 *bytes, size_t len)
{
	return parse_segments(mode, bytes, len, len, len);
}

static void assert_same_transcript(struct transcript a, struct transcript b)
{
	assert(a.last_event == b.last_event && a.error_message == b.error_message);
	assert(a.header_count == b.header_count && a.end_count == b.end_count);
	assert(a.consumed_bytes == b.consumed_bytes && a.checksum == b.checksum);
	assert(a.is_between_pdus == b.is_between_pdus);
}

static u8 *append_digest(u8 *end, u8 mode, const void *bytes, size_t len)
{
	__le32 digest = mode & HAS_DIGESTS ? cpu_to_le32(~crc32c(~0U, bytes, len)) : 0;

	return mempcpy(end, &digest, sizeof(digest));
}

/* Follows docs/protocol.md, not the driver's encoder. The payload is random. */
static u8 *append_pdu(u8 *end, u8 mode, struct trs_pdu header, u32 payload_len)
{
	end = mempcpy(end, &header, HEADER_SIZE - 4);
	end = append_digest(end, mode, &header, HEADER_SIZE - 4);
	random_bytes(end, payload_len);
	if (!payload_len || !(mode & HAS_DIGESTS))
		return end + payload_len;
	return append_digest(end + payload_len, mode, end, payload_len);
}

static struct trs_pdu make_header(u8 code, u32 len, u8 flags)
{
	return (struct trs_pdu){ .len = cpu_to_le32(len), .code = code, .flags = flags };
}

static const struct sample_pdu {
	bool is_from_server;
	u8 code, flags;
	u16 status;
	u32 len, payload_len;
} sample_pdus[] = {
	{ false, TRS_READ, .len = 1 << 20 },
	{ false, TRS_WRITE, TRS_CMD_FUA, .len = 512, 512 },
	{ false, TRS_WRITE, TRS_PDU_NO_DATA, .len = 1 << 20 },
	{ false, TRS_PDU_DATA, .len = 512, 512 },
	{ false, TRS_FLUSH },
	{ false, TRS_DISCARD, .len = 1 << 30 },
	{ false, TRS_LOGIN, .payload_len = 456 },
	{ false, TRS_PDU_PING, .len = 1, 1 },
	{ false, TRS_PDU_PONG },
	{ true, TRS_READ, .len = 512, 512 },
	{ true, TRS_READ, .status = 1, .len = 512 },
	{ true, TRS_WRITE, .len = 1 << 20 },
	{ true, TRS_PDU_FETCH, .len = 1 << 20 },
	{ true, TRS_OPEN, .status = 1, .payload_len = 360 },
	{ true, TRS_ASYNC_EVENT },
	{ true, TRS_PDU_PING },
	{ true, TRS_PDU_PONG, .len = 3, 3 },
	{ true, TRS_PDU_DIGEST_ERROR },
};

constexpr u32 SAMPLES_PER_DIRECTION = ARRAY_SIZE(sample_pdus) / 2;

static u8 *append_sample(u8 *end, u8 mode, u32 index)
{
	const struct sample_pdu *sample =
		&sample_pdus[index + (mode & FROM_SERVER ? SAMPLES_PER_DIRECTION : 0)];
	struct trs_pdu header = make_header(sample->code, sample->len, sample->flags);

	assert(sample->is_from_server == !!(mode & FROM_SERVER));
	random_bytes(&header.tag, sizeof(header.tag));
	header.status = cpu_to_le16(sample->status);
	return append_pdu(end, mode, header, sample->payload_len);
}

/* Fills stream with one PDU of each kind, and returns its length. */
static size_t build_sample_stream(u8 mode)
{
	u8 *end = stream;

	for (u32 index = 0; index < SAMPLES_PER_DIRECTION; index++)
		end = append_sample(end, mode, index);
	return end - stream;
}

static void test_known_bytes(void)
{
	static const u8 expected[HEADER_SIZE - 4] = {
		8, 7, 6, 5, 4, 3, 2, 1, 0, 2, 0, 0, 1, 0, 0, 0,
		9, 0, 0, 0, 0, 16, 0, 0, 3, 64, 2, 1,
	};
	struct trs_cmd cmd = { (1ULL << 32) + 512, 4096, 9, 0x4003, TRS_WRITE, TRS_CMD_FUA };
	struct trs_cmd decoded = {};
	struct trs_pdu header;

	/* The standard check value of CRC-32C. */
	assert(le32_to_cpu(trs_finalize_digest(crc32c(TRS_DIGEST_SEED, "123456789", 9))) ==
	       0xe3069283);
	trs_pdu_encode_cmd(&header, &cmd, 0x0102030405060708);
	header.prio = cpu_to_le16(cmd.prio);
	assert(!memcmp(&header, expected, sizeof(expected)) && !header.digest);
	header.flags |= TRS_PDU_NO_DATA;
	trs_pdu_decode_cmd(&header, &decoded);
	assert(decoded.offset == cmd.offset && decoded.len == cmd.len && decoded.handle == 9);
	assert(decoded.prio == cmd.prio && decoded.code == cmd.code && decoded.flags == cmd.flags);
}

static void test_every_split(void)
{
	for (u8 mode = 0; mode < MODE_COUNT; mode++) {
		size_t len = build_sample_stream(mode);
		struct transcript whole = parse_whole(mode, stream, len);

		assert(whole.is_between_pdus && whole.end_count == SAMPLES_PER_DIRECTION);
		for (size_t split = 1; split < len; split++) {
			assert_same_transcript(whole,
					       parse_segments(mode, stream, len, split, len));
			assert_same_transcript(whole,
					       parse_segments(mode, stream, len, split, split));
		}
	}
}

static void test_payload_is_unchanged(void)
{
	struct trs_pdu header = make_header(TRS_WRITE, 1024, 0);
	size_t len = append_pdu(stream, HAS_DIGESTS, header, 1024) - stream;

	assert(parse_whole(HAS_DIGESTS, stream, len).checksum == crc32c(0, stream, len - 4));
}

static void test_truncated_pdu(void)
{
	for (u8 mode = 0; mode < MODE_COUNT; mode++) {
		for (u32 index = 0; index < SAMPLES_PER_DIRECTION; index++) {
			for (size_t len = append_sample(stream, mode, index) - stream; --len;)
				assert(!parse_whole(mode, stream, len).end_count);
		}
	}
}

static void test_every_flipped_bit(void)
{
	for (u8 mode = HAS_DIGESTS; mode < MODE_COUNT; mode++) {
		for (u32 index = 0; index < SAMPLES_PER_DIRECTION; index++) {
			size_t len = append_sample(stream, mode, index) - stream;

			for (size_t bit = 0; bit < 8 * len; bit++) {
				struct transcript transcript;

				stream[bit / 8] ^= 1 << bit % 8;
				transcript = parse_whole(mode, stream, len);
				stream[bit / 8] ^= 1 << bit % 8;
				assert(transcript.last_event == TRS_PARSED_WRONG_DIGEST);
				assert(!transcript.end_count);
				assert(transcript.header_count == (bit >= 8 * HEADER_SIZE));
			}
		}
	}
}

static const char *check_header(u8 mode, u8 code, u32 len, u8 flags)
{
	struct transcript transcript;

	append_pdu(stream, mode, make_header(code, len, flags), 0);
	transcript = parse_whole(mode, stream, HEADER_SIZE);
	assert((transcript.last_event == TRS_PARSED_INVALID) == !transcript.header_count);
	return transcript.error_message;
}

static void test_length_limits(void)
{
	static const struct {
		u8 mode, code, flags;
		u32 max_len;
	} limits[] = {
		{ 0, TRS_WRITE, 0, 128 << 10 },
		{ 0, TRS_WRITE, TRS_PDU_NO_DATA, 1 << 20 },
		{ 0, TRS_PDU_DATA, 0, 1 << 20 },
		{ 0, TRS_PDU_PING, 0, 12 << 10 },
		{ FROM_SERVER, TRS_PDU_PONG, 0, 12 << 10 },
		{ FROM_SERVER, TRS_READ, 0, 1 << 20 },
		{ FROM_SERVER, TRS_LOGIN, 0, 0 },
	};

	for (auto limit = limits; limit < limits + ARRAY_SIZE(limits); limit++) {
		assert(!check_header(limit->mode, limit->code, limit->max_len, limit->flags));
		assert(check_header(limit->mode, limit->code, limit->max_len + 512, limit->flags));
		assert(check_header(limit->mode, limit->code, -512U, limit->flags));
	}
}

static void test_codes_by_direction(void)
{
	for (int code = 0; code < 256; code++) {
		bool is_common = (code >= 1 && code <= 6) || trs_is_admin_cmd(code) ||
				 code == 64 || code == 65;

		for (u8 mode = 0; mode <= FROM_SERVER; mode++) {
			bool is_accepted = !check_header(mode, code, 0, 0) ||
					   !check_header(mode, code, 512, 0);
			bool is_own = mode ? code == 32 || code == 66 || code == 68 : code == 67;

			assert(is_accepted == (is_common || is_own));
		}
	}
	assert(error_contains(check_header(0, TRS_READ, 512, TRS_PDU_NO_DATA), "NO_DATA"));
	assert(error_contains(check_header(FROM_SERVER, TRS_WRITE, 512, TRS_PDU_NO_DATA),
			      "NO_DATA"));
}

static size_t generate_sample(void *input)
{
	u8 *mode = input, *end = mode + 1;

	*mode = random();
	for (int count = 1 + random_below(3); count; count--)
		end = append_sample(end, *mode, random_below(SAMPLES_PER_DIRECTION));
	return end - mode;
}

/* The high bits of the first byte select the split. */
static bool check_input(const void *input, size_t len)
{
	const u8 *mode = input;
	struct transcript whole;
	size_t segment_len;

	if (!len--)
		return false;
	segment_len = 1 + *mode / MODE_COUNT;
	whole = parse_whole(*mode, mode + 1, len);
	assert_same_transcript(whole, parse_segments(*mode, mode + 1, len, segment_len,
						     segment_len + len / 16));
	return whole.is_between_pdus;
}

static const struct test tests[] = {
	{ "a header has the documented bytes", test_known_bytes },
	{ "every split of a stream gives the same events", test_every_split },
	{ "a payload is passed on without its digest", test_payload_is_unchanged },
	{ "a truncated PDU never ends", test_truncated_pdu },
	{ "every flipped bit is a wrong digest", test_every_flipped_bit },
	{ "lengths are limited", test_length_limits },
	{ "only the codes of each direction are accepted", test_codes_by_direction },
	{}
};

REGISTER_SUITE("pdu", tests, generate_sample, check_input);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The decoders of the messages that an RTRS client receives. */
#include "transport/rdma/rtrs/rnbd.h"
#include "selftests/unit/unit.h"

#define CHUNKS_USED	16

/* The fuzzer's input. */
struct server_messages {
	struct trs_connect_reply accept;
	struct trs_rnbd_open_reply open;
	struct trs_rtrs_new_key key;
	u64 info[];
};

static struct trs_connect_reply make_accept(u32 depth, u32 max_io, u32 max_header)
{
	return (struct trs_connect_reply) {
		.queue_depth = cpu_to_le16(depth),
		.max_io = cpu_to_le32(max_io),
		.max_header = cpu_to_le32(max_header),
	};
}

static const char *check_accept(u32 depth, u32 max_io, u32 max_header)
{
	struct trs_connect_reply reply = make_accept(depth, max_io, max_header);
	struct trs_rtrs_geometry geometry;

	return trs_rtrs_decode_accept(&reply, &geometry);
}

static void test_accepts(void)
{
	assert(!check_accept(512, 126976, 4096) && !check_accept(1, 4096, 288));
	assert(error_contains(check_accept(0, 126976, 4096), "queue_depth is 0"));
	assert(error_contains(check_accept(512, 126976, 287), "max_header"));
	assert(!check_accept(2048, 126976, 4096) &&
	       error_contains(check_accept(2049, 126976, 4096), "address"));
	assert(error_contains(check_accept(1, ~0U, 4096), "address"));
}

static void test_immediates(void)
{
	u32 chunk;

	assert((5 << trs_rtrs_get_offset_bits(512) | 4128) == 0x00281020);
	assert(trs_rtrs_get_offset_bits(1) == 28 && trs_rtrs_get_offset_bits(513) == 18);
	assert(trs_rtrs_encode_response(5, 0, false) == 0x10000005);
	assert(trs_rtrs_encode_response(5, -EIO, false) == 0x10280005);
	assert(trs_rtrs_encode_response(5, -512, false) == 0x10280005);
	assert(trs_rtrs_encode_response(5, 0, true) == 0x20000005);
	assert(trs_rtrs_decode_response(0x10280005, &chunk) == -EIO && chunk == 5);
	assert(trs_rtrs_decode_response(107 << 19, &chunk) == -ESTALE);
	assert(trs_rtrs_encode_response(0, -ESTALE, false) == (0x10000000 | 107 << 19));
	assert(trs_rtrs_decode_response(ECONNRESET << 19, &chunk) == -EIO);
	assert(trs_rtrs_decode_response(EAGAIN << 19, &chunk) == -EIO);
}

static u32 make_info(struct trs_rtrs_info_response *info, u32 count, u32 len)
{
	*info = (struct trs_rtrs_info_response) { cpu_to_le16(1), cpu_to_le16(count), 0 };
	for (u32 i = 0; i < count; i++) {
		info->descs[i] = (struct trs_rtrs_desc) {
			cpu_to_le64((u64)i << 32), cpu_to_le32(100 + i), cpu_to_le32(len)
		};
	}
	return sizeof(*info) + count * sizeof(*info->descs);
}

static void test_info_responses(void)
{
	struct trs_rtrs_geometry geometry = { .depth = 4, .chunk_size = 8192 };
	struct trs_rtrs_info_response *info = malloc(256);
	struct trs_rtrs_remote chunks[3];
	u32 len = make_info(info, 2, 16384);

	assert(!trs_rtrs_decode_info_response(info, len, &geometry, chunks, 3));
	assert(chunks[1].addr == 8192 && chunks[1].key == 100);
	assert(chunks[2].addr == 1ULL << 32 && chunks[2].key == 101);
	assert(error_contains(trs_rtrs_decode_info_response(info, len - 1, &geometry, chunks, 3),
			      "nr_descs"));
	len = make_info(info, 2, 8192);
	assert(error_contains(trs_rtrs_decode_info_response(info, len, &geometry, chunks, 3),
			      "fewer chunks"));
	len = make_info(info, 3, 16384);
	assert(error_contains(trs_rtrs_decode_info_response(info, len, &geometry, chunks, 3),
			      "whole chunks"));
	len = make_info(info, 2, 16385);
	assert(error_contains(trs_rtrs_decode_info_response(info, len, &geometry, chunks, 3),
			      "whole chunks"));
	free(info);
}

static void test_open_replies(void)
{
	alignas(8) u8 bytes[56] = { 3,		 [4] = 7,     [9] = 1,	[20] = 8,
				    [27] = 0xff, [39] = 0x10, [42] = 1, [45] = 2 };
	struct trs_disk_info info;

	assert(trs_rnbd_decode_open_reply((void *)bytes, &info) == 7);
	assert(!trs_check_disk_info(&info));
	assert(le64_to_cpu(info.size) == 256 * 512 && le32_to_cpu(info.max_write_zeroes) == 4096);
	assert(le32_to_cpu(info.max_secure_erase) == TRS_MAX_RANGE);
	assert(le32_to_cpu(info.physical_block) == 4096);
	assert(le32_to_cpu(info.flags) == TRS_DISK_WRITE_CACHE);
	bytes[15] = 1;
	trs_rnbd_decode_open_reply((void *)bytes, &info);
	assert(error_contains(trs_check_disk_info(&info), "size"));
}

static size_t generate_sample(void *input)
{
	u32 count = 1 << random_below(5), chunks_per_desc = 1 + random_below(8);
	u32 size = 8192 << random_below(5);
	struct server_messages *messages = input;

	messages->accept = make_accept(count * chunks_per_desc, size - 4096, 4096);
	random_bytes(&messages->open, sizeof(messages->open));
	messages->key = (struct trs_rtrs_new_key){ cpu_to_le16(4), 0, random() };
	return sizeof(*messages) + make_info((void *)messages->info, count, chunks_per_desc * size);
}

static bool check_input(const void *input, size_t len)
{
	const struct server_messages *messages = input;
	struct trs_rtrs_geometry geometry;
	struct trs_rtrs_remote *chunks;
	struct trs_disk_info info;
	const char *error_message;
	u32 count, key;

	if (len < sizeof(*messages) || trs_rtrs_decode_accept(&messages->accept, &geometry))
		return false;
	assert((u64)geometry.depth << trs_rtrs_get_offset_bits(geometry.depth) <= 1 << 28);
	assert((u64)geometry.max_io + TRS_RTRS_MAX_MESSAGE < geometry.chunk_size);
	trs_rnbd_decode_open_reply(&messages->open, &info);
	assert(le32_to_cpu(info.max_discard) <= TRS_MAX_RANGE);
	assert(le32_to_cpu(info.max_write_zeroes) <= TRS_MAX_RANGE);

	count = geometry.depth < CHUNKS_USED ? geometry.depth : CHUNKS_USED;
	chunks = malloc(count * sizeof(*chunks));
	error_message = trs_rtrs_decode_info_response((const void *)messages->info,
						      len - sizeof(*messages), &geometry, chunks,
						      count);
	free(chunks);
	return !error_message &&
	       !trs_rtrs_decode_new_key(&messages->key, sizeof(messages->key), 0, &key);
}

static const struct test tests[] = {
	{ "an accept's chunks must fit an immediate", test_accepts },
	{ "immediates have mainline's layout", test_immediates },
	{ "an info response must describe exactly the session's chunks", test_info_responses },
	{ "an open reply is read at its documented offsets", test_open_replies },
	{}
};

REGISTER_SUITE("rtrs", tests, generate_sample, check_input);

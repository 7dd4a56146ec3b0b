// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/crc32.h>

#include "transport/native/wire.h"
#include "selftests/unit/unit.h"

static u64 buffer[SAMPLE_MAX / sizeof(u64)];

static struct trs_header *get_header(void *message, size_t len)
{
	return message + len - sizeof(struct trs_header);
}

/* Follows docs/protocol.md, not the encoder. */
static void set_checksum(void *message, size_t len)
{
	struct trs_header *header = get_header(message, len);
	size_t start = le32_to_cpu(header->payload_len);

	if (start <= len - 4)
		header->checksum = cpu_to_le32(crc32(0, message + start, len - 4 - start));
}

static size_t build_message(void *message, const struct trs_descriptor *descriptors, int n,
			    u32 payload_len)
{
	struct trs_message msg = { .nr_descriptors = n, .credits = 3, .flags = TRS_HEADER_PING };

	memcpy(message + payload_len, descriptors, n * sizeof(*descriptors));
	return payload_len + trs_finalize_message(message + payload_len, &msg, payload_len);
}

static struct trs_descriptor make_descriptor(u8 code, u32 len, u8 flags)
{
	return (struct trs_descriptor){ .code = code, .len = cpu_to_le32(len), .flags = flags };
}

static const char *decode_buffer(size_t len, bool is_response)
{
	void *copy = copy_exactly(buffer, len);
	struct trs_message msg;
	const char *error_message = trs_decode_message(copy, len, is_response, &msg);

	free(copy);
	return error_message;
}

static const char *decode_descriptor(struct trs_descriptor descriptor, u32 payload_len,
				     bool is_response)
{
	return decode_buffer(build_message(buffer, &descriptor, 1, payload_len), is_response);
}

static void assert_rejected(struct trs_descriptor descriptor, u32 payload_len, bool is_response,
			    const char *expected)
{
	assert(error_contains(decode_descriptor(descriptor, payload_len, is_response), expected));
}

static void test_known_bytes(void)
{
	alignas(8) static const u8 bytes[] = {
		1,  0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0,
		0,  0, 0, 0, 4, 0, 0, 0, 5, 0, 0, 0, 0, 0, 1, 0, 6, 0, 2, 0x81,
		64, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 3, 0, 1, 0, 0, 0, 0, 0,
	};
	struct trs_message msg;
	struct trs_cmd cmd;

	assert(build_message(buffer, (const void *)bytes, 1, 0) == 64);
	assert(!memcmp(buffer, bytes, sizeof(bytes)));
	assert(le32_to_cpu(get_header(buffer, 64)->checksum) == crc32(0, bytes, sizeof(bytes)));
	assert(!trs_decode_message(buffer, 64, false, &msg));
	assert(msg.nr_descriptors == 1 && msg.credits == 3 && msg.flags == TRS_HEADER_PING);
	trs_decode_cmd(msg.descriptors, &cmd);
	assert(cmd.code == TRS_WRITE && cmd.flags == TRS_CMD_FUA && cmd.prio == 6);
	assert(cmd.offset == 512 && cmd.len == 65536 && cmd.handle == 5);
}

static void test_flipped_bits(void)
{
	struct trs_descriptor descriptor = make_descriptor(TRS_WRITE, 512, 0);
	size_t len = build_message(buffer, &descriptor, 1, 512);

	for (size_t bit = 512 * 8; bit < len * 8; bit++) {
		((u8 *)buffer)[bit / 8] ^= 1 << bit % 8;
		assert(decode_buffer(len, false));
		((u8 *)buffer)[bit / 8] ^= 1 << bit % 8;
	}
	assert(!decode_buffer(len, false));
	while (len--)
		assert(decode_buffer(len, false));
}

static void test_payload_lengths(void)
{
	struct trs_descriptor failed = make_descriptor(TRS_READ, 512, 0);

	failed.status = cpu_to_le16(1);
	assert(!decode_descriptor(make_descriptor(TRS_WRITE, 1024, 0), 1024, false));
	assert_rejected(make_descriptor(TRS_WRITE, 1024, 0), 512, false, "payload_len");
	assert_rejected(make_descriptor(TRS_WRITE, 512, 0), 1024, false, "payload_len");
	assert_rejected(make_descriptor(TRS_WRITE, 512, 0), 512, true, "payload_len");
	assert_rejected(make_descriptor(TRS_WRITE, 512, TRS_DESCRIPTOR_BULK),
			512, false, "payload_len");
	assert(!decode_descriptor(make_descriptor(TRS_READ, 512, 0), 512, true));
	assert_rejected(make_descriptor(TRS_READ, 512, 0), 0, true, "payload_len");
	assert(!decode_descriptor(failed, 0, true));
	assert_rejected(failed, 512, true, "payload_len");
	assert(!decode_descriptor(make_descriptor(TRS_OPEN, 0, 0), sizeof(union trs_admin_request),
				  false));
	assert_rejected(make_descriptor(TRS_OPEN, 0, 0),
			sizeof(union trs_admin_request), true, "payload_len");
}

static void test_invalid_descriptors(void)
{
	struct trs_descriptor pair[] = { make_descriptor(TRS_WRITE, 512, 0),
					 make_descriptor(TRS_WRITE, 4096, 0) };

	assert(error_contains(decode_buffer(build_message(buffer, pair, 2, 4608), false),
			      "misaligned"));
	assert_rejected(make_descriptor(TRS_FLUSH, 0, TRS_DESCRIPTOR_BULK), 0, false, "bulk");
	assert(!decode_descriptor(make_descriptor(TRS_WRITE, 4096, TRS_DESCRIPTOR_MORE_FRAGMENTS),
				  4096, false));
	assert_rejected(make_descriptor(TRS_WRITE, 512, TRS_DESCRIPTOR_MORE_FRAGMENTS),
			512, false, "fragment");
	assert_rejected(make_descriptor(TRS_READ, 4096, TRS_DESCRIPTOR_MORE_FRAGMENTS),
			0, false, "fragment");
	assert_rejected(make_descriptor(TRS_WRITE, 4096, TRS_DESCRIPTOR_MORE_FRAGMENTS),
			0, true, "fragment");
	assert_rejected(make_descriptor(TRS_ASYNC_EVENT, 0, 0), 0, false, "unknown command");
	assert(!decode_descriptor(make_descriptor(TRS_ASYNC_EVENT, 0, 0), 0, true));
}

static void test_descriptor_limit(void)
{
	struct trs_descriptor flushes[TRS_MAX_DESCRIPTORS + 1];
	size_t len;

	for (size_t i = 0; i < ARRAY_SIZE(flushes); i++)
		flushes[i] = make_descriptor(TRS_FLUSH, 0, 0);
	assert(!decode_buffer(build_message(buffer, flushes, TRS_MAX_DESCRIPTORS, 0), false));
	len = build_message(buffer, flushes, TRS_MAX_DESCRIPTORS + 1, 0);
	assert(error_contains(decode_buffer(len, false), "too many"));
}

static const char *decode_header(size_t len, u32 payload_len, u16 extension_len)
{
	*get_header(buffer, len) = (struct trs_header){
		.length = cpu_to_le32(len),
		.payload_len = cpu_to_le32(payload_len),
		.extension_len = cpu_to_le16(extension_len),
	};
	set_checksum(buffer, len);
	return decode_buffer(len, false);
}

static void test_padding(void)
{
	struct trs_message padded = { .flags = TRS_HEADER_PING, .extension_len = 8192 };
	struct trs_message msg;
	void *message = buffer;
	u32 len;

	memset(message, 0xff, padded.extension_len);
	len = trs_finalize_message(message, &padded, 0);
	assert(len == padded.extension_len + sizeof(struct trs_header));
	assert(!trs_decode_message(message, len, false, &msg));
	assert(msg.extension_len == padded.extension_len && !msg.nr_descriptors);
	assert(!memchr(message, 0xff, padded.extension_len));
}

static void test_extensions(void)
{
	assert(!decode_header(40, 0, 16));
	assert(error_contains(decode_header(40, 4, 12), "add up"));
	assert(error_contains(decode_header(40, -8U, 24), "add up"));
}

static void test_statuses(void)
{
	assert(!trs_errno_to_status(0) && !trs_status_to_errno(0));
	assert(trs_errno_to_status(-ENOSPC) == 2 && trs_errno_to_status(-EEXIST) == 24);
	for (u32 status = 1; status <= 0xffff; status++)
		assert(trs_status_to_errno(status) < 0);
	for (int err = -4095; err; err++) {
		int decoded_errno = trs_status_to_errno(trs_errno_to_status(err));

		assert(decoded_errno == err || decoded_errno == -EIO);
	}
}

static struct trs_descriptor make_random_descriptor(void)
{
	struct trs_descriptor descriptor;

	random_bytes(&descriptor, sizeof(descriptor));
	descriptor.code = (random_below(4) ? TRS_READ : TRS_LOGIN) + random_below(6);
	descriptor.flags &=
		TRS_CMD_FLAGS | (trs_has_data(descriptor.code) ? TRS_DESCRIPTOR_BULK : 0);
	descriptor.status = cpu_to_le16(random_below(4) ? 0 : random());
	descriptor.offset &= cpu_to_le64(~511ULL);
	descriptor.len = cpu_to_le32(TRS_SECTOR * (1 + random_below(16)));
	if (descriptor.code == TRS_FLUSH || trs_is_admin_cmd(descriptor.code)) {
		descriptor.offset = 0;
		descriptor.len = 0;
	}
	return descriptor;
}

static size_t generate_sample(void *input)
{
	struct trs_descriptor descriptors[TRS_MAX_DESCRIPTORS];
	bool is_response = random_below(2);
	u32 n = 0, payload_len = 0;

	for (int tries = random_below(TRS_MAX_DESCRIPTORS + 1); tries && payload_len < 32768;
	     tries--) {
		u32 len;

		descriptors[n] = make_random_descriptor();
		len = trs_get_payload_len(&descriptors[n], is_response);
		if (len && payload_len % trs_get_payload_alignment(len))
			continue;
		payload_len += len;
		n++;
	}
	return build_message(input, descriptors, n, payload_len);
}

static bool check_message(const void *input, size_t len, bool is_response)
{
	struct trs_message msg;
	u64 offset = 0;

	if (trs_decode_message(input, len, is_response, &msg))
		return false;
	assert(msg.nr_descriptors <= TRS_MAX_DESCRIPTORS);
	for (u32 i = 0; i < msg.nr_descriptors; i++) {
		u32 size = trs_get_payload_len(&msg.descriptors[i], is_response);

		assert(size <= TRS_MAX_IO &&
		       (!size || offset % trs_get_payload_alignment(size) == 0));
		offset += size;
	}
	assert(input + offset == msg.descriptors);
	assert(offset + msg.nr_descriptors * sizeof(*msg.descriptors) + sizeof(struct trs_header) <=
	       len);
	return true;
}

/* Also decodes a copy with a valid length and checksum, so that later checks are reached. */
static bool check_input(const void *input, size_t len)
{
	void *repaired = copy_exactly(input, len);

	if (len >= sizeof(struct trs_header) && len % 8 == 0) {
		get_header(repaired, len)->length = cpu_to_le32(len);
		set_checksum(repaired, len);
		check_message(repaired, len, false);
		check_message(repaired, len, true);
	}
	free(repaired);
	return check_message(input, len, false) + check_message(input, len, true);
}

static const struct test tests[] = {
	{ "a message has the documented bytes", test_known_bytes },
	{ "any flipped bit after the payloads, and any truncation, is detected",
	  test_flipped_bits },
	{ "payloads must match the descriptors", test_payload_lengths },
	{ "inconsistent descriptors are rejected", test_invalid_descriptors },
	{ "64 descriptors fit and 65 do not", test_descriptor_limit },
	{ "a padded ping carries zeroes, and its length is decoded", test_padding },
	{ "extensions are skipped, and lengths do not wrap", test_extensions },
	{ "no errno maps to success", test_statuses },
	{}
};

REGISTER_SUITE("wire", tests, generate_sample, check_input);

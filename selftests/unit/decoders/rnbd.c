// SPDX-License-Identifier: GPL-2.0-or-later
/* The decoders of the messages that an RTRS server receives. */
#include "transport/rdma/rtrs/rnbd.h"
#include "selftests/unit/unit.h"

static u8 chunk[SAMPLE_MAX];
static u32 offset;
static struct trs_cmd decoded;
static struct trs_open opened;

/* Writes the request into chunk[], and returns its end offset. */
static u32 encode_request(const void *message, struct trs_rtrs_request *request)
{
	request->reply_len = request->is_read ? request->data_len : 0;
	offset = request->data_len + request->message_len;
	memcpy(chunk + request->data_len, message, request->message_len);
	return offset + trs_rtrs_encode_header(request, chunk + offset);
}

static u32 encode_io(u8 code, u32 len, u8 flags)
{
	struct trs_cmd cmd = { .offset = len ? 1024 : 0, .len = len, .code = code, .flags = flags };
	struct trs_rtrs_request request;
	struct trs_rnbd_io io;

	trs_rnbd_encode_io(&cmd, 9, &io, &request);
	return encode_request(&io, &request);
}

static u32 encode_admin_cmd(enum trs_rnbd_type type, const char *name)
{
	struct trs_open open = { .access = TRS_ACCESS_RW };
	struct trs_rtrs_request request;
	union trs_rnbd_message message;

	snprintf(open.name, sizeof(open.name), "%s", name);
	trs_rnbd_encode_admin_cmd(type, &open, 9, &message, &request);
	return encode_request(&message, &request);
}

static int decode_chunk(void)
{
	struct trs_rtrs_request request;

	assert(!trs_rtrs_decode_request(chunk, sizeof(chunk), offset, &request));
	return trs_rnbd_decode(chunk, &request, &decoded, &opened);
}

static const char *check_framing(u32 size)
{
	struct trs_rtrs_request request;

	return trs_rtrs_decode_request(chunk, size, offset, &request);
}

static void test_layouts(void)
{
	assert(encode_io(TRS_WRITE, 4096, TRS_CMD_SYNC | TRS_CMD_FUA) == 4096 + 32 + 4);
	assert(!memcmp(chunk + 4096, "\4\0\0\0\11\0\0\0\2\0\0\0\0\0\0\0\1\3\0\0\0\20\0\0", 24));
	assert(!memcmp(chunk + 4128, "\2\0\40\0", 4));
	assert(!decode_chunk() && decoded.code == TRS_WRITE && decoded.offset == 1024);
	assert(decoded.handle == 9 && decoded.flags == (TRS_CMD_SYNC | TRS_CMD_FUA));
	assert(encode_io(TRS_FLUSH, 0, TRS_CMD_SYNC) == 32 + 8 && !memcmp(chunk + 16, "\2\3", 2));
	assert(!decode_chunk() && decoded.code == TRS_FLUSH);
	assert(encode_admin_cmd(TRS_RNBD_VERSIONS, "") == 72 + 24 && chunk[36 + 4] == 2);
	assert(encode_admin_cmd(TRS_RNBD_CLOSE, "") == 8 + 4 && !decode_chunk() &&
	       decoded.handle == 9);
	assert(encode_admin_cmd(TRS_RNBD_OPEN, "vol") == 320 + 24 &&
	       !memcmp(chunk + 60, "\1\0vol", 6));
	assert(!decode_chunk() && !strcmp(opened.name, "vol"));
	assert(decoded.handle == trs_rnbd_get_device_id("vol") && opened.mapping_id);
}

static void test_invalid_framing(void)
{
	u32 end = encode_io(TRS_READ, 512, 0);

	assert(!check_framing(end) && error_contains(check_framing(end - 1), "outside"));
	assert(error_contains(check_framing(offset), "outside"));
	chunk[offset + 6] = 2;
	assert(error_contains(check_framing(end), "more than one"));
	chunk[offset + 3] = 0xff;
	assert(error_contains(check_framing(end), "message outside"));
	encode_io(TRS_READ, 512, 0);
	chunk[offset] = 4;
	assert(error_contains(check_framing(end), "unknown"));
}

/* Decodes a valid request of 512 bytes after changing one byte of its message. */
static int decode_modified_io(u8 code, size_t byte_index, u8 byte)
{
	encode_io(code, 512, 0);
	chunk[512 + byte_index] = byte;
	return decode_chunk();
}

static void test_invalid_messages(void)
{
	assert(decode_modified_io(TRS_WRITE, 21, 4) == -EINVAL &&
	       decode_modified_io(TRS_READ, 21, 4) == -EINVAL);
	assert(decode_modified_io(TRS_WRITE, 16, 0) == -EINVAL &&
	       decode_modified_io(TRS_READ, 16, 1) == -EINVAL);
	assert(decode_modified_io(TRS_WRITE, 16, 6) == -EOPNOTSUPP);
	assert(decode_modified_io(TRS_WRITE, 17, 4) == -EOPNOTSUPP);
	assert(decode_modified_io(TRS_WRITE, 15, 1) == -EINVAL &&
	       decode_modified_io(TRS_WRITE, 0, 6) == -EINVAL);
	assert(decode_modified_io(TRS_READ, 32 + 21, 1) == -EINVAL &&
	       !decode_modified_io(TRS_WRITE, 30, 0xff));
	encode_admin_cmd(TRS_RNBD_OPEN, "a b");
	assert(decode_chunk() == -ENOENT);
	memset(chunk + 56 + 6, 'x', 258);
	assert(decode_chunk() == -ENOENT);
}

static void test_info_requests(void)
{
	struct trs_rtrs_info_request info = { .sessname = "s" };

	assert(!trs_rtrs_check_info_request(&info, 272));
	assert(error_contains(trs_rtrs_check_info_request(&info, 271), "not an info"));
	memset(info.sessname, 's', sizeof(info.sessname));
	assert(error_contains(trs_rtrs_check_info_request(&info, 272), "name"));
}

/* The input is a chunk, and then the offset of its header. */
static size_t generate_sample(void *input)
{
	static const u8 admin_types[] = { TRS_RNBD_VERSIONS, TRS_RNBD_OPEN, TRS_RNBD_CLOSE };
	u8 code = TRS_READ + random_below(6);
	u32 len = random_below(3) ? encode_io(code, code == TRS_FLUSH ? 0 : 512 << random_below(3),
					      random_below(8)) :
				    encode_admin_cmd(admin_types[random_below(3)], "vol");

	memcpy(input, chunk, len);
	memcpy(input + len, &offset, sizeof(offset));
	return len + sizeof(offset);
}

static void assert_io_valid(const struct trs_rtrs_request *request, u32 size)
{
	assert(!trs_check_cmd(&decoded));
	assert(decoded.code != TRS_WRITE || decoded.len <= size);
	assert(decoded.code != TRS_READ || decoded.len <= request->reply_len);
}

static void assert_admin_cmd_valid(const struct trs_rtrs_request *request)
{
	union trs_admin_request admin_request = { .open = opened };
	struct trs_disk_info info = { };
	union trs_rnbd_reply reply;

	assert(!trs_check_cmd(&decoded) && !trs_check_admin_request(decoded.code, &admin_request));
	assert(trs_rnbd_encode_reply(&decoded, &info, 4096, &reply) <= request->reply_len);
}

static bool check_input(const void *input, size_t len)
{
	struct trs_rtrs_request request;
	bool accepted;
	void *copy;

	if (len <= sizeof(offset))
		return false;
	if (len == sizeof(struct trs_rtrs_info_request))
		trs_rtrs_check_info_request(input, len);
	len -= sizeof(offset);
	memcpy(&offset, input + len, sizeof(offset));
	copy = copy_exactly(input, len);
	accepted = !trs_rtrs_decode_request(copy, len, offset, &request) &&
		   !trs_rnbd_decode(copy, &request, &decoded, &opened);
	free(copy);
	if (accepted && trs_is_admin_cmd(decoded.code))
		assert_admin_cmd_valid(&request);
	else if (accepted)
		assert_io_valid(&request, len);
	return accepted;
}

static const struct test tests[] = {
	{ "requests have mainline's layout", test_layouts },
	{ "a header and its message must lie in their chunk",
	test_invalid_framing },
	{ "an invalid message gets an errno", test_invalid_messages },
	{ "an info request must name a session", test_info_requests },
	{}
};

REGISTER_SUITE("rnbd", tests, generate_sample, check_input);

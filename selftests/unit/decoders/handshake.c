// SPDX-License-Identifier: GPL-2.0-or-later
#include "transport/handshake.h"
#include "selftests/unit/unit.h"

static struct trs_connect_request make_valid_request(void)
{
	return (struct trs_connect_request) {
		.magic = cpu_to_le16(0x1bbd),
		.version = cpu_to_le16(0x0200),
		.nr_conns = cpu_to_le16(1),
		.params = { 1, 32, 4, 4, cpu_to_le32(TRS_SIGNATURE) },
	};
}

/* Validates a request that is valid except for @byte at @offset. */
static const char *check_modified_request(size_t offset, u8 byte)
{
	struct trs_connect_request request = make_valid_request();

	((u8 *)&request)[offset] = byte;
	return trs_check_connect_request(&request, sizeof(request));
}

static void test_requests(void)
{
	struct trs_connect_request request = make_valid_request();

	assert(!memcmp((u8 *)&request + 52, "trs!", 4));
	assert(!trs_check_connect_request(&request, 56));
	assert(error_contains(trs_check_connect_request(&request, 55), "short"));
	assert(error_contains(check_modified_request(2, 0), "magic"));
	assert(!check_modified_request(4, 9) &&
	       error_contains(check_modified_request(5, 3), "version"));
	assert(error_contains(check_modified_request(6, 1), "out of range"));
	assert(error_contains(check_modified_request(8, 0), "out of range"));
	assert(!check_modified_request(9, 1) &&
	       error_contains(check_modified_request(9, 2), "too many"));
}

static void test_optional_conns(void)
{
	struct trs_connect_request request = make_valid_request();

	static_assert(offsetof(struct trs_connect_request, flags) == 44);
	static_assert(offsetof(struct trs_connect_reply, nr_optional_conns) == 45);
	request.nr_conns = cpu_to_le16(4);
	request.flags = TRS_MAY_CREATE | 28 << 2;
	request.conn = cpu_to_le16(31);
	assert(trs_get_optional_conns(&request) == 28 && !trs_check_connect_request(&request, 56));
	request.conn = cpu_to_le16(32);
	assert(error_contains(trs_check_connect_request(&request, 56), "out of range"));
	request.params.signature = 0;
	assert(!trs_get_optional_conns(&request));
}

static void test_link_params(void)
{
	struct trs_connect_request request = make_valid_request();

	assert(error_contains(check_modified_request(48, 0), "version 0") &&
	       !check_modified_request(48, 200));
	assert(!check_modified_request(49, 5) &&
	       error_contains(check_modified_request(49, 4), "fit"));
	assert(error_contains(check_modified_request(50, 32), "fit") &&
	       error_contains(check_modified_request(51, 32), "fit"));
	request.params = (struct trs_link_params){ .inline_read_pages = 255 };
	assert(!trs_has_native_signature(&request.params) &&
	       !trs_check_connect_request(&request, 56));
}

static void test_replies(void)
{
	struct trs_connect_reply reply = { .params = make_valid_request().params };

	assert(error_contains(trs_check_connect_reply(&reply, 56), "magic"));
	reply.magic = cpu_to_le16(0x1bbd);
	assert(error_contains(trs_check_connect_reply(&reply, 56), "version"));
	reply.version = cpu_to_le16(0x0200);
	assert(!trs_check_connect_reply(&reply, 56));
	assert(error_contains(trs_check_connect_reply(&reply, 55), "short"));
	assert(error_contains(trs_check_connect_reply(NULL, 0), "short"));
	reply.params.message_pages = 0;
	assert(error_contains(trs_check_connect_reply(&reply, 56), "fit"));
}

static void test_features_use_reserved_bytes(void)
{
	static_assert(offsetof(struct trs_connect_request, features) == 46);
	static_assert(offsetof(struct trs_connect_reply, features) == 46);
	assert(!check_modified_request(46, 0xff) && !check_modified_request(47, 0xff));
}

static void test_ends_agree_on_features(void)
{
	for (unsigned int run = 0; run < 10000; run++) {
		/* An end from before the negotiation sends zero. */
		u16 client = random_below(4) ? random_below(0x10000) : 0;
		u16 server = random_below(4) ? random_below(0x10000) : 0;
		u16 expected = client & server;

		for (unsigned int conn = 0; conn < 3; conn++) {
			assert(!trs_negotiate_features(&server, client, true, !conn));
			assert(!trs_negotiate_features(&client, server, false, !conn));
			assert(client == expected && server == expected);
		}
	}
}

static void test_invalid_features(void)
{
	u16 features = 0x3;

	assert(error_contains(trs_negotiate_features(&features, 0x7, false, true), "lacks"));
	assert(error_contains(trs_negotiate_features(&features, 0x1, false, false), "differ"));
	assert(error_contains(trs_negotiate_features(&features, 0x1, true, false), "differ"));
	assert(features == 0x3);
}

static size_t generate_sample(void *input)
{
	struct trs_connect_request request = make_valid_request();
	struct trs_connect_reply reply = { request.magic, request.version,
					   .params = request.params };
	u32 nr_conns = 1 + random_below(TRS_MAX_CONNS);

	request.nr_conns = cpu_to_le16(nr_conns);
	request.conn = cpu_to_le16(random_below(nr_conns));
	random_bytes(&request.path, sizeof(request.path));
	memcpy(input, random_below(2) ? (void *)&request : &reply, sizeof(request));
	return sizeof(request);
}

static void assert_params_valid(const struct trs_link_params *params)
{
	if (!trs_has_native_signature(params))
		return;
	assert(params->version && params->inline_read_pages < params->message_pages);
	assert(params->inline_write_pages < params->message_pages);
}

static bool check_input(const void *input, size_t len)
{
	const struct trs_connect_request *request = input;
	const struct trs_connect_reply *reply = input;
	bool is_request = !trs_check_connect_request(input, len);
	bool is_reply = !trs_check_connect_reply(input, len);

	if (is_request) {
		assert(le16_to_cpu(request->conn) <
		       le16_to_cpu(request->nr_conns) + trs_get_optional_conns(request));
		assert(le16_to_cpu(request->nr_conns) <= TRS_MAX_CONNS);
		assert_params_valid(&request->params);
	}
	if (is_reply)
		assert_params_valid(&reply->params);
	return is_request || is_reply;
}

static const struct test tests[] = {
	{ "a request's fields are checked at their documented offsets", test_requests },
	{ "only a native request has optional connections", test_optional_conns },
	{ "native inline limits must be less than the message size", test_link_params },
	{ "a reply's fields are checked", test_replies },
	{ "features are in bytes that 0.1.0 reserves", test_features_use_reserved_bytes },
	{ "both ends select the features that they have in common", test_ends_agree_on_features },
	{ "a feature that is not offered or not repeated is rejected", test_invalid_features },
	{}
};

REGISTER_SUITE("handshake", tests, generate_sample, check_input);

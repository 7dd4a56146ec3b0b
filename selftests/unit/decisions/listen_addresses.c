// SPDX-License-Identifier: GPL-2.0-or-later
#include "selftests/unit/unit.h"
#include "transport/listen_addresses.h"

static bool accepts(const struct trs_listen_addresses *addresses, const char *destination)
{
	struct trs_route route;

	assert(!trs_parse_route(destination, &route));
	return trs_listen_addresses_accept(addresses, &route);
}

static void test_transports(void)
{
	struct trs_listen_addresses addresses = {};

	assert(accepts(&addresses, "ip:192.0.2.9") && accepts(&addresses, "tcp:fd00::9"));
	assert(!trs_add_listen_address(&addresses, "ip:192.0.2.1"));
	assert(!trs_add_listen_address(&addresses, "tcp:fd00::1"));
	assert(!trs_add_listen_address(&addresses, "gid:fe80::1"));
	assert(accepts(&addresses, "ip:192.0.2.1") && accepts(&addresses, "tcp:192.0.2.1"));
	assert(!accepts(&addresses, "ip:fd00::1") && accepts(&addresses, "tcp:fd00::1"));
	assert(accepts(&addresses, "gid:fe80::1") && !accepts(&addresses, "tcp:fe80::1"));
	assert(!accepts(&addresses, "ip:192.0.2.9") && !accepts(&addresses, "tcp:192.0.2.9"));
}

static void test_duplicates(void)
{
	struct trs_listen_addresses addresses = {};

	assert(!trs_add_listen_address(&addresses, "tcp:192.0.2.1"));
	assert(!trs_add_listen_address(&addresses, "ip:192.0.2.1"));
	assert(!trs_add_listen_address(&addresses, "tcp:192.0.2.1"));
	assert(addresses.count == 1 && accepts(&addresses, "ip:192.0.2.1"));
}

static void test_invalid_addresses(void)
{
	static const char *const texts[] = {
		"192.0.2.1", "ip:0.0.0.0", "tcp:::", "ip:fe80::1", "ip:fd00::1%eth0",
		"ip:192.0.2.2@ip:192.0.2.1", "ip:192.0.2.0/24", "any",
	};
	struct trs_listen_addresses addresses = {};
	char text[32];

	for (size_t index = 0; index < ARRAY_SIZE(texts); index++)
		assert(trs_add_listen_address(&addresses, texts[index]) && !addresses.count);
	for (int host = 1; host <= TRS_MAX_LISTEN_ADDRESSES + 1; host++) {
		snprintf(text, sizeof(text), "ip:192.0.2.%d", host);
		assert(!trs_add_listen_address(&addresses, text) ==
		       (host <= TRS_MAX_LISTEN_ADDRESSES));
	}
}

static const struct test tests[] = {
	{ "an address accepts only its transports", test_transports },
	{ "an address is listed once", test_duplicates },
	{ "an invalid or surplus address is rejected", test_invalid_addresses },
	{}
};

REGISTER_SUITE("listen-addresses", tests);

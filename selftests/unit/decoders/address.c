// SPDX-License-Identifier: GPL-2.0-or-later
#include <arpa/inet.h>

#include "transport/address.h"
#include "selftests/unit/unit.h"

static struct trs_addr addr;

static const char *parse_address(const char *text)
{
	char *unterminated = copy_exactly(text, strlen(text));
	const char *error_message = trs_parse_addr(unterminated, strlen(text), &addr);

	free(unterminated);
	return error_message;
}

static void test_valid_addresses(void)
{
	assert(!parse_address("ip:192.0.2.1") && addr.kind == TRS_ADDR_IPV4);
	assert(!memcmp(addr.bytes, "\0\0\0\0\0\0\0\0\0\0\xff\xff\xc0\0\2\1", 16));
	assert(!parse_address("ip:::ffff:192.0.2.1") && addr.kind == TRS_ADDR_IPV4);
	assert(!parse_address("ip:fe80::1%eth0") && addr.kind == TRS_ADDR_IPV6);
	assert(addr.bytes[0] == 0xfe && addr.bytes[15] == 1 && !strcmp(addr.scope, "eth0"));
	assert(!parse_address("ip:fe80::1%123456789012345"));
	assert(!parse_address("gid:fe80::2") && addr.kind == TRS_ADDR_GID && !addr.scope[0]);
}

static void test_invalid_addresses(void)
{
	assert(error_contains(parse_address(""), "start") &&
	       error_contains(parse_address("ip"), "start"));
	assert(error_contains(parse_address("192.0.2.1"), "start") &&
	       error_contains(parse_address("gid"), "start"));
	assert(parse_address("ip:") && parse_address("ip:192.0.2") &&
	       parse_address("ip:192.0.2.256"));
	assert(parse_address("ip:192.0.2.1:1234") && parse_address("ip:host") &&
	       parse_address("ip:1::2::3"));
	assert(parse_address("gid:") && parse_address("gid:192.0.2.1") &&
	       parse_address("gid:fe80::1%eth0"));
	assert(error_contains(parse_address("ip:192.0.2.1%eth0"), "scope") &&
	       error_contains(parse_address("ip:fe80::1%"), "scope"));
	assert(error_contains(parse_address("ip:fe80::1%1234567890123456"), "scope"));
	assert(error_contains(parse_address("ip:fe80::1%../x"), "scope") &&
	       error_contains(parse_address("ip:fe80::1%a\n"), "scope"));
}

static bool are_routes_equal(const char *a, const char *b)
{
	struct trs_route first, second;

	assert(!trs_parse_route(a, &first) && !trs_parse_route(b, &second));
	return trs_route_equal(&first, &second);
}

static void test_routes(void)
{
	struct trs_route route;

	assert(!trs_parse_route("ip:::1,ip:::2", &route));
	assert(route.src.bytes[15] == 1 && route.dst.bytes[15] == 2);
	assert(!trs_parse_route("ip:::2", &route) && route.src.kind == TRS_ADDR_NONE);
	assert(error_contains(trs_parse_route("ip:192.0.2.2,ip:::1", &route), "address kinds"));
	assert(trs_parse_route(",ip:::1", &route) && trs_parse_route("ip:::1@", &route));
	assert(trs_parse_route("ip:::1,ip:::2,ip:::3", &route));
	assert(are_routes_equal("ip:::1,ip:::2", "ip:0::1@ip:0:0::0002"));
	assert(are_routes_equal("ip:192.0.2.1", "gid:::ffff:c000:201"));
	assert(!are_routes_equal("ip:::1,ip:::2", "ip:::2,ip:::1"));
	assert(!are_routes_equal("ip:fe80::1%eth0", "ip:fe80::1%eth1"));
}

static void test_tcp_routes(void)
{
	struct trs_prefix prefix;
	struct trs_route route;

	assert(!trs_parse_route("tcp:192.0.2.1", &route) && route.transport == TRS_TRANSPORT_TCP);
	assert(route.dst.kind == TRS_ADDR_IPV4 && route.src.kind == TRS_ADDR_NONE);
	assert(!trs_parse_route("tcp:fe80::2%eth0@tcp:fe80::1", &route));
	assert(!strcmp(route.src.scope, "eth0") && route.dst.bytes[15] == 1);
	assert(!trs_parse_route("ip:::1", &route) && route.transport == TRS_TRANSPORT_RDMA);
	assert(error_contains(trs_parse_route("ip:::1,tcp:::2", &route), "transports"));
	assert(error_contains(trs_parse_route("tcp:::1,gid:::2", &route), "transports"));
	assert(error_contains(trs_parse_route("udp:::1", &route), "tcp:"));
	assert(trs_parse_route("tcp:", &route) && trs_parse_route("tcp:192.0.2.1:1236", &route));
	assert(are_routes_equal("tcp:::1,tcp:::2", "tcp:0::1@tcp:0::2"));
	assert(!are_routes_equal("tcp:::1,tcp:::2", "ip:::1,ip:::2"));
	assert(error_contains(trs_parse_prefix("tcp:192.0.2.0/24", &prefix), "tcp=1"));
}

static bool rule_matches(const char *rule, const char *text)
{
	struct trs_prefix prefix;

	assert(!trs_parse_prefix(rule, &prefix) && !parse_address(text));
	return trs_prefix_contains(&prefix, &addr);
}

static void test_prefixes(void)
{
	static const char *const invalid[] = {
		"ip:192.0.2.0/33",   "ip:::/129", "ip:192.0.2.0/",
		"ip:192.0.2.0/-1",   "ip:::/8/8", "ip:192.0.2.0/4294967320",
		"ip:fe80::%eth0/64", "/24",
	};
	struct trs_prefix prefix;

	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
		assert(trs_parse_prefix(invalid[i], &prefix));
	assert(rule_matches("ip:192.0.2.1", "ip:192.0.2.1") &&
	       !rule_matches("ip:192.0.2.1", "ip:192.0.2.0"));
	assert(rule_matches("ip:0.0.0.0/0", "ip:192.0.2.1") &&
	       !rule_matches("ip:0.0.0.0/0", "ip:fd00::1"));
	assert(rule_matches("ip:::/0", "ip:fd00::1") && !rule_matches("ip:::/0", "ip:192.0.2.1"));
}

static bool rule_matches_origin(const char *rule, const char *claimed, const char *sender,
				const char *owner)
{
	struct trs_addr sender_gid, owner_gid;
	struct trs_prefix prefix;
	struct trs_origin origin;

	assert(!trs_parse_addr(sender, strlen(sender), &sender_gid));
	assert(!owner || !trs_parse_addr(owner, strlen(owner), &owner_gid));
	assert(!trs_parse_prefix(rule, &prefix) && !parse_address(claimed));
	trs_init_infiniband_origin(&origin, &addr, sender_gid.bytes,
				   owner ? owner_gid.bytes : NULL);
	return trs_prefix_matches_origin(&prefix, &origin);
}

static void test_infiniband_origins(void)
{
	const char *ip = "ip:192.0.2.2", *gid = "gid:fe80::2", *other_gid = "gid:fe80::3";

	assert(rule_matches_origin(ip, ip, gid, gid));
	assert(!rule_matches_origin("ip:192.0.2.3", ip, gid, gid));
	/* Another port has the address, or no port resolves it. */
	assert(!rule_matches_origin(ip, ip, other_gid, gid));
	assert(!rule_matches_origin(ip, ip, gid, NULL));
	assert(!rule_matches_origin("ip:0.0.0.0/0", ip, gid, NULL));

	/* A gid: rule matches the connection's GID, never an IP address with the same bytes. */
	assert(rule_matches_origin(gid, gid, gid, NULL));
	assert(rule_matches_origin(gid, ip, gid, NULL));
	assert(!rule_matches_origin(gid, gid, other_gid, NULL));
	assert(!rule_matches_origin(gid, "ip:fe80::2", other_gid, NULL));
	assert(!rule_matches_origin(gid, "ip:fe80::2", other_gid, other_gid));
}

/* An address that differs in one bit matches if, and only if, that bit is a host bit. */
static void test_every_prefix_length(void)
{
	for (unsigned int bits = 0; bits <= 128; bits++) {
		struct trs_prefix prefix;
		char rule[64];

		snprintf(rule, sizeof(rule), "ip:fd5a:1234::a5a5:ffff/%u", bits);
		assert(!trs_parse_prefix(rule, &prefix));
		for (unsigned int bit = 0; bit < 128; bit++) {
			assert(!parse_address("ip:fd5a:1234::a5a5:ffff"));
			addr.bytes[bit / 8] ^= 0x80 >> bit % 8;
			assert(trs_prefix_contains(&prefix, &addr) == (bit >= bits));
		}
	}
}

static int print_random_address(char *text, int kind, bool is_tcp)
{
	char digits[INET6_ADDRSTRLEN];
	u8 bytes[16] = {};

	random_bytes(bytes, 4 + random_below(13));
	inet_ntop(kind == TRS_ADDR_IPV4 ? AF_INET : AF_INET6, bytes, digits, sizeof(digits));
	return sprintf(text, "%s:%s", kind == TRS_ADDR_GID ? "gid" : is_tcp ? "tcp" : "ip",
		       digits);
}

static size_t generate_sample(void *input)
{
	bool is_tcp = !random_below(3);
	int kind = TRS_ADDR_IPV4 + random_below(3), len = print_random_address(input, kind, is_tcp);

	if (!is_tcp && random_below(2))
		return len + sprintf(input + len, "/%u", random_below(33));
	if (kind == TRS_ADDR_IPV6 && random_below(2))
		len += sprintf(input + len, "%%eth%u", random_below(10000));
	if (random_below(2))
		return len;
	len += sprintf(input + len, random_below(2) ? "," : "@");
	return len + print_random_address(input + len, kind, is_tcp);
}

static bool check_input(const void *input, size_t len)
{
	char *text = strndup(input, len);
	struct trs_prefix prefix;
	struct trs_route route;
	bool is_route = !trs_parse_route(text, &route);
	bool is_prefix = !trs_parse_prefix(text, &prefix);

	free(text);
	if (!trs_parse_addr(input, len, &addr))
		assert(is_sanitized(addr.scope, TRS_SCOPE_SIZE) && !strchr(addr.scope, '/'));
	if (is_route)
		assert(route.dst.kind && (!route.src.kind || route.src.kind == route.dst.kind));
	if (is_prefix)
		assert(prefix.bits <= 128 && trs_prefix_contains(&prefix, &prefix.addr));
	return is_route || is_prefix;
}

static const struct test tests[] = {
	{ "IPv4, IPv6 with a scope and GIDs are parsed", test_valid_addresses },
	{ "malformed addresses are rejected", test_invalid_addresses },
	{ "routes are parsed and compared by value", test_routes },
	{ "tcp: selects the transport of a route, and is no rule", test_tcp_routes },
	{ "a prefix matches only its own family", test_prefixes },
	{ "on InfiniBand only a verified address matches an ip: rule", test_infiniband_origins },
	{ "a prefix of any length matches exactly its network", test_every_prefix_length },
	{}
};

REGISTER_SUITE("address", tests, generate_sample, check_input);

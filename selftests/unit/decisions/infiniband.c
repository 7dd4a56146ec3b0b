// SPDX-License-Identifier: GPL-2.0-or-later
#include "selftests/unit/unit.h"
#include "transport/rdma/infiniband.h"

static struct trs_addr parse_gid(const char *text)
{
	struct trs_addr addr;

	assert(!trs_parse_addr(text, strlen(text), &addr));
	return addr;
}

static void test_source_port(void)
{
	static const struct {
		struct {
			const char *gid;
			bool is_active;
		} ports[2];
		const char *expected_source;	/* NULL if the destination is not on InfiniBand */
	} cases[] = {
		{ { { "gid:fe80::1", true }, { "gid:fe80::2", true } }, "gid:fe80::1" },
		{ { { "gid:fe80::1", true }, { "gid:fe80::2", false } }, "gid:fe80::1" },
		{ { { "gid:fe80::1", false }, { "gid:fe80::2", true } }, "gid:fe80::2" },
		{ { { "gid:fe80::1", false }, { "gid:fe80::2", false } }, "gid:::" },
		{ { { "gid:fe80:0:0:1::1", true }, { "gid:fe80::2", true } }, "gid:fe80::2" },
		{ { { "gid:fe80::1", false }, { "gid:fe80:0:0:1::2", true } }, "gid:::" },
		{ { { "gid:fec0::1", true }, { "gid:fe80:0:0:1::2", true } }, nullptr },
	};
	struct trs_addr dst = parse_gid("gid:fe80::2:c903:0:9");

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct trs_ib_source source = { .dst = &dst };
		struct trs_addr expected = parse_gid(cases[i].expected_source ?: "gid:::");

		for (size_t port = 0; port < ARRAY_SIZE(cases[i].ports); port++) {
			struct trs_addr gid = parse_gid(cases[i].ports[port].gid);

			trs_ib_source_add_port(&source, gid.bytes, cases[i].ports[port].is_active);
		}
		assert(source.is_on_subnet == !!cases[i].expected_source);
		assert(!memcmp(source.gid, expected.bytes, sizeof(source.gid)));
	}
}

static void test_sockaddr(void)
{
	struct trs_addr gid = parse_gid("gid:fe80::2:c903:0:9");
	struct sockaddr_ib sockaddr;

	trs_make_ib_sockaddr(&gid, 1234, 0x8012, 0x6a, &sockaddr);
	assert(sockaddr.sib_family == AF_IB && be16toh(sockaddr.sib_pkey) == 0x8012);
	assert(be32toh(sockaddr.sib_flowinfo) == 0x06a00000);
	assert(be64toh(sockaddr.sib_sid) == 0x013f04d2 && !~sockaddr.sib_sid_mask);
	assert(!memcmp(sockaddr.sib_addr, gid.bytes, sizeof(gid.bytes)));

	trs_make_ib_sockaddr(&gid, 0, TRS_DEFAULT_PKEY, TRS_DEFAULT_TOS, &sockaddr);
	assert(sockaddr.sib_pkey == 0xffff && !sockaddr.sib_flowinfo);
}

static void test_partition(void)
{
	assert(trs_pkey_matches_option(0x8012, TRS_DEFAULT_PKEY));
	assert(trs_pkey_matches_option(0x8012, 0x8012));
	assert(trs_pkey_matches_option(0x8012, 0x0012));
	assert(!trs_pkey_matches_option(0x8013, 0x8012));
	assert(!trs_pkey_matches_option(0xffff, 0x8012));
}

static const struct test tests[] = {
	{ "the source is the first active port on the subnet, or the wildcard", test_source_port },
	{ "a socket address has the pkey, the traffic class and the port", test_sockaddr },
	{ "an IPoIB interface must be in the partition of the pkey option", test_partition },
	{ }
};

REGISTER_SUITE("infiniband", tests);

// SPDX-License-Identifier: GPL-2.0-or-later
#include "blkdev/server/rules.h"
#include "selftests/unit/unit.h"

/* The decision treats a key as opaque. */
struct trs_key {
	int unused;
};

static struct trs_key key;

static void append_rule(struct trs_allow_list *list, const char *text)
{
	struct trs_rule *rule = &list->rules[list->nr_rules++];

	*rule = (struct trs_rule) {};
	if (!strcmp(text, "key"))
		rule->key = &key;
	else if (strcmp(text, "any"))
		assert(!trs_parse_prefix(text, &rule->prefix));
}

static struct trs_origin parse_origin(const char *text, bool is_verified)
{
	struct trs_origin origin = { .is_verified = is_verified };

	assert(!trs_parse_addr(text, strlen(text), &origin.addr));
	return origin;
}

static void test_rule_kinds(void)
{
	static const struct {
		const char *rules[2], *address;
		bool is_admitted;
		u64 key_mask;
		bool is_unverified, requires_rnbd, rnbd;
	} rows[] = {
		{ {}, "ip:192.0.2.1", false, .key_mask = ~0ULL },
		{ { "any" }, "ip:192.0.2.1", true },
		{ { "any" }, "ip:192.0.2.1", true, .is_unverified = true },
		{ { "ip:192.0.2.0/24" }, "ip:192.0.2.255", true },
		{ { "ip:192.0.2.0/24" }, "ip:192.0.3.0", false },
		{ { "ip:192.0.2.0/24" }, "ip:192.0.3.0", false, .key_mask = ~0ULL },
		{ { "ip:192.0.2.0/24" }, "ip:192.0.2.1", false, .is_unverified = true },
		{ { "ip:192.0.2.0/24", "ip:2001:db8::/32" }, "ip:2001:db8::1", true },
		{ { "key" }, "ip:192.0.2.1", false },
		{ { "key" }, "ip:192.0.2.1", true, .key_mask = 1, .is_unverified = true },
		{ { "ip:192.0.3.1", "key" }, "ip:192.0.2.1", false, .key_mask = 1 },
		{ { "ip:192.0.3.1", "key" }, "ip:192.0.2.1", true, .key_mask = 2 },
		{ { "key", "ip:192.0.2.1" }, "ip:192.0.2.1", true },
		{ { "any" }, "ip:192.0.2.1", false, .requires_rnbd = true },
		{ { "any" }, "ip:192.0.2.1", true, .requires_rnbd = true, .rnbd = true },
		{ { "key" }, "ip:192.0.2.1", false, .requires_rnbd = true, .rnbd = true },
	};

	for (auto row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		struct trs_origin origin = parse_origin(row->address, !row->is_unverified);
		struct trs_credentials credentials = { &origin, row->requires_rnbd, row->key_mask };
		struct trs_allow_list list = { .rnbd = row->rnbd };

		for (size_t index = 0; index < ARRAY_SIZE(row->rules) && row->rules[index]; index++)
			append_rule(&list, row->rules[index]);
		assert(trs_allow_list_admits(&list, &credentials) == row->is_admitted);
	}
}

static void test_key_and_network(void)
{
	struct trs_allow_list list = {};

	append_rule(&list, "ip:192.0.2.0/24");
	list.rules[0].key = &key;
	for (unsigned int flags = 0; flags < 8; flags++) {
		bool has_key = flags & 1, is_in_network = flags & 2, is_verified = flags & 4;
		struct trs_origin origin =
			parse_origin(is_in_network ? "ip:192.0.2.1" : "ip:192.0.3.1", is_verified);
		struct trs_credentials credentials = { &origin, .key_mask = has_key };

		assert(trs_allow_list_admits(&list, &credentials) == (flags == 7));
	}
}

static void test_required_tls(void)
{
	struct trs_origin origin = parse_origin("ip:192.0.2.1", true);

	origin.transport = TRS_TRANSPORT_TCP;
	for (unsigned int flags = 0; flags < 8; flags++) {
		bool requires_tls = flags & 1, has_tls = flags & 2, matches_rule = flags & 4;
		struct trs_credentials credentials = { &origin, .has_tls = has_tls };
		struct trs_allow_list list = { .tcp = true, .tls = requires_tls };

		append_rule(&list, matches_rule ? "any" : "key");
		assert(trs_allow_list_admits(&list, &credentials) ==
		       (matches_rule && (has_tls || !requires_tls)));
	}
}

static void test_tcp(void)
{
	static const struct {
		const char *rule;
		bool tcp, is_admitted;
	} rows[] = {
		{ "any", false, false },
		{ "key", false, false },
		{ "ip:fe80::/64", false, false },
		{ "any", true, true },
		{ "key", true, true },
		{ "ip:fe80::/64", true, true },
		{ "ip:fd00::/64", true, false },
		{ "gid:fe80::/64", true, false },
	};
	struct trs_origin origin = parse_origin("ip:fe80::2", true);
	struct trs_credentials credentials = { &origin, .key_mask = 1 };

	origin.transport = TRS_TRANSPORT_TCP;
	for (auto row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		struct trs_allow_list list = { .tcp = row->tcp };

		append_rule(&list, row->rule);
		assert(trs_allow_list_admits(&list, &credentials) == row->is_admitted);
	}
}

/* The expected result comes from integer arithmetic on the last byte of each address. */
static void test_random_lists(void)
{
	for (int iteration = 0; iteration < 2000; iteration++) {
		u32 host = random_below(256), key_index = random_below(TRS_MAX_RULES);
		struct trs_allow_list list = {};
		bool is_expected = false;
		char text[32];

		snprintf(text, sizeof(text), "ip:192.0.2.%u", host);
		struct trs_origin origin = parse_origin(text, true);
		struct trs_credentials credentials = { &origin, .key_mask = 1ULL << key_index };

		while (list.nr_rules < TRS_MAX_RULES) {
			u32 host_bits = random_below(4), subnet = random_below(256) >> host_bits;
			bool is_key = random_below(2);

			snprintf(text, sizeof(text), "ip:192.0.2.%u/%u", subnet << host_bits,
				 32 - host_bits);
			is_expected |= is_key ? list.nr_rules == key_index :
						subnet == host >> host_bits;
			append_rule(&list, is_key ? "key" : text);
			assert(trs_allow_list_admits(&list, &credentials) == is_expected);
		}
	}
}

static void test_session_admission(void)
{
	static const struct {
		unsigned int allowed_count, denied_count;
		bool may_disconnect;
		enum trs_session_admission admission;
	} rows[] = {
		{ 2, 0, false, TRS_SESSION_ADMIT },
		{ 2, 0, true, TRS_SESSION_ADMIT },
		{ 1, 1, false, TRS_SESSION_REJECT },
		{ 1, 1, true, TRS_SESSION_DISCONNECT_DENIED_PATHS },
		{ 0, 2, false, TRS_SESSION_REJECT },
		{ 0, 2, true, TRS_SESSION_REJECT },
	};

	for (auto row = rows; row < rows + ARRAY_SIZE(rows); row++)
		assert(trs_decide_session_admission(row->allowed_count, row->denied_count,
						    row->may_disconnect) == row->admission);
}

static const struct test tests[] = {
	{ "each kind of rule admits only its paths", test_rule_kinds },
	{ "a rule with a key and a network needs both", test_key_and_network },
	{ "tls=1 admits only paths with TLS that a rule admits", test_required_tls },
	{ "a TCP path needs tcp=1 and a rule other than gid:", test_tcp },
	{ "a list admits exactly what one of its rules admits", test_random_lists },
	{ "an admitted session keeps no denied path", test_session_admission },
	{}
};

REGISTER_SUITE("allow-list", tests);

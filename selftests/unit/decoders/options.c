// SPDX-License-Identifier: GPL-2.0-or-later
#include "sysfs/options.h"
#include "selftests/unit/unit.h"

#define TEST_UUID	"00112233-4455-6677-8899-aabbccddEEFF"

static struct fields {
	const char *name;
	enum trs_access access;
	uuid_t uuid;
	bool flag;
	int nr_paths;
} result;
static struct trs_error error;
static char *line;

static const char *count_option(const char *value, void *field)
{
	++*(int *)field;
	return NULL;
}

static const struct trs_option table[] = {
	{ "name", trs_parse_text, offsetof(struct fields, name), TRS_OPTION_REQUIRED },
	{ "access", trs_parse_access, offsetof(struct fields, access), 0 },
	{ "uuid", trs_parse_uuid, offsetof(struct fields, uuid), 0 },
	{ "flag", trs_parse_flag, offsetof(struct fields, flag), 0 },
	{ "path", count_option, offsetof(struct fields, nr_paths), TRS_OPTION_REPEATS },
	{}
};

static int parse_options(const char *text, size_t len)
{
	free(line);
	line = strndup(text, len);
	memset(&result, 0, sizeof(result));
	memset(&error, 0xff, sizeof(error));
	return trs_parse_options(line, table, &result, &error);
}

static bool is_rejected(const char *text, const char *expected)
{
	return parse_options(text, strlen(text)) == -EINVAL && error_contains(error.text, expected);
}

static void test_values(void)
{
	const char *text =
		" name=a=b\tpath=1  path=2\r\naccess=migration flag=1 uuid=" TEST_UUID "\n";

	assert(!parse_options(text, strlen(text)));
	assert(!strcmp(result.name, "a=b") && result.nr_paths == 2 && result.flag);
	assert(!strcmp(trs_get_access_name(result.access), "migration"));
	for (int i = 0; i < 16; i++)
		assert(result.uuid.b[i] == 0x11 * i);
}

static void test_invalid_lists(void)
{
	assert(is_rejected("", "name is missing") && is_rejected("path=1", "name is missing"));
	assert(is_rejected("name=a nam=b", "unknown option \"nam\""));
	assert(is_rejected("name=a names=b", "unknown option") &&
	       is_rejected("=a", "unknown option"));
	assert(is_rejected("name", "no value") && is_rejected("name= a", "no value"));
	assert(is_rejected("name=a name=a", "twice"));
}

static void test_invalid_values(void)
{
	assert(is_rejected("name=a flag=2", "flag \"2\"") &&
	       is_rejected("name=a flag=10", "0 or 1"));
	assert(is_rejected("name=a access=r", "access \"r\""));
	assert(is_rejected("name=a uuid=" TEST_UUID "0", "not a UUID"));
	assert(is_rejected("name=a uuid=0011223g-4455-6677-8899-aabbccddeeff", "not a UUID"));
	assert(is_rejected("name=a uuid=00000000-0000-0000-0000-000000000000", "nil"));
}

static void test_pkey(void)
{
	static const char *const invalid[] = { "0", "0x8000", "32768", "65536", "0x10001", "-1",
					       "ffff", "0x", "1x" };
	int pkey;

	assert(!trs_parse_pkey("0x8001", &pkey) && pkey == 0x8001);
	assert(!trs_parse_pkey("65535", &pkey) && pkey == 0xffff);
	assert(!trs_parse_pkey("010", &pkey) && pkey == 10);
	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
		assert(trs_parse_pkey(invalid[i], &pkey));
}

static void test_rate_limits(void)
{
	u64 limit;

	assert(!trs_parse_max_iops("1000000000", &limit) && limit == TRS_MAX_IOPS);
	assert(!trs_parse_max_bandwidth("1099511627776", &limit) && limit == 1ULL << 40);
	assert(!trs_parse_max_bandwidth("0", &limit) && !limit);
	assert(trs_parse_max_iops("1000000001", &limit) && trs_parse_max_iops("-1", &limit));
	assert(error_contains(trs_parse_max_bandwidth("4095", &limit), "from 4096 to"));
	assert(trs_parse_max_bandwidth("1M", &limit) && !limit);
}

static void test_long_value(void)
{
	char text[4096];

	snprintf(text, sizeof(text), "name=a flag=\033%04000d", 0);
	assert(is_rejected(text, "flag \"?000") && error_contains(error.text, "is not 0 or 1"));
}

static size_t generate_sample(void *input)
{
	static const char *const options[] = { "name=n", "access=ro", ("uuid=" TEST_UUID),
					       "flag=0" };
	int len = 0, first = random_below(4);

	for (int i = 0; i < 4; i++) {
		if ((first + i) % 4 == 0 || random_below(2))
			len += sprintf(input + len, "%s%c", options[(first + i) % 4],
				       " \t\r\n"[random_below(4)]);
		while (random_below(2))
			len += sprintf(input + len, "path=%u ", random_below(1000));
	}
	return len;
}

static bool check_input(const void *input, size_t len)
{
	int err = parse_options(input, len);

	if (err) {
		assert(err == -EINVAL && error.text[0] &&
		       is_sanitized(error.text, sizeof(error.text)));
		return false;
	}
	assert(result.name[0] && !strpbrk(result.name, " \t\r\n"));
	assert(result.access <= TRS_ACCESS_SHARED);
	return true;
}

static const struct test tests[] = {
	{ "any white space separates options", test_values },
	{ "unknown, missing, empty and repeated options are reported", test_invalid_lists },
	{ "invalid values are reported", test_invalid_values },
	{ "a pkey is decimal or hexadecimal, and names a partition", test_pkey },
	{ "a rate limit is 0, or a decimal number in its range", test_rate_limits },
	{ "a long or unprintable value does not truncate the cause", test_long_value },
	{}
};

REGISTER_SUITE("options", tests, generate_sample, check_input);

// SPDX-License-Identifier: GPL-2.0-or-later
#include "transport/error.h"
#include "selftests/unit/unit.h"

struct input {
	struct trs_cmd cmd;
	struct trs_disk_info info;
	union trs_admin_request request;
};

static const char *check_cmd(u8 code, u64 offset, u32 len)
{
	return trs_check_cmd(&(struct trs_cmd){ .code = code, .offset = offset, .len = len });
}

static void test_ranges(void)
{
	for (u8 code = TRS_READ; code <= TRS_WRITE_ZEROES; code++) {
		u32 max_len = code <= TRS_WRITE ? 1 << 20 : 1 << 30;

		if (code == TRS_FLUSH)
			continue;
		assert(!check_cmd(code, 0, 512) && !check_cmd(code, 512, max_len));
		assert(error_contains(check_cmd(code, 0, 0), "length"));
		assert(error_contains(check_cmd(code, 0, max_len + 512), "length"));
		assert(error_contains(check_cmd(code, 1, 512), "sector"));
		assert(error_contains(check_cmd(code, 0, 513), "sector"));
	}
	assert(check_cmd(TRS_FLUSH, 512, 0) && check_cmd(TRS_FLUSH, 0, 512) &&
	       check_cmd(TRS_OPEN, 0, 512));
}

static void test_codes_and_flags(void)
{
	for (int n = 0; n < 256; n++) {
		struct trs_cmd flush = { .code = TRS_FLUSH, .flags = n };
		bool is_known = (n >= 1 && n <= 6) || (n >= 16 && n <= 27);

		assert((!check_cmd(n, 0, 0) || !check_cmd(n, 0, 512)) == is_known);
		assert(trs_changes_disk(n) == (n == 2 || (n >= 4 && n <= 6)));
		assert(!trs_check_cmd(&flush) == (n < 8));
	}
}

static const char *make_name(size_t len)
{
	static char text[512];

	text[len] = '\0';
	return memset(text, 'a', len);
}

static void test_names(void)
{
	static const char *const invalid[] = { "", "a b", "a\n", "\033[2J", "\x7f", "\xc3\xa9" };

	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++) {
		assert(trs_check_session_name(invalid[i]) && trs_check_export_name(invalid[i]));
		assert(trs_check_device_path(invalid[i]) && trs_check_key_name(invalid[i]));
	}
	assert(trs_check_session_name("ctl") && !trs_check_session_name("ctl2"));
	assert(trs_check_session_name("a.b") && trs_check_session_name("a/b"));
	assert(trs_check_export_name("..") && trs_check_export_name("a/b"));
	assert(!trs_check_export_name("a.b") && !trs_check_device_path("/dev/vg/a"));
	assert(!trs_check_session_name(make_name(254)) && trs_check_session_name(make_name(255)));
	assert(!trs_check_export_name(make_name(254)) && trs_check_export_name(make_name(255)));
	assert(!trs_check_key_name(make_name(63)) && trs_check_key_name(make_name(64)));
}

static void test_unterminated_fields(void)
{
	union trs_admin_request request;

	memset(&request, 'a', sizeof(request));
	assert(error_contains(trs_check_admin_request(TRS_CHANGE_KEY, &request), "key name"));
	assert(error_contains(trs_check_admin_request(TRS_OPEN, &request), "export name"));
	assert(error_contains(trs_check_admin_request(TRS_CLOSE, &request), "export name"));
	assert(error_contains(trs_check_admin_request(TRS_LOGIN, &request), "session name"));
	request.login.sessname[1] = '\0';
	assert(error_contains(trs_check_admin_request(TRS_OPEN, &request), "access mode"));
	assert(error_contains(trs_check_admin_request(TRS_SET_ACCESS, &request), "access mode"));
	assert(error_contains(trs_check_admin_request(TRS_LOGIN, &request), "host name"));
	request.login.hostname[TRS_HOSTNAME_SIZE - 1] = '\0';
	assert(error_contains(trs_check_admin_request(TRS_LOGIN, &request), "key name"));
	request.login.key[TRS_KEY_NAME_SIZE - 1] = '\0';
	assert(!trs_check_admin_request(TRS_LOGIN, &request));
}

static void test_path_report(void)
{
	union trs_admin_request request = { .path_report = { 0, cpu_to_le32(128), "a@b c@d" } };
	struct trs_path_report *report = &request.path_report;

	assert(!trs_check_admin_request(TRS_REPORT_PATHS, &request));
	report->names[1] = '\n';
	assert(error_contains(trs_check_admin_request(TRS_REPORT_PATHS, &request), "printable"));
	memset(report->names, 'a', sizeof(report->names));
	assert(error_contains(trs_check_admin_request(TRS_REPORT_PATHS, &request), "unterminated"));
	report->names[sizeof(report->names) - 1] = '\0';
	assert(!trs_check_admin_request(TRS_REPORT_PATHS, &request));
	report->lost_count = cpu_to_le32(129);
	assert(error_contains(trs_check_admin_request(TRS_REPORT_PATHS, &request), "maximum"));
}

static void test_reservation_messages(void)
{
	union trs_admin_request request = {};
	struct trs_reservation_report report = {};

	for (int n = 0; n < 256; n++) {
		report.type = n;
		request.reservation.action = n;
		request.reservation.command_id = 0;
		assert(!trs_check_admin_request(TRS_RESERVATION, &request) == (n == 0));
		request.reservation.command_id = cpu_to_le64(1);
		assert(!trs_check_admin_request(TRS_RESERVATION, &request) == (n <= 7));
		assert(!trs_check_reservation_report(&report) == (n <= 6));
	}
}

static const char *check_disk(u32 logical, u32 physical, u64 size)
{
	struct trs_disk_info info = {
		.logical_block = cpu_to_le32(logical),
		.physical_block = cpu_to_le32(physical),
		.size = cpu_to_le64(size),
	};

	return trs_check_disk_info(&info);
}

static void test_disk_info(void)
{
	assert(!check_disk(512, 4096, 0) && !check_disk(65536, 65536, 1ULL << 62));
	assert(check_disk(0, 512, 0) && check_disk(256, 512, 0) && check_disk(520, 1024, 0));
	assert(check_disk(131072, 131072, 0) && check_disk(4096, 512, 0));
	assert(check_disk(512, 1536, 0) && check_disk(512, 512, 1ULL << 63));
}

static void test_export_entry(void)
{
	struct trs_admin_response response = { .export_name = "vol" };

	assert(!trs_check_export_entry(&response, 7));
	response.entry.cursor = cpu_to_le32(7);
	assert(!trs_check_export_entry(&response, 6));
	assert(error_contains(trs_check_export_entry(&response, 7), "cursor"));
	strcpy(response.export_name, "vol 1\nother");
	assert(error_contains(trs_check_export_entry(&response, 0), "name"));
	memset(response.export_name, 'a', sizeof(response.export_name));
	assert(error_contains(trs_check_export_entry(&response, 0), "name"));
	response.entry.size = cpu_to_le64(1ULL << 63);
	assert(error_contains(trs_check_export_entry(&response, 0), "size"));
}

static void test_error_messages(void)
{
	struct trs_error error;

	assert(trs_set_error(&error, -EBUSY, "%s %d", "a\n\033\xff", 7) == -EBUSY);
	assert(!strcmp(error.text, "a??? 7"));
	trs_set_error(&error, -EINVAL, "%s", make_name(500));
	assert(strlen(error.text) == TRS_ERROR_SIZE - 1);
}

static size_t generate_sample(void *input)
{
	struct input *in = memset(input, 0, sizeof(*in));

	in->cmd.code = TRS_LOGIN + random_below(11);
	in->info.logical_block = cpu_to_le32(512 << random_below(8));
	in->info.physical_block = cpu_to_le32(65536);
	memset(in->request.login.sessname, 's', 1 + random_below(TRS_NAME_MAX));
	if (in->cmd.code == TRS_LOGIN) {
		memset(in->request.login.hostname, 'h', random_below(TRS_HOSTNAME_SIZE));
		memset(in->request.login.key, 'k', random_below(TRS_KEY_NAME_SIZE));
	} else if (in->cmd.code == TRS_CHANGE_KEY) {
		in->request.key[TRS_KEY_NAME_MAX] = 0;
	} else if (in->cmd.code == TRS_LABEL) {
		in->request.label.action = random_below(2);
	} else if (in->cmd.code == TRS_RESERVATION) {
		in->request.reservation = (struct trs_reservation_request) {};
	} else if (!random_below(4)) {
		in->cmd.code = TRS_REPORT_PATHS;
		in->request.path_report.lost_count = cpu_to_le32(random_below(TRS_MAX_PATHS + 1));
	} else if (random_below(2)) {
		in->cmd.code = random_below(2) ? TRS_WRITE : TRS_DISCARD;
		in->cmd.len = 512 << random_below(12);
		in->cmd.offset = 512ULL * random();
	}
	return sizeof(*in);
}

static bool check_admin_request(u8 code, const union trs_admin_request *request)
{
	if (trs_check_admin_request(code, request))
		return false;
	if (code == TRS_LOGIN) {
		assert(is_sanitized(request->login.sessname, TRS_NAME_SIZE));
		assert(request->login.sessname[0] && !strpbrk(request->login.sessname, "/. "));
		assert(is_sanitized(request->login.hostname, TRS_HOSTNAME_SIZE));
		assert(is_sanitized(request->login.key, TRS_KEY_NAME_SIZE));
	}
	if (code == TRS_REPORT_PATHS)
		assert(is_sanitized(request->path_report.names,
				    sizeof(request->path_report.names)));
	if (code == TRS_CHANGE_KEY)
		assert(is_sanitized(request->key, TRS_KEY_NAME_SIZE));
	if (code == TRS_LABEL)
		assert(request->label.action <= 1);
	if (code == TRS_RESERVATION)
		assert(request->reservation.action <= 7);
	if (code == TRS_OPEN || code == TRS_CLOSE || code == TRS_SET_ACCESS)
		assert(is_sanitized(request->open.name, TRS_NAME_SIZE) &&
		       request->open.access <= 3);
	return true;
}

static void check_export_entry(const union trs_admin_request *bytes)
{
	struct trs_admin_response response;

	memcpy(&response, bytes, sizeof(response));
	if (!trs_check_export_entry(&response, 1) && response.entry.cursor)
		assert(is_sanitized(response.export_name, TRS_NAME_SIZE) &&
		       !strchr(response.export_name, ' '));
}

static bool check_input(const void *input, size_t len)
{
	struct input padded = {}, *in = &padded;
	char text[TRS_ERROR_SIZE];

	memcpy(in, input, len < sizeof(*in) ? len : sizeof(*in));
	trs_sanitize_string(memcpy(text, &in->request, sizeof(text)), sizeof(text));
	assert(is_sanitized(text, sizeof(text)));
	check_export_entry(&in->request);
	if (!check_admin_request(in->cmd.code, &in->request) || trs_check_cmd(&in->cmd) ||
	    trs_check_disk_info(&in->info))
		return false;
	assert(in->cmd.len % 512 == 0 && in->cmd.offset % 512 == 0 && in->cmd.len <= 1 << 30);
	assert(!trs_has_data(in->cmd.code) || (in->cmd.len && in->cmd.len <= 1 << 20));
	assert(le32_to_cpu(in->info.physical_block) % le32_to_cpu(in->info.logical_block) == 0);
	return true;
}

static const struct test tests[] = {
	{ "ranges are whole sectors within the limits", test_ranges },
	{ "only known codes and flags are accepted", test_codes_and_flags },
	{ "names are short, printable and safe as file names", test_names },
	{ "an unterminated string is rejected", test_unterminated_fields },
	{ "a path report is bounded and printable", test_path_report },
	{ "unknown reservation actions and types are rejected", test_reservation_messages },
	{ "invalid block sizes are rejected", test_disk_info },
	{ "a listed export has a valid name and a new cursor", test_export_entry },
	{ "an error message is printable and bounded", test_error_messages },
	{}
};

REGISTER_SUITE("command", tests, generate_sample, check_input);

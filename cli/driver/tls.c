// SPDX-License-Identifier: GPL-2.0-or-later
/* The prerequisites of TLS: the kernel's record layer, and tlshd, which performs the handshakes. */
#include <ctype.h>

#include "driver/module.h"
#include "driver/tls.h"
#include "util/file.h"
#include "util/log.h"
#include "util/process.h"

constexpr int START_TIMEOUT_MS = 10000;
constexpr int POLL_INTERVAL_MS = 50;

bool has_kernel_tls(void)
{
	return strings_equal(get_module_info(get_running_kernel(), "trs_tcp", "tls"), "yes");
}

bool is_tls_in_use(void)
{
	struct list exports = list_exports();

	for (enum role role = CLIENT; role <= SERVER; role++) {
		struct list sessions = list_sessions(role);

		for (size_t i = 0; i < sessions.count; i++)
			if (is_attribute_set(get_session_dir(role, sessions.item[i]), "tls"))
				return true;
	}
	for (size_t i = 0; i < exports.count; i++)
		if (is_attribute_set(get_export_dir(exports.item[i]), "tls"))
			return true;
	return false;
}

/* Returns its directory in /proc, or NULL. */
static const char *find_tlshd(void)
{
	struct list names = list_directory(prefix_root("/proc"));

	for (size_t i = 0; i < names.count; i++) {
		const char *dir = prefix_root(format_string("/proc/%s", names.item[i]));

		if (isdigit((unsigned char)*names.item[i]) &&
		    strings_equal(read_attribute(dir, "comm"), "tlshd"))
			return dir;
	}
	return nullptr;
}

bool is_tlshd_running(void)
{
	return find_tlshd();
}

/* tlshd first sleeps when it waits for the kernel's requests. */
static bool is_tlshd_ready(void)
{
	const char *dir = find_tlshd();

	return dir && strstr(read_attribute(dir, "stat"), "(tlshd) S ");
}

/* systemctl returns when the service has been forked, which is before it executes tlshd. */
static bool start_tlshd(void)
{
	int64_t deadline = make_deadline(START_TIMEOUT_MS);

	if (!file_exists(prefix_root("/run/systemd/system")) ||
	    run_program(split_string("systemctl start tlshd.service", " "), "systemd", deadline))
		return false;
	while (!is_tlshd_ready())
		if (!sleep_before_retry(deadline, POLL_INTERVAL_MS))
			return false;
	return true;
}

int tls_prepare(void)
{
	if (!has_kernel_tls())
		return log_error(ENOPKG, "trs has no TLS on kernel %s: it requires %s",
				 get_running_kernel(), TLS_KERNEL_REQUIREMENT);
	if (is_tlshd_running() || start_tlshd())
		return 0;
	return log_error(ENOPKG, "TLS requires tlshd, which is not running; %s",
			 "install the package ktls-utils, and start tlshd.service");
}

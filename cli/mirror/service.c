// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether "trsctl mirror daemon" runs. It holds a lock on a file. */
#include <fcntl.h>
#include <unistd.h>

#include "mirror/service.h"
#include "util/file.h"
#include "util/log.h"
#include "util/process.h"

#define LOCK_PATH "/run/trs-mirrors.lock"
#define UNIT "trs-mirrors.service"
constexpr int START_TIMEOUT_MS = 10000;
constexpr int POLL_INTERVAL_MS = 20;

/* A POSIX lock, since the daemon's children must not inherit it. */
int service_lock(void)
{
	int fd = open(prefix_root(LOCK_PATH), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct flock request = { .l_type = F_WRLCK };

	if (fd < 0)
		return log_error(errno, "cannot open " LOCK_PATH ": %m");
	if (!fcntl(fd, F_SETLK, &request))
		return 0;
	close(fd);
	return log_error(EBUSY, "another trsctl mirror daemon is running");
}

/* Only root can test the lock. */
bool is_service_missing(void)
{
	int fd = open(prefix_root(LOCK_PATH), O_RDONLY | O_CLOEXEC);
	struct flock request = { .l_type = F_RDLCK };

	if (fd < 0)
		return errno == ENOENT;
	fcntl(fd, F_GETLK, &request);
	close(fd);
	return request.l_type == F_UNLCK;
}

void start_service(void)
{
	int64_t deadline = make_deadline(START_TIMEOUT_MS);

	if (is_service_missing() && file_exists(prefix_root("/run/systemd/system")) &&
	    !run_program(split_string("systemctl start --no-block " UNIT, " "), "systemd",
			 deadline))
		while (is_service_missing() && sleep_before_retry(deadline, POLL_INTERVAL_MS))
			;
	if (is_service_missing())
		log_notice("warning: %s", SERVICE_MISSING_MESSAGE);
}

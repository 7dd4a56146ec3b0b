// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The service that starts mirrors and restores their legs. Failover does not depend on it.
 *
 * The main loop only uses sysfs files that never wait. Each step that can wait for a server or for
 * md is a task in its own process, one at a time for each leg.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/event.h"
#include "mirror/array.h"
#include "mirror/backoff.h"
#include "mirror/daemon.h"
#include "mirror/heal.h"
#include "mirror/health.h"
#include "mirror/pacing.h"
#include "mirror/service.h"
#include "mirror/start.h"
#include "util/log.h"
#include "util/process.h"

#define BACKOFF_MESSAGE "it keeps failing, so its return is delayed by"
constexpr int SCAN_INTERVAL_MS = 1000;
constexpr int RETRY_MS = 1000;
/* For an error that an administrator must fix. The driver logs each attempt. */
constexpr int SLOW_RETRY_MS = 10000;

struct task {
	pid_t pid;		/* 0 unless it runs */
	int64_t retry_at;
};

/* What the daemon remembers about a mirror. */
struct watch {
	struct watch *next;
	char name[TRS_MIRROR_NAME_MAX + 1];
	char state[16];
	struct task mirror_task, leg_tasks[TRS_MIRROR_MAX_LEGS];
	struct leg_backoff backoffs[TRS_MIRROR_MAX_LEGS];
	struct pacer pacer;
};

static struct watch *watches;

static struct watch *get_watch(const char *name)
{
	struct watch *watch = watches;

	while (watch && !strings_equal(watch->name, name))
		watch = watch->next;
	if (watch)
		return watch;
	watch = calloc(1, sizeof(*watch));
	if (watch) {
		memcpy(watch->name, name, strlen(name));
		watch->next = watches;
		watches = watch;
	}
	return watch;
}

/* Collects the task if it has ended. Returns whether the next one may begin. */
static bool is_task_due(struct task *task)
{
	int status, result;

	if (task->pid && waitpid(task->pid, &status, WNOHANG) == task->pid) {
		result = WIFEXITED(status) ? -WEXITSTATUS(status) : -EINTR;
		task->pid = 0;
		if (is_unreachable(result) || result == -EWOULDBLOCK || result == -EIO ||
		    result == -ENOENT || result == -ESTALE)
			task->retry_at = make_deadline(RETRY_MS);
		else if (result)
			task->retry_at = make_deadline(SLOW_RETRY_MS);
	}
	return !task->pid && !get_remaining_ms(task->retry_at);
}

/* Returns true in the child, whose messages go to @messages. */
static bool fork_task(struct task *task, struct list *messages)
{
	struct child *children = nullptr;
	pid_t pid = fork_child(&children, "a mirror");

	task->pid = MAX(pid, 0);
	if (pid)
		return false;
	log_redirect(messages);
	return true;
}

static bool needs_mirror_task(const struct mirror *mirror)
{
	if (!array_is_running(mirror->name))
		return !mirror_is_stopped(mirror->name);
	return mirror_has_failed(mirror);
}

/* A mirror that has failed is restarted, or stopped after "stop --force", once it is closed. */
static int run_mirror_task(const char *name)
{
	struct mirror mirror;
	int result = mirror_lock(name, LOCK_TRY_EXCLUSIVE) ?: mirror_load(&mirror, name);

	if (result || !needs_mirror_task(&mirror))
		return result;
	return mirror_is_stopped(name) ? mirror_stop(&mirror) : mirror_start(&mirror, nullptr);
}

static int run_leg_task(const char *name, size_t index, enum leg_action action,
			const struct list *messages)
{
	struct mirror mirror;
	struct leg *leg = &mirror.legs[index];
	int result = mirror_lock(name, LOCK_TRY_SHARED) ?: mirror_load(&mirror, name);

	if (result || index >= mirror.leg_count || !array_is_running(name) ||
	    mirror_has_failed(&mirror) || select_leg_action(&mirror, leg) != action)
		return result;
	result = run_leg_action(&mirror, leg, action);
	leg_write_reason(&mirror, leg, result ? join_strings(*messages, "; ") : nullptr);
	return result;
}

/* Extends the cause of the last failure. */
static void report_backoff(const struct mirror *mirror, const struct leg *leg,
			   const struct leg_backoff *backoff)
{
	const char *reason = leg_read_reason(mirror, leg);

	if (!strstr(reason, BACKOFF_MESSAGE))
		leg_write_reason(mirror, leg,
				 format_string("%s%s" BACKOFF_MESSAGE " %d s", reason,
					       *reason ? "; " : "",
					       get_backoff_ms(backoff) / 1000));
}

static void supervise_leg(struct watch *watch, const struct mirror *mirror, size_t index)
{
	struct leg_backoff *backoff = &watch->backoffs[index];
	const struct leg *leg = &mirror->legs[index];
	bool is_in_sync = leg_has_state(leg, "in_sync");
	int64_t now = make_deadline(0);
	struct list messages = {};
	enum leg_action action;

	backoff_observe_leg(backoff, *leg->md_state && !leg_has_state(leg, "failed"), is_in_sync,
			    now);
	if (!is_task_due(&watch->leg_tasks[index]))
		return;
	action = select_leg_action(mirror, leg);
	if (action == ACTION_ADD && !backoff_allows_add(backoff, now)) {
		report_backoff(mirror, leg, backoff);
		return;
	}
	if (action == ACTION_ADD)
		backoff_record_add(backoff, now);
	if (action != ACTION_NONE && fork_task(&watch->leg_tasks[index], &messages))
		exit(-run_leg_task(mirror->name, index, action, &messages));
	/* The driver completes it asynchronously. */
	if (action == ACTION_ACKNOWLEDGE || action == ACTION_FAIL)
		watch->leg_tasks[index].retry_at = make_deadline(RETRY_MS);
}

static void report_state(struct watch *watch, const struct mirror *mirror)
{
	struct mirror_note health = mirror_get_health(mirror);
	const char *message;

	if (strings_equal(health.state, watch->state))
		return;
	message = describe_mirror_health(mirror->name, health);
	log_notice("%s", message);
	emit_mirror_event(format_string("mirror_%s", health.state),
			  format_string("was_%s", *watch->state ? watch->state : "unknown"),
			  mirror->name, nullptr, sanitize_string(message));
	memccpy(watch->state, health.state, 0, sizeof(watch->state) - 1);
}

/* A failed start has left its cause in the mirror's note, which report_state() logs once. */
static void exit_mirror_task(int result, struct list messages)
{
	log_redirect(nullptr);
	for (size_t i = 0; i < messages.count && (!result || result == -EIO); i++)
		log_notice("%s", messages.item[i]);
	exit(-result);
}

/* Returns the deadline for the next call. */
static int64_t supervise_mirror(const char *name)
{
	struct list messages = {}, *previous = log_redirect(&messages);
	struct mirror mirror;
	int result = mirror_load(&mirror, name);
	struct watch *watch;

	log_redirect(previous);
	watch = result ? nullptr : get_watch(name);
	if (!watch)
		return NO_DEADLINE;
	if (!is_task_due(&watch->mirror_task) && watch->mirror_task.pid)
		return NO_DEADLINE;
	if (needs_mirror_task(&mirror) && is_task_due(&watch->mirror_task) &&
	    fork_task(&watch->mirror_task, &messages)) {
		result = run_mirror_task(name);
		exit_mirror_task(result, messages);
	}
	if (*watch->state || !watch->mirror_task.pid)
		report_state(watch, &mirror);
	if (!array_is_running(name) || mirror_has_failed(&mirror)) {
		watch->pacer = (struct pacer){};
		return NO_DEADLINE;
	}
	for (size_t i = 0; i < mirror.leg_count; i++)
		supervise_leg(watch, &mirror, i);
	return pacer_update(&watch->pacer, name);
}

/* md signals a failed member, and the start and end of a resynchronisation, through mdstat. */
static void wait_for_change(int signal_fd, int *mdstat_fd, int64_t deadline)
{
	struct pollfd requests[] = { { .fd = signal_fd, .events = POLLIN },
				     { .fd = *mdstat_fd, .events = POLLPRI } };
	char buffer[4096];

	poll(requests, ARRAY_SIZE(requests), get_remaining_ms(deadline));
	while (read(signal_fd, buffer, sizeof(buffer)) > 0)
		;
	if (*mdstat_fd < 0)
		*mdstat_fd = open("/proc/mdstat", O_RDONLY | O_CLOEXEC);
	else if (requests[1].revents && pread(*mdstat_fd, buffer, sizeof(buffer), 0) < 0)
		log_notice("cannot read /proc/mdstat: %m");
}

/* A blocked mirror may need a leg to be mapped before memory can be reclaimed. */
static void protect_from_reclaim(void)
{
	if (mlockall(MCL_CURRENT | MCL_FUTURE) || prctl(PR_SET_IO_FLUSHER, 1, 0, 0, 0))
		log_notice("warning: the service may stall under memory pressure: %m");
}

int run_mirror_daemon(void)
{
	int signal_fd, mdstat_fd = -1, result = service_lock();
	sigset_t signals;

	if (result)
		return result;
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, nullptr);
	signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	if (signal_fd < 0)
		return log_error(errno, "cannot create a signalfd: %m");
	protect_from_reclaim();
	for (;;) {
		int64_t deadline = make_deadline(SCAN_INTERVAL_MS);
		void *mark = arena_alloc(1);
		struct list names = list_mirrors();

		for (size_t i = 0; i < names.count; i++) {
			int64_t mirror_deadline = supervise_mirror(names.item[i]);

			deadline = MIN(deadline, mirror_deadline);
		}
		arena_release(mark);
		wait_for_change(signal_fd, &mdstat_fd, deadline);
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Child processes. A child's exit status is its errno. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/log.h"
#include "util/process.h"

constexpr int POLL_INTERVAL_MS = 10;

/* Returns as fork() does, but a negative errno on failure. Appends the child to @children. */
pid_t fork_child(struct child **children, const char *task)
{
	pid_t pid;

	/* An inherited SIG_IGN would discard the exit status. */
	signal(SIGCHLD, SIG_DFL);
	fflush(stdout);
	pid = fork();
	if (pid < 0)
		return log_error(errno, "cannot fork a process for %s: %m", task);
	while (*children)
		children = &(*children)->next;
	*children = arena_alloc(sizeof(**children));
	**children = (struct child){ .pid = pid, .task = task };
	return pid;
}

static int wait_for_child(const struct child *child, int64_t deadline)
{
	int status;

	while (waitpid(child->pid, &status, deadline == NO_DEADLINE ? 0 : WNOHANG) != child->pid) {
		if (!sleep_before_retry(deadline, POLL_INTERVAL_MS)) {
			kill(child->pid, SIGKILL);
			return log_error(EIO, "%s timed out", child->task);
		}
	}
	if (WIFEXITED(status))
		return -WEXITSTATUS(status);
	return log_error(EINTR, "%s was killed by signal %d", child->task, WTERMSIG(status));
}

/* Waits by PID: a process inherits the children of the shell that it replaced. */
int wait_for_children(struct child **children, int64_t deadline)
{
	int result = 0;

	for (; *children; *children = (*children)->next)
		keep_first_error(&result, wait_for_child(*children, deadline));
	return result;
}

/* Returns the program's negated exit status. @package provides the program. */
int run_program(struct list arguments, const char *package, int64_t deadline)
{
	struct child *children = nullptr;
	pid_t pid = fork_child(&children, join_strings(arguments, " "));

	if (pid)
		return pid < 0 ? pid : wait_for_children(&children, deadline);
	list_add(&arguments, nullptr);
	execvp(arguments.item[0], (char **)arguments.item);
	exit(-log_error(ENOPKG, "cannot execute %s (package %s): %m", arguments.item[0], package));
}

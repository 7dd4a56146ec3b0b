/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_PROCESS_H
#define TRSCTL_PROCESS_H

#include <sys/types.h>

#include "util/deadline.h"
#include "util/text.h"

struct child {
	struct child *next;
	pid_t pid;
	const char *task;	/* description for error messages */
};

[[nodiscard]] pid_t fork_child(struct child **children, const char *task);
[[nodiscard]] int run_program(struct list arguments, const char *package, int64_t deadline);
[[nodiscard]] int wait_for_children(struct child **children, int64_t deadline);

#endif

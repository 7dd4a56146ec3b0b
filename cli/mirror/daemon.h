/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_DAEMON_H
#define TRSCTL_MIRROR_DAEMON_H

[[nodiscard]] int run_mirror_daemon(void);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_COMMAND_H
#define TRSCTL_MIRROR_COMMAND_H

int limit_mirror_timeouts(int seconds);
int stop_idle_mirrors(void);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_UEVENT_H
#define TRSCTL_UEVENT_H

#include "util/text.h"

constexpr int UDEV_TIMEOUT_MS = 60000;

bool is_udev_running(void);
struct list list_with_partitions(const char *syspath);
int uevent_trigger_and_wait(const char *syspath, const char *argument);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_NOSCAN_H
#define TRSCTL_NOSCAN_H

#include <sys/types.h>

int noscan_mark_device(dev_t number);
int noscan_release_unexported(void);

#endif

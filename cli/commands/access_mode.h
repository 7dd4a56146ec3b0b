/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_ACCESS_MODE_H
#define TRSCTL_ACCESS_MODE_H

#include "config/settings.h"

int export_set_access(const char *name, const struct settings *requested);
int disk_set_and_save_mode(const char *text, const char *mode);

#endif

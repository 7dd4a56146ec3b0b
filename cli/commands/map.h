/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MAP_H
#define TRSCTL_MAP_H

#include "config/settings.h"

int map_apply(const char *name);
int map_mirror_leg(const char *session, const char *export, struct settings *options);
int map_compare_config(const char *name, const char *disk, struct settings *config);

#endif

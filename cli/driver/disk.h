/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_DISK_H
#define TRSCTL_DISK_H

#include "util/text.h"

/* The values of a failed disk's error_code attribute. */
#define DISK_ERROR_CODES \
	"cache_lost writer_revoked identity_changed capacity_reduced device_removed " \
	"protocol_error open_refused"

const char *get_disk_error_code(const char *disk);
const char *get_disk_map_name(const char *disk);
const char *find_disk_by_map(const char *session, const char *export, bool refresh_cache);
const char *find_disk_by_device(const char *text);
struct list find_disks(const char *text);
int select_map(const char *text, const char **map, const char **disk);
const char *prefix_disk_name(const char *disk, const char *message);
int disk_wait_until_usable(const char *disk, bool is_new);

#endif

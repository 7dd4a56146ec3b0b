/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_RESERVATION_H
#define TRSCTL_RESERVATION_H

#include "output/json_tree.h"

#define DISK_RESERVATION_STATES "none allows-all denies-writes denies-all"

const char *get_disk_reservation(const char *disk_dir);
/* Adds the member "reservation". @export must have its clients and revoked hosts. */
void add_reservation(struct json_object *export, const char *export_dir);

#endif

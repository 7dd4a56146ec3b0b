/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_HEALTH_H
#define TRSCTL_MIRROR_HEALTH_H

#include "mirror/mirror.h"

#define MIRROR_STATES "healthy degraded resyncing blocked stale failed stopped"
#define LEG_STATES "in_sync rebuilding failed missing"

struct mirror_note mirror_get_health(const struct mirror *mirror);
const char *describe_mirror_health(const char *name, struct mirror_note health);
struct mirror_note leg_get_health(const struct mirror *mirror, const struct leg *leg);

#endif

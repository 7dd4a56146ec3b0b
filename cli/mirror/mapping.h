/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_MAPPING_H
#define TRSCTL_MIRROR_MAPPING_H

#include "mirror/mirror.h"

[[nodiscard]] int leg_map(struct mirror *mirror, struct leg *leg);
[[nodiscard]] int leg_unmap(const struct leg *leg);
void mirror_map_legs(struct mirror *mirror, int results[TRS_MIRROR_MAX_LEGS]);
int mirror_unmap_legs(struct mirror *mirror);
bool is_refusal(int result);

#endif

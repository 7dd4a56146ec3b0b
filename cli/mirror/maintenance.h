/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_MAINTENANCE_H
#define TRSCTL_MIRROR_MAINTENANCE_H

#include "mirror/mirror.h"

[[nodiscard]] int mirror_replace_leg(struct mirror *mirror, const char *old_name,
				     const char *new_name, bool force);
[[nodiscard]] int mirror_grow(struct mirror *mirror);
[[nodiscard]] int mirror_verify(struct mirror *mirror);

#endif

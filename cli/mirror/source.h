/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_SOURCE_H
#define TRSCTL_MIRROR_SOURCE_H

#include "mirror/mirror.h"

[[nodiscard]] int leg_check_is_blank(const struct leg *leg);
[[nodiscard]] int leg_get_data_size(const struct leg *leg, uint64_t *size);
[[nodiscard]] int leg_import_data(const struct leg *source, const struct leg *target,
				  uint64_t size);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_START_H
#define TRSCTL_MIRROR_START_H

#include "mirror/election.h"
#include "mirror/mirror.h"

[[nodiscard]] int mirror_start(struct mirror *mirror, const struct election_override *override);
[[nodiscard]] int mirror_stop(struct mirror *mirror);
void mirror_abort(const struct mirror *mirror);
bool mirror_has_failed(const struct mirror *mirror);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_CREATE_H
#define TRSCTL_MIRROR_CREATE_H

#include "mirror/mirror.h"

struct create_request {
	const struct leg *source;	/* or NULL */
	uint64_t data_size;		/* on @source; 0 to detect it */
	bool may_overwrite;
};

[[nodiscard]] int mirror_create(struct mirror *mirror, const struct create_request *request);
[[nodiscard]] int leg_check_block_size(const struct leg *leg, const struct leg *other);

#endif

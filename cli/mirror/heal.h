/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_HEAL_H
#define TRSCTL_MIRROR_HEAL_H

#include "mirror/metadata.h"

/* The steps that return a leg to its running mirror. */
enum leg_action {
	ACTION_NONE,
	ACTION_REMOVE,		/* from the array */
	ACTION_ATTACH,		/* after mapping it */
	ACTION_ADD,		/* to the array */
	ACTION_PROMOTE,
	ACTION_FAIL,
	ACTION_ACKNOWLEDGE,
};

enum leg_action select_leg_action(const struct mirror *mirror, const struct leg *leg);
[[nodiscard]] int run_leg_action(struct mirror *mirror, struct leg *leg, enum leg_action action);
[[nodiscard]] int mirror_read_superblock(struct mirror *mirror,
					 struct mdp_superblock_1 **superblock);
[[nodiscard]] int leg_check_size(const struct leg *leg, const struct mdp_superblock_1 *superblock);

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts cache losses, and attributes them to writers. Pure: also compiled in user space. */
#include <linux/kernel.h>

#include "loss.h"

/*
 * What a crash adds to cache_losses. A failed flush adds 1 before that is
 * stored, so a smaller step could repeat a value that a client has already seen.
 */
#define CRASH_LOSS_STEP		0x100000000ULL

/* Counts the previous stop as a crash or as clean. Until a store, the file implies the same. */
void trs_count_previous_stop(struct trs_export_metadata *metadata)
{
	if (trs_metadata_is_dirty(metadata))
		le64_add_cpu(&metadata->cache_losses, CRASH_LOSS_STEP);
	else
		le64_add_cpu(&metadata->clean_stops, 1);
	metadata->flags &= ~cpu_to_le32(TRS_METADATA_DIRTY);
}

/* A writer may later declare a loss harmless only if no other writer's data was at risk. */
void trs_update_unflushed_epoch(const struct trs_export_metadata *previous,
				struct trs_export_metadata *next)
{
	__le64 epoch = trs_get_sole_writer_epoch(next);

	if (!trs_metadata_is_dirty(next))
		return;
	if (epoch != previous->unflushed_epoch &&
	    (trs_metadata_is_dirty(previous) || next->cache_losses != next->acknowledged_losses))
		epoch = 0;
	next->unflushed_epoch = epoch;
}

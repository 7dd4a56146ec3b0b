// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Spreading queues over completion vectors. Pure: also compiled in user space.
 *
 * The RDMA core does not say which CPU a vector interrupts, so the only aim is an even load.
 */
#include "vectors.h"

/* The first of the @length consecutive vectors with the least load. Ties go to @start or later. */
static unsigned int find_least_loaded(const struct trs_vectors *vectors, unsigned int length,
				      unsigned int start)
{
	unsigned int best = start, count = vectors->count, i;
	int load = 0, best_load = 0;	/* relative to that of the range at @start */

	for (i = start; i < start + count - 1; i++) {
		load += vectors->loads[(i + length) % count] - vectors->loads[i % count];
		if (load < best_load) {
			best_load = load;
			best = (i + 1) % count;
		}
	}
	return best;
}

/*
 * For a new link. All devices share @cursor, since drivers tend to give their Nth vector to the
 * same CPU.
 */
struct trs_vector_range trs_vectors_assign(struct trs_vectors *vectors, unsigned int nr_queues,
					   unsigned int *cursor)
{
	struct trs_vector_range range = {
		.first = find_least_loaded(vectors, nr_queues % vectors->count,
					   *cursor % vectors->count),
		.nr_queues = nr_queues,
	};
	unsigned int queue;

	for (queue = 0; queue < nr_queues; queue++)
		vectors->loads[trs_get_vector(vectors, &range, queue)]++;
	*cursor += nr_queues;
	return range;
}

/* Releases the vectors of all but the first @nr_queues. */
void trs_vectors_shrink(struct trs_vectors *vectors, struct trs_vector_range *range,
			unsigned int nr_queues)
{
	while (range->nr_queues > nr_queues)
		vectors->loads[trs_get_vector(vectors, range, --range->nr_queues)]--;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_RDMA_VECTORS_H
#define TRS_RDMA_VECTORS_H

#include <linux/types.h>

/* The completion vectors of a device. */
struct trs_vectors {
	unsigned int count;
	unsigned int *loads;	/* for each, the queues that use it */
};

/* Those of a link: queue N uses the vector N after the first, modulo the device's count. */
struct trs_vector_range {
	unsigned int first;
	unsigned int nr_queues;
};

struct trs_vector_range trs_vectors_assign(struct trs_vectors *vectors, unsigned int nr_queues,
					   unsigned int *cursor);
void trs_vectors_shrink(struct trs_vectors *vectors, struct trs_vector_range *range,
			unsigned int nr_queues);

static inline unsigned int trs_get_vector(const struct trs_vectors *vectors,
					  const struct trs_vector_range *range, unsigned int queue)
{
	return (range->first + queue) % vectors->count;
}

#endif

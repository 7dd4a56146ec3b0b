/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How many optional connections one end of a link grants. Pure: also compiled in user space. */
#ifndef TRS_OPTIONAL_CONNS_H
#define TRS_OPTIONAL_CONNS_H

#include <linux/minmax.h>
#include <linux/types.h>

/* A link gets at most half of the memory that is still free, so that later links get some too. */
static inline unsigned int trs_fit_conns_to_memory(unsigned int nr_optional, size_t conn_bytes,
						   size_t used_bytes, size_t limit_bytes)
{
	if (used_bytes >= limit_bytes)
		return 0;
	return min_t(size_t, nr_optional, (limit_bytes - used_bytes) / 2 / conn_bytes);
}

/* A connection that shares its completion vector with another of its link adds no CPU. */
static inline unsigned int trs_fit_conns_to_vectors(unsigned int nr_optional,
						    unsigned int nr_required,
						    unsigned int nr_vectors)
{
	return nr_vectors > nr_required ? min(nr_optional, nr_vectors - nr_required) : 0;
}

#endif

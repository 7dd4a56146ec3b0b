// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How many queues a session has. Pure: also compiled in user space.
 *
 * By default a link requires only a few connections, and asks for the others as optional ones.
 * Either end grants fewer of those for lack of memory or completion vectors, so they never cause a
 * path to be rejected. The first link that comes up fixes the session's number.
 */
#include <linux/minmax.h>

#include "../../../transport/constants.h"
#include "queues.h"

#define DEFAULT_REQUIRED_QUEUES	4U
/* Of all paths of a session: a reconnect of many paths should not create thousands. */
#define MAX_SESSION_CONNS	256U

/* @option is the map option nr_queues, or 0 for the default. */
unsigned int trs_get_max_queues(unsigned int option, unsigned int nr_cpus)
{
	return option ?: min_t(unsigned int, nr_cpus, TRS_MAX_QUEUES);
}

unsigned int trs_get_required_queues(unsigned int option, unsigned int nr_cpus)
{
	return option ?: min(nr_cpus, DEFAULT_REQUIRED_QUEUES);
}

/* How many connections a new link asks for beyond @nr_required. */
unsigned int trs_count_optional_queues(unsigned int nr_queues, unsigned int nr_required,
				       unsigned int nr_paths)
{
	return clamp_t(unsigned int, MAX_SESSION_CONNS / nr_paths, nr_required, nr_queues) -
	       nr_required;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/minmax.h>

#include "selftests/unit/unit.h"
#include "transport/rdma/vectors.h"

#define MAX_VECTORS	65
#define MAX_LINKS	128

static unsigned int loads[2][MAX_VECTORS], cursor;

static struct trs_vectors make_device(unsigned int index, unsigned int nr_vectors)
{
	memset(loads[index], 0, sizeof(loads[index]));
	return (struct trs_vectors) { nr_vectors, loads[index] };
}

static unsigned int get_load_spread(const struct trs_vectors *vectors)
{
	unsigned int lowest = UINT_MAX, highest = 0;

	for (unsigned int i = 0; i < vectors->count; i++) {
		lowest = min(lowest, vectors->loads[i]);
		highest = max(highest, vectors->loads[i]);
	}
	return highest - lowest;
}

static void test_queues_of_one_link(void)
{
	for (unsigned int nr_vectors = 1; nr_vectors <= MAX_VECTORS; nr_vectors++) {
		for (unsigned int nr_queues = 1; nr_queues <= 64; nr_queues++) {
			struct trs_vectors vectors = make_device(0, nr_vectors);
			struct trs_vector_range range;
			unsigned int counts[MAX_VECTORS] = { };

			range = trs_vectors_assign(&vectors, nr_queues, &cursor);
			for (unsigned int queue = 0; queue < nr_queues; queue++)
				counts[trs_get_vector(&vectors, &range, queue)]++;
			assert(!memcmp(counts, vectors.loads, sizeof(counts)));
			assert(get_load_spread(&vectors) <= 1);
		}
	}
}

/* The vectors of mlx5, irdma with 64 CPUs, cxgb4, and bnxt_re. */
static const unsigned int vector_counts[] = { 63, 65, 16, 1, 7 };

static void test_paths_and_sessions(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(vector_counts); i++) {
		struct trs_vectors vectors = make_device(0, vector_counts[i]);

		for (unsigned int link = 0; link < MAX_LINKS; link++) {
			trs_vectors_assign(&vectors, 1 + random_below(32), &cursor);
			assert(get_load_spread(&vectors) <= 1);
		}
	}
}

static void test_two_devices(void)
{
	struct trs_vectors devices[] = { make_device(0, 64), make_device(1, 64) };

	/* Two sessions with a path on each. */
	for (unsigned int link = 0; link < 4; link++)
		trs_vectors_assign(&devices[link % 2], 16, &cursor);
	for (unsigned int i = 0; i < 64; i++)
		assert(loads[0][i] + loads[1][i] == 1);
}

static void test_reconnects(void)
{
	struct trs_vectors vectors = make_device(0, 16);
	struct trs_vector_range ranges[4];

	for (unsigned int link = 0; link < 4; link++)
		ranges[link] = trs_vectors_assign(&vectors, 4, &cursor);
	for (unsigned int round = 0; round < 1000; round++) {
		struct trs_vector_range *range = &ranges[random_below(4)];

		trs_vectors_shrink(&vectors, range, 0);
		cursor += random_below(16);
		*range = trs_vectors_assign(&vectors, 4, &cursor);
		assert(!get_load_spread(&vectors));
	}
}

static void test_shrunk_links(void)
{
	struct trs_vectors vectors = make_device(0, 64);
	struct trs_vector_range ranges[4];

	for (unsigned int link = 0; link < 4; link++) {
		ranges[link] = trs_vectors_assign(&vectors, 32, &cursor);
		trs_vectors_shrink(&vectors, &ranges[link], 4);
	}
	for (unsigned int link = 0; link < 4; link++)
		trs_vectors_shrink(&vectors, &ranges[link], 0);
	for (unsigned int i = 0; i < 64; i++)
		assert(!vectors.loads[i]);
}

static const struct test tests[] = {
	{ "a link's queues share a vector only once all are used", test_queues_of_one_link },
	{ "the links of a device load its vectors evenly", test_paths_and_sessions },
	{ "links on two devices use different vector numbers", test_two_devices },
	{ "a reconnected link takes the vectors that are free", test_reconnects },
	{ "a link releases exactly the vectors that it was assigned", test_shrunk_links },
	{ }
};

REGISTER_SUITE("vectors", tests);

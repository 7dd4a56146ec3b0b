// SPDX-License-Identifier: GPL-2.0-or-later
#include "multipath/client/decisions/queues.h"
#include "selftests/unit/unit.h"
#include "transport/optional_conns.h"

#define KIB		1024UL
#define MIB		(1024 * KIB)
#define GIB		(1024 * MIB)
#define CONN_BYTES	(928 * KIB)

/* One end of a link. */
struct host {
	unsigned int nr_vectors;
	size_t optional_limit, optional_bytes;
};

/* Returns the connections of a new link with the default nr_queues, and charges both ends. */
static unsigned int connect_link(struct host *client, struct host *server, unsigned int nr_cpus,
				 unsigned int nr_paths)
{
	unsigned int nr_required = trs_get_required_queues(0, nr_cpus);
	unsigned int count = trs_count_optional_queues(trs_get_max_queues(0, nr_cpus), nr_required,
						       nr_paths);
	struct host *hosts[] = { client, server };

	for (unsigned int i = 0; i < 2; i++) {
		count = trs_fit_conns_to_memory(count, CONN_BYTES, hosts[i]->optional_bytes,
						hosts[i]->optional_limit);
		count = trs_fit_conns_to_vectors(count, nr_required, hosts[i]->nr_vectors);
	}
	client->optional_bytes += count * CONN_BYTES;
	server->optional_bytes += count * CONN_BYTES;
	return nr_required + count;
}

static void test_topologies(void)
{
	static const struct {
		unsigned int nr_cpus, nr_vectors, server_vectors, nr_paths;
		size_t optional_limit;
		unsigned int expected;
	} cases[] = {
		{ 1, 63, 63, 2, 16 * GIB, 1 },
		{ 2, 1, 1, 2, 16 * GIB, 2 },
		{ 8, 9, 63, 2, 16 * GIB, 8 },
		{ 64, 63, 63, 2, 16 * GIB, 32 },
		{ 512, 63, 63, 2, 16 * GIB, 32 },
		{ 64, 16, 63, 2, 16 * GIB, 16 },
		{ 64, 63, 8, 2, 16 * GIB, 8 },
		{ 64, 1, 63, 2, 16 * GIB, 4 },
		{ 64, 63, 63, 16, 16 * GIB, 16 },
		{ 64, 63, 63, 128, 16 * GIB, 4 },
		{ 64, 63, 63, 2, 16 * MIB, 12 },
		{ 64, 63, 63, 2, MIB, 4 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct host client = { cases[i].nr_vectors, cases[i].optional_limit };
		struct host server = { cases[i].server_vectors, 16 * GIB };

		assert(connect_link(&client, &server, cases[i].nr_cpus, cases[i].nr_paths) ==
		       cases[i].expected);
	}
}

/* Only the required connections count in a reservation, or towards the pending limits. */
static void test_required_queues(void)
{
	for (unsigned int nr_cpus = 1; nr_cpus <= 512; nr_cpus++)
		assert(trs_get_required_queues(0, nr_cpus) == min(nr_cpus, 4U));
}

static void test_explicit_option(void)
{
	for (unsigned int option = 1; option <= 32; option++) {
		assert(trs_get_required_queues(option, 8) == option);
		assert(trs_get_max_queues(option, 8) == option);
		assert(!trs_count_optional_queues(option, option, 1 + random_below(128)));
	}
}

static void test_many_clients(void)
{
	struct host server = { 63, 4 * GIB };
	unsigned int previous = 32;

	for (unsigned int link = 0; link < 2000; link++) {
		struct host client = { 63, 16 * GIB };
		unsigned int count = connect_link(&client, &server, 64, 2);

		assert(count >= 4 && count <= previous && (link >= 150 || count == 32));
		assert(server.optional_bytes < server.optional_limit);
		previous = count;
	}
	assert(previous == 4);
	/* memory_limit_mb can be lowered at any time. */
	assert(!trs_fit_conns_to_memory(28, CONN_BYTES, server.optional_bytes, GIB));
}

static void assert_mapping(unsigned int nr_queues, unsigned int nr_conns, unsigned int nr_polled)
{
	for (unsigned int queue = 0; queue < nr_queues + nr_polled; queue++) {
		unsigned int conn = trs_map_queue_to_conn(queue, nr_queues, nr_conns);
		unsigned int first = trs_map_conn_to_queue(conn, nr_queues, nr_conns);

		assert(conn < nr_conns + nr_polled && (conn < nr_conns) == (queue < nr_queues));
		if (queue >= nr_queues || queue < nr_conns)
			assert(first == queue);
		else
			assert(first < queue && (queue - first) % nr_conns == 0);
	}
}

static void test_mapping(void)
{
	for (unsigned int nr_queues = 1; nr_queues <= 32; nr_queues++) {
		for (unsigned int nr_conns = 1; nr_conns <= 32; nr_conns++)
			assert_mapping(nr_queues, nr_conns, random_below(33));
	}
}

static const struct test tests[] = {
	{ "the default follows CPUs, vectors, paths and memory", test_topologies },
	{ "a default session requires at most 4 connections", test_required_queues },
	{ "nr_queues is exact", test_explicit_option },
	{ "a server's later clients get fewer queues, and never under 4", test_many_clients },
	{ "each queue has a connection of its own kind", test_mapping },
	{ }
};

REGISTER_SUITE("queues", tests);

// SPDX-License-Identifier: GPL-2.0-or-later
#include "blkdev/server/io_policy.h"
#include "selftests/unit/unit.h"

#define LINK_COUNT	8

static void test_all_conditions(void)
{
	for (u8 code = TRS_READ; code <= TRS_WRITE_ZEROES; code++) {
		for (unsigned int bits = 0; bits < 32; bits++) {
			struct trs_io_conditions io = {
				code, bits & 1, bits & 2, bits & 4, bits & 8, bits & 16
			};
			bool is_write = code != TRS_READ && code != TRS_FLUSH;
			bool is_valid = io.is_path_live && io.has_handle &&
					(io.is_handle_writable || !is_write);
			bool must_wait = io.is_export_blocked ||
					 (code == TRS_FLUSH && io.is_server_flushing);
			enum trs_io_action action = trs_decide_io_action(&io);

			assert((action == TRS_IO_SUBMIT) == (is_valid && !must_wait));
			assert((action == TRS_IO_REJECT_FENCED_PATH) == !io.is_path_live);
			assert((action == TRS_IO_REJECT_STALE_HANDLE) ==
			       (io.is_path_live && !is_valid));
			assert((action == TRS_IO_WAIT_UNTIL_UNBLOCKED) ==
			       (is_valid && io.is_export_blocked));
			assert(trs_io_requires_fence(&io) == (is_write && !is_valid));
		}
	}
}

/*
 * The server of selftests/model/fence.pml. Each link carries one write to the same block, whose
 * value is the link's index, so a late write is one that decreases the block's value.
 */
struct server {
	struct link {
		enum { UNUSED, SENT, SUBMITTED, ENDED } stage;
		bool is_path_live;
		bool has_handle;
		bool is_fenced;
	} links[LINK_COUNT];
	int link_count;
	int fenced_writes;
	int block;
};

static struct trs_io_conditions get_conditions(const struct server *server, const struct link *link)
{
	return (struct trs_io_conditions) {
		.code = TRS_WRITE,
		.is_path_live = link->is_path_live,
		.has_handle = link->has_handle,
		.is_handle_writable = link->has_handle,
		.is_export_blocked = server->fenced_writes,
	};
}

static void send_write(struct server *server)
{
	server->links[server->link_count++] = (struct link) { SENT, true, true };
}

/* Ends the newest link's path or handle, as a FENCE or a revoke does. */
static void fence_writer(struct server *server, bool is_revoke)
{
	struct link *link = &server->links[server->link_count - 1];

	link->is_path_live = is_revoke;
	link->has_handle = !is_revoke;
	struct trs_io_conditions conditions = get_conditions(server, link);

	link->is_fenced = link->stage == SUBMITTED && trs_io_requires_fence(&conditions);
	server->fenced_writes += link->is_fenced;
}

/* Lets the write on link @index enter the device, or complete. */
static void advance_write(struct server *server, int index)
{
	struct link *link = &server->links[index];
	struct trs_io_conditions conditions = get_conditions(server, link);
	enum trs_io_action action = trs_decide_io_action(&conditions);

	if (link->stage == SUBMITTED) {
		assert(index >= server->block);
		server->block = index;
		server->fenced_writes -= link->is_fenced;
		link->stage = ENDED;
	} else if (link->stage == SENT && action != TRS_IO_WAIT_UNTIL_UNBLOCKED) {
		link->stage = action == TRS_IO_SUBMIT ? SUBMITTED : ENDED;
	}
}

/* S: send on a new link. F, R: fence or revoke the newest. A digit advances that link's write. */
static void test_model_counterexamples(void)
{
	static const char *const traces[] = {
		"SFS1100",	/* WITHOUT_FENCE: the first write is still in the network */
		"SRS1100",	/* WITHOUT_EPOCH: the same, from a revoked writer */
		"S0FS11011",	/* WITHOUT_HOLD: the first write is in the device */
		"S0RS11011",
	};

	for (size_t index = 0; index < ARRAY_SIZE(traces); index++) {
		struct server server = {};

		for (const char *event = traces[index]; *event; event++) {
			if (*event == 'S')
				send_write(&server);
			else if (isdigit(*event))
				advance_write(&server, *event - '0');
			else
				fence_writer(&server, *event == 'R');
		}
		assert(server.block == 1 && !server.fenced_writes);
	}
}

static void test_random_interleavings(void)
{
	for (int iteration = 0; iteration < 20000; iteration++) {
		struct server server = {};

		send_write(&server);
		while (server.link_count < LINK_COUNT) {
			if (random_below(6)) {
				advance_write(&server, random_below(server.link_count));
			} else {
				fence_writer(&server, random_below(2));
				send_write(&server);
			}
		}
		/* The first round ends any fenced write, and the last write needs two steps. */
		for (int step = 0; step < 3 * LINK_COUNT; step++)
			advance_write(&server, step % LINK_COUNT);
		assert(server.block == LINK_COUNT - 1 && !server.fenced_writes);
	}
}

static const struct test tests[] = {
	{ "every combination of conditions has its action", test_all_conditions },
	{ "the model's late writes cannot happen", test_model_counterexamples },
	{ "no write overtakes a later one, and the last completes", test_random_interleavings },
	{}
};

REGISTER_SUITE("server-fence", tests);

// SPDX-License-Identifier: GPL-2.0-or-later
#include "multipath/server/reservation_policy.h"
#include "selftests/unit/unit.h"

#define LINK_BYTES	1000
#define PATH_COUNT	4
#define IDLE_TIMEOUT	50

static struct trs_reservation make_reservation(u8 host, u8 session, u8 address)
{
	return (struct trs_reservation) {
		.session = { { session } },
		.route.src.bytes = { address },
		.host_id = { { host } },
	};
}

/* Against one reservation of host 1, session 1 and address 1. Host 0 has not logged in. */
static void test_budget_requests(void)
{
	static const struct {
		u8 host, session, address;
		bool is_existing_idle;
		size_t bytes;
		struct trs_budget_request expected;
	} rows[] = {
		{ 2, 2, 1, true, LINK_BYTES, { true, 0 } },
		{ 0, 2, 1, true, LINK_BYTES, { true, 0 } },
		{ 1, 2, 1, true, LINK_BYTES, { true, 2 * LINK_BYTES } },
		{ 0, 1, 2, true, LINK_BYTES, { true, 2 * LINK_BYTES } },
		{ 0, 1, 1, true, LINK_BYTES, { false, 0 } },
		{ 0, 1, 1, true, LINK_BYTES + 1, { true, 0 } },
		{ 1, 1, 1, false, LINK_BYTES, { true, 2 * LINK_BYTES, true } },
		{ 1, 1, 1, false, LINK_BYTES + 1, { true, 2 * LINK_BYTES + 1, false } },
	};

	for (auto row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		auto new = make_reservation(row->host, row->session, row->address);
		auto existing = make_reservation(1, 1, 1);
		struct list_head reservations;

		INIT_LIST_HEAD(&reservations);
		existing.bytes = LINK_BYTES;
		existing.is_idle = row->is_existing_idle;
		list_add(&existing.node, &reservations);
		auto claimed = trs_claim_reservation(&reservations, &new);
		auto request = trs_plan_reservation(&reservations, claimed, row->bytes);

		assert(request.is_required == row->expected.is_required);
		assert(request.owner_bytes == row->expected.owner_bytes);
		assert(request.is_replacement == row->expected.is_replacement);
	}
}

static void test_reboot(void)
{
	for (unsigned int bits = 0; bits < 8; bits++) {
		struct trs_reservation old = make_reservation(1, 1, 1);
		struct trs_reservation joined = make_reservation(bits & 1 ? 1 : 2, 2, 1);

		joined.boot_id.b[0] = bits & 2;
		old.is_idle = bits & 4;
		assert(trs_is_reservation_obsolete(&old, &joined) == (bits == 7));
	}
}

static void free_reservation(struct trs_reservation *reservation)
{
	list_del(&reservation->node);
	free(reservation);
}

static struct trs_reservation *connect_link(struct list_head *reservations, u8 path)
{
	struct trs_reservation *new = malloc(sizeof(*new)), *claimed;

	*new = make_reservation(1, 1, path);
	claimed = trs_claim_reservation(reservations, new);
	if (claimed != new)
		free(new);
	assert(!claimed->is_idle && claimed->route.src.bytes[0] == path);
	return claimed;
}

static unsigned int expire_and_count(struct list_head *reservations, u8 path, u64 now)
{
	struct trs_reservation *reservation, *expired = NULL;
	unsigned int count = 0;

	list_for_each_entry(reservation, reservations, node) {
		if (reservation->route.src.bytes[0] != path)
			continue;
		if (trs_has_reservation_expired(reservation, now))
			expired = reservation;
		else
			count++;
	}
	if (expired)
		free_reservation(expired);
	return count;
}

/* Each path has up to two links, since a new one can connect before the old one is freed. */
static void test_random_reconnects(void)
{
	static struct trs_reservation *links[PATH_COUNT][2];
	static struct list_head reservations;
	u64 keep_until[PATH_COUNT] = {};

	INIT_LIST_HEAD(&reservations);
	for (u64 now = 1; now < 100000; now++) {
		u8 path = random_below(PATH_COUNT);
		struct trs_reservation **link = &links[path][random_below(2)];

		if (*link) {
			if (random_below(2))
				(*link)->keep_until = keep_until[path] = now + IDLE_TIMEOUT;
			if (trs_release_reservation(&reservations, *link, now))
				free_reservation(*link);
			*link = NULL;
		} else if (!random_below(4)) {
			*link = connect_link(&reservations, path);
		}
		for (path = 0; path < PATH_COUNT; path++) {
			unsigned int link_count = !!links[path][0] + !!links[path][1];

			assert(expire_and_count(&reservations, path, now) ==
			       (link_count ?: now < keep_until[path]));
		}
	}
}

static const struct test tests[] = {
	{ "only the same path reuses or replaces a reservation", test_budget_requests },
	{ "a reboot frees only its own host's idle reservations", test_reboot },
	{ "a path keeps one reservation until its idle timeout", test_random_reconnects },
	{}
};

REGISTER_SUITE("reservation", tests);

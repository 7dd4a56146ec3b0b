// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/jiffies.h>

#include "multipath/client/decisions/fencing.h"
#include "multipath/client/decisions/progress.h"
#include "selftests/unit/unit.h"
#include "transport/command.h"

#define SERVER_TIMEOUT	(15 * HZ)
#define LINK_COUNT	3

static void test_loss_actions(void)
{
	static const struct {
		u8 code;
		enum trs_loss_action expected;
	} cases[] = {
		{ TRS_READ, TRS_RETRY_AND_FENCE },
		{ TRS_FLUSH, TRS_RETRY_AND_FENCE },
		{ TRS_WRITE, TRS_FENCE_THEN_RETRY },
		{ TRS_DISCARD, TRS_FENCE_THEN_RETRY },
		{ TRS_SECURE_ERASE, TRS_FENCE_THEN_RETRY },
		{ TRS_WRITE_ZEROES, TRS_FENCE_THEN_RETRY },
		{ TRS_OPEN, TRS_FENCE_THEN_RETRY },
		{ TRS_CLOSE, TRS_FENCE_THEN_RETRY },
		{ TRS_RESERVATION, TRS_FENCE_THEN_RETRY },
		{ TRS_SET_ACCESS, TRS_FENCE_THEN_RETRY },
		{ TRS_LOGIN, TRS_RETRY },
		{ TRS_AUTH, TRS_RETRY },
		{ TRS_FENCE, TRS_RETRY },
		{ TRS_QUERY, TRS_RETRY },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert(trs_decide_loss_action(cases[i].code) == cases[i].expected);
}

/* The jiffies from the close until @request fails, by docs/failover.md. */
static unsigned long get_expected_delay(const struct trs_held_request *request)
{
	if (request->is_admin_cmd)
		return request->is_disk_dying ? 0 : ULONG_MAX;
	if (!request->is_disk_dying && !request->has_timed_out && !request->is_disk_failfast)
		return ULONG_MAX;
	if (request->multi_writer || request->retains_pages)
		return 20 * HZ;
	return request->has_live_path && !request->is_disk_failfast ? HZ + 1 : 0;
}

static void test_all_held_requests(void)
{
	for (unsigned int bits = 0; bits < 1 << 7; bits++) {
		struct trs_held_request request = {
			.closed_at = -HZ / 2,
			.server_timeout = SERVER_TIMEOUT,
			.is_admin_cmd = bits & 1,
			.is_disk_dying = bits & 2,
			.multi_writer = bits & 4,
			.retains_pages = bits & 8,
			.has_timed_out = bits & 16,
			.is_disk_failfast = bits & 32,
			.has_live_path = bits & 64,
		};

		for (unsigned long delay = 0; delay < 30 * HZ; delay++)
			assert(trs_must_fail_held_request(&request, request.closed_at + delay) ==
			       (delay >= get_expected_delay(&request)));
	}
}

/*
 * The old host of selftests/model/fence.pml, with the driver's decisions in place of the model's
 * rules. It writes 1, 2, ... to one block, so a late write makes the number on the disk go down.
 */
static struct link {
	enum { UNUSED, UP, DOWN } state;
	unsigned int value;		/* of a write on the network, or 0 */
	unsigned long closed_at;
	bool holds_write, has_failed_write, is_fenced;
} links[LINK_COUNT];

static struct trs_session_status session;
static unsigned int disk_value, next_value;
static unsigned long now, down_at;

static bool has_live_link(void)
{
	for (struct link *link = links; link < links + LINK_COUNT; link++) {
		if (link->state == UP)
			return true;
	}
	return false;
}

static void update_session_state(void)
{
	if (session.state == TRS_SESSION_LIVE)
		down_at = now;
	session.has_active_path = has_live_link();
	session.has_unfenced_failed_write = false;
	for (struct link *link = links; link < links + LINK_COUNT; link++)
		session.has_unfenced_failed_write |= link->has_failed_write && !link->is_fenced;
	session.state = trs_decide_session_state(&session);
}

static void set_up_model(void)
{
	memset(links, 0, sizeof(links));
	session = (struct trs_session_status) { };
	down_at = now;
	disk_value = 0;
	next_value = 1;
}

/* Each event does nothing unless it is possible. */
static void connect_link(struct link *link)
{
	if (link->state == UNUSED)
		link->state = UP;
	update_session_state();
}

static void send_write(struct link *link)
{
	for (struct link *other = links; other < links + LINK_COUNT; other++) {
		if (other->holds_write || (other->state == UP && other->value))
			return;
	}
	if (link->state == UP && session.state == TRS_SESSION_LIVE)
		link->value = next_value;
}

static void deliver_write(struct link *link)
{
	if (!link->value || link->is_fenced)
		return;
	assert(link->value >= disk_value);
	disk_value = link->value;
	link->value = 0;
	next_value += link->state == UP;
}

static void fail_link(struct link *link)
{
	if (link->state != UP)
		return;
	link->state = DOWN;
	link->closed_at = now;
	link->holds_write = link->value &&
			    trs_decide_loss_action(TRS_WRITE) == TRS_FENCE_THEN_RETRY;
	update_session_state();
}

static void fence_link(struct link *link)
{
	if (link->state != DOWN || !has_live_link())
		return;
	link->is_fenced = true;
	link->holds_write = false;
	update_session_state();
}

static void wait_one_second(struct link *link)
{
	struct trs_held_request request = { link->closed_at, SERVER_TIMEOUT };

	now += HZ;
	update_session_state();
	request.is_disk_failfast = session.state != TRS_SESSION_LIVE &&
				   trs_has_timeout_expired(1, down_at, now);
	request.has_live_path = has_live_link();
	if (!link->holds_write || !trs_must_fail_held_request(&request, now))
		return;
	link->holds_write = false;
	link->has_failed_write = true;
	next_value++;
	update_session_state();
}

static void try_two_writes(struct link *link)
{
	for (int i = 0; i < 2; i++) {
		send_write(link);
		deliver_write(link);
	}
}

/* Write 1 is on the network when its link fails, and arrives after the host has tried two more. */
static void replay_late_write(bool expires)
{
	set_up_model();
	connect_link(&links[0]);
	send_write(&links[0]);
	fail_link(&links[0]);
	if (expires)
		wait_one_second(&links[0]);
	assert(links[0].has_failed_write == expires);
	connect_link(&links[1]);
	try_two_writes(&links[1]);
	deliver_write(&links[0]);
	assert(disk_value == 1);
	fence_link(&links[0]);
	try_two_writes(&links[1]);
	assert(disk_value == (expires ? 3 : 2));
}

static void test_without_fence(void)
{
	replay_late_write(false);
}

static void test_without_bar(void)
{
	replay_late_write(true);
}

static void test_random_schedules(void)
{
	static void (*const events[])(struct link *link) = {
		connect_link, send_write, send_write, deliver_write, try_two_writes,
		fail_link, fence_link, wait_one_second,
	};
	unsigned int failed_write_count = 0;

	for (int round = 0; round < 20000; round++) {
		set_up_model();
		for (int step = 0; step < 60; step++)
			events[random_below(ARRAY_SIZE(events))](&links[random_below(LINK_COUNT)]);
		failed_write_count += links[0].has_failed_write;
	}
	assert(failed_write_count > 100);
}

static const struct test tests[] = {
	{ "each command that changes state waits for the fence", test_loss_actions },
	{ "a held request fails on time for every input", test_all_held_requests },
	{ "the model's counterexample without the fence is impossible", test_without_fence },
	{ "a failed write blocks I/O until its fence", test_without_bar },
	{ "no schedule lets a late write overwrite a newer one", test_random_schedules },
	{ }
};

REGISTER_SUITE("client-fencing", tests);

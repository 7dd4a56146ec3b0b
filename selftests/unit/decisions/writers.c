// SPDX-License-Identifier: GPL-2.0-or-later
#include "blkdev/server/grant.h"
#include "blkdev/server/loss.h"
#include "selftests/unit/metadata_buffer.h"
#include "selftests/unit/unit.h"

#define STEP_COUNT	100000

enum client_index {
	NO_CLIENT,
	A,
	A_OTHER_SESSION,
	A_REBOOTED,
	B,
	C,
	RNBD,
	CLIENT_COUNT
};

static const struct client {
	struct trs_login_request login;
	uuid_t session;
} clients[CLIENT_COUNT] = {
	[A] = { { "a", "host-a", "", { { 1 } }, { { 1 } } }, { { A } } },
	[A_OTHER_SESSION] = { { "a2", "host-a", "", { { 1 } }, { { 1 } } },
			      { { A_OTHER_SESSION } } },
	[A_REBOOTED] = { { "a", "host-a", "", { { 1 } }, { { 2 } } }, { { A_REBOOTED } } },
	[B] = { { "b", "host-b", "", { { 2 } }, { { 1 } } }, { { B } } },
	[C] = { { "c", "host-c", "", { { 3 } }, { { 1 } } }, { { C } } },
	[RNBD] = { { "r", "host-r", "", { { 4 } }, { { 1 } } }, { { RNBD } } },
};

/* The export. */
static union metadata_storage storage[3];
static struct trs_export_metadata *const metadata = &storage[0].metadata,
				  *const next = &storage[1].metadata,
				  *const before = &storage[2].metadata;
static enum trs_liveness probe_result;
static unsigned int probe_count;
static bool is_export_shared;

static struct trs_mapping get_mapping(enum client_index client, u32 mapping_id)
{
	return (struct trs_mapping) { &clients[client].login, &clients[client].session,
				      cpu_to_le32(mapping_id) };
}

static const uuid_t *get_host_id(enum client_index client)
{
	return &clients[client].login.host_id;
}

/* Returns zero if the mapping is not a writer. */
static __le64 get_epoch(enum client_index client, u32 mapping_id)
{
	struct trs_mapping mapping = get_mapping(client, mapping_id);
	const struct trs_writer *writer = trs_find_writer(metadata, &mapping);

	return writer ? writer->epoch : 0;
}

static bool has_data_loss(void)
{
	return metadata->cache_losses != metadata->acknowledged_losses;
}

static bool is_granted(enum trs_grant_action action)
{
	return action == TRS_GRANT_NEW || action == TRS_GRANT_CHANGE_SHARING ||
	       action == TRS_GRANT_RESUME ||
	       action == TRS_GRANT_RESUME_ACCEPT_LOSS || action == TRS_GRANT_RESUME_DISPROVE_LOSS;
}

static void store_next(void)
{
	trs_update_unflushed_epoch(metadata, next);
	trs_init_metadata_buffer(metadata, next);
}

static struct trs_grant request_grant(const struct client *client, struct trs_open open,
				      bool is_access_change)
{
	struct trs_grant_request request = {
		.mapping = { &client->login, &client->session, open.mapping_id },
		.open = &open,
		.is_access_change = is_access_change,
		.is_export_shared = is_export_shared,
		.supports_epochs = client != &clients[RNBD],
		.has_write_cache = true,
	};
	bool can_resume = open.epoch && trs_can_resume_grant(metadata, metadata->cache_losses,
							     &request.mapping, &open);
	struct trs_grant grant;

	probe_count = 0;
	trs_init_metadata_buffer(next, metadata);
	while ((grant = trs_decide_grant(next, &request)).action == TRS_GRANT_PROBE_WRITER) {
		assert(trs_metadata_equal(next, metadata));
		assert(++probe_count <= TRS_MAX_WRITERS);
		request.liveness[grant.slot] = probe_result;
	}
	/* The shortcut without writers_lock agrees with the full decision. */
	if (open.epoch && !(open.flags & TRS_OPEN_ACCEPT_LOSS))
		assert(can_resume == (grant.action == TRS_GRANT_RESUME));
	if (grant.action == TRS_GRANT_RESUME)
		assert(trs_metadata_equal(next, metadata));
	else if (is_granted(grant.action))
		store_next();
	return grant;
}

static struct trs_grant open_export(enum client_index client, struct trs_open open)
{
	return request_grant(&clients[client], open, false);
}

static enum trs_grant_action map_export(enum client_index client, enum trs_access access)
{
	return open_export(client, (struct trs_open) { .access = access }).action;
}

static enum trs_grant_action change_access(enum client_index client, enum trs_access access)
{
	return request_grant(&clients[client], (struct trs_open) { .access = access }, true).action;
}

static enum trs_grant_action reopen_export(enum client_index client, __le64 epoch, u8 flags)
{
	struct trs_open open = { .epoch = epoch, .access = TRS_ACCESS_RW, .flags = flags };

	return open_export(client, open).action;
}

static void close_export(enum client_index client, u32 mapping_id)
{
	struct trs_mapping mapping = get_mapping(client, mapping_id);

	trs_init_metadata_buffer(next, metadata);
	trs_remove_writer(next, &mapping, false);
	store_next();
}

static void reset_export(enum client_index first, enum client_index second)
{
	struct trs_open open = { .access = TRS_ACCESS_MIGRATION };

	trs_init_metadata_buffer(metadata, NULL);
	probe_result = TRS_LIVENESS_ALIVE;
	is_export_shared = true;
	assert(!first || open_export(first, open).action == TRS_GRANT_NEW);
	assert(!second || open_export(second, open).action == TRS_GRANT_NEW);
}

static void test_new_writers(void)
{
	static const struct {
		enum client_index writers[2], client;
		enum trs_access access;
		enum trs_liveness probe_result;	/* UNKNOWN: no probe is expected */
		bool is_granted;
		enum client_index displaced;
	} rows[] = {
		{ {}, A, TRS_ACCESS_RW, .is_granted = true },
		{ { A }, B, TRS_ACCESS_RW },
		{ { A }, B, TRS_ACCESS_MIGRATION, .is_granted = true },
		{ { A, B }, C, TRS_ACCESS_MIGRATION },
		{ { A }, A, TRS_ACCESS_RW, .is_granted = true, A },
		{ { A }, A_REBOOTED, TRS_ACCESS_RW, .is_granted = true, A },
		{ { A }, A_OTHER_SESSION, TRS_ACCESS_RW, TRS_LIVENESS_ALIVE },
		{ { A }, A_OTHER_SESSION, TRS_ACCESS_RW, TRS_LIVENESS_DEAD, true, A },
		{ { A }, A_OTHER_SESSION, TRS_ACCESS_MIGRATION, TRS_LIVENESS_ALIVE, true },
		{ { B, A }, A_REBOOTED, TRS_ACCESS_RW },
		{ { B, A }, A_REBOOTED, TRS_ACCESS_MIGRATION, .is_granted = true, A },
		{ { B, A }, A_OTHER_SESSION, TRS_ACCESS_MIGRATION, TRS_LIVENESS_DEAD, true, A },
	};

	for (auto row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		struct trs_open open = { .mapping_id = cpu_to_le32(1), .access = row->access };
		struct trs_grant grant;

		reset_export(row->writers[0], row->writers[1]);
		probe_result = row->probe_result;
		grant = open_export(row->client, open);
		assert(grant.action == (row->is_granted ? TRS_GRANT_NEW : TRS_GRANT_REJECT_BUSY));
		assert(probe_count == (row->probe_result != TRS_LIVENESS_UNKNOWN));
		assert(grant.needs_barrier == (row->displaced != NO_CLIENT));
		assert(get_epoch(row->client, 1) == (row->is_granted ? metadata->last_epoch : 0));
		for (int slot = 0; slot < 2 && row->writers[slot]; slot++) {
			enum client_index writer = row->writers[slot];

			assert(!get_epoch(writer, 0) == (writer == row->displaced));
		}
	}
}

static void test_shared_writers(void)
{
	reset_export(A, NO_CLIENT);
	assert(map_export(B, TRS_ACCESS_SHARED) == TRS_GRANT_REJECT_BUSY);
	close_export(A, 0);
	is_export_shared = false;
	assert(map_export(A, TRS_ACCESS_SHARED) == TRS_GRANT_REJECT_NOT_SHARED);
	is_export_shared = true;
	assert(map_export(A, TRS_ACCESS_SHARED) == TRS_GRANT_NEW);
	assert(map_export(B, TRS_ACCESS_RW) == TRS_GRANT_REJECT_BUSY);
	assert(map_export(RNBD, TRS_ACCESS_MIGRATION) == TRS_GRANT_REJECT_BUSY);

	/* It may have read what a writer that has left since did not flush. */
	trs_count_previous_stop(metadata);
	assert(reopen_export(A, get_epoch(A, 0), TRS_OPEN_ALL_FLUSHED) == TRS_GRANT_RESUME);
	assert(has_data_loss());

	assert(map_export(B, TRS_ACCESS_SHARED) == TRS_GRANT_NEW);
	assert(map_export(A_REBOOTED, TRS_ACCESS_RW) == TRS_GRANT_REJECT_BUSY && get_epoch(A, 0));
	is_export_shared = false;
	assert(reopen_export(B, get_epoch(B, 0), 0) == TRS_GRANT_RESUME);
}

static void reserve_export(enum client_index holder)
{
	metadata->reservation->type = cpu_to_le32(TRS_WRITE_EXCLUSIVE_ALL_REGS);
	metadata->reservation->registrants[0] = (struct trs_registrant) { *get_host_id(holder), 1 };
}

static void test_fenced_writers(void)
{
	struct trs_open open = { .access = TRS_ACCESS_SHARED };
	struct client client = {};
	struct trs_grant grant;

	reset_export(A, B);
	probe_result = TRS_LIVENESS_DEAD;
	assert(map_export(C, TRS_ACCESS_MIGRATION) == TRS_GRANT_REJECT_BUSY && !probe_count);
	reserve_export(B);
	assert(map_export(C, TRS_ACCESS_RW) == TRS_GRANT_REJECT_BUSY && get_epoch(A, 0));
	probe_result = TRS_LIVENESS_ALIVE;
	assert(map_export(C, TRS_ACCESS_MIGRATION) == TRS_GRANT_REJECT_BUSY && probe_count == 1);
	probe_result = TRS_LIVENESS_DEAD;
	grant = open_export(C, (struct trs_open) { .access = TRS_ACCESS_MIGRATION });
	assert(grant.action == TRS_GRANT_NEW && grant.needs_barrier);
	assert(!get_epoch(A, 0) && get_epoch(B, 0));

	/* Shared writers stay while a slot is free, and then only one is displaced. */
	reset_export(NO_CLIENT, NO_CLIENT);
	reserve_export(B);
	probe_result = TRS_LIVENESS_DEAD;
	for (int index = 1; index <= TRS_MAX_WRITERS + 1; index++) {
		client.login.host_id.b[1] = index;
		client.session.b[1] = index;
		assert(request_grant(&client, open, false).action == TRS_GRANT_NEW);
		assert(!probe_count == (index <= TRS_MAX_WRITERS));
	}
	assert(metadata->nr_writers == TRS_MAX_WRITERS);
	assert(map_export(B, TRS_ACCESS_RW) == TRS_GRANT_NEW && metadata->nr_writers == 1);
}

static void test_writer_limit(void)
{
	struct trs_open open = { .access = TRS_ACCESS_SHARED };
	struct client client = {};
	struct trs_grant grant;

	reset_export(NO_CLIENT, NO_CLIENT);
	for (int index = 1; index <= TRS_MAX_WRITERS + 1; index++) {
		client.login.host_id.b[0] = index;
		client.session.b[0] = index;
		grant = request_grant(&client, open, false);
		assert(grant.action ==
		       (index <= TRS_MAX_WRITERS ? TRS_GRANT_NEW : TRS_GRANT_REJECT_FULL));
		assert(!grant.needs_barrier);
	}
	/* A rebooted host needs no free slot. */
	client.login.host_id.b[0] = 7;
	client.login.boot_id.b[0] = 1;
	grant = request_grant(&client, open, false);
	assert(grant.action == TRS_GRANT_NEW && grant.needs_barrier);
	for (u64 epoch = 1; epoch <= TRS_MAX_WRITERS + 1; epoch++)
		assert(!trs_find_writer_by_epoch(metadata, cpu_to_le64(epoch)) == (epoch == 7));
	assert(!trs_revoke_writers(metadata, &client.login.host_id));
	assert(metadata->nr_writers == TRS_MAX_WRITERS - 1);
	assert(!trs_revoke_writers(metadata, &uuid_null) && !metadata->nr_writers);
}

static void test_access_change(void)
{
	reset_export(A, B);
	__le64 epoch = get_epoch(A, 0);

	assert(change_access(A, TRS_ACCESS_SHARED) == TRS_GRANT_REJECT_BUSY);
	close_export(B, 0);
	is_export_shared = false;
	assert(change_access(A, TRS_ACCESS_SHARED) == TRS_GRANT_REJECT_NOT_SHARED);
	is_export_shared = true;
	assert(change_access(A, TRS_ACCESS_SHARED) == TRS_GRANT_CHANGE_SHARING);
	assert(change_access(B, TRS_ACCESS_SHARED) == TRS_GRANT_NEW);
	assert(change_access(A, TRS_ACCESS_SHARED) == TRS_GRANT_RESUME);
	assert(change_access(A, TRS_ACCESS_RW) == TRS_GRANT_REJECT_BUSY);
	assert(!trs_revoke_writers(metadata, get_host_id(B)));
	assert(change_access(B, TRS_ACCESS_SHARED) == TRS_GRANT_REJECT_NOT_READMITTED);
	assert(change_access(A, TRS_ACCESS_RW) == TRS_GRANT_CHANGE_SHARING);
	assert(trs_get_sole_writer_epoch(metadata) == epoch);
}

static void test_revoke_and_readmit(void)
{
	reset_export(A, B);
	__le64 epoch = get_epoch(A, 0);

	assert(trs_revoke_writers(metadata, get_host_id(C)) == -ENOENT);
	assert(trs_readmit_hosts(metadata, get_host_id(A)) == -ENOENT);
	assert(!trs_revoke_writers(metadata, get_host_id(A)));
	assert(!trs_revoke_writers(metadata, get_host_id(A)));
	assert(reopen_export(B, get_epoch(B, 0), 0) == TRS_GRANT_RESUME);
	assert(!trs_revoke_writers(metadata, &uuid_null) && !trs_metadata_has_writer(metadata));

	assert(reopen_export(A, epoch, TRS_OPEN_READMIT) == TRS_GRANT_REJECT_REVOKED);
	assert(reopen_export(A_REBOOTED, 0, 0) == TRS_GRANT_REJECT_NOT_READMITTED);
	assert(!trs_readmit_hosts(metadata, get_host_id(A)));
	assert(reopen_export(B, 0, 0) == TRS_GRANT_REJECT_NOT_READMITTED);
	assert(reopen_export(A, 0, 0) == TRS_GRANT_NEW);
	assert(reopen_export(A, epoch, 0) == TRS_GRANT_REJECT_REVOKED);

	close_export(A, 0);
	assert(reopen_export(B, 0, TRS_OPEN_READMIT) == TRS_GRANT_NEW);
	assert(trs_find_revoked_host(metadata, get_host_id(B)) < 0);
}

static void test_revoked_host_limit(void)
{
	reset_export(A, NO_CLIENT);
	for (int index = 0; index < TRS_MAX_REVOKED_HOSTS; index++)
		metadata->revoked_hosts[index] = (uuid_t) { { 0xff, index } };
	assert(trs_revoke_writers(metadata, &uuid_null) == -EUSERS && get_epoch(A, 0));
	assert(!trs_readmit_hosts(metadata, &uuid_null));
	assert(!trs_revoke_writers(metadata, &uuid_null) && !get_epoch(A, 0));
}

static void test_writer_without_epochs(void)
{
	struct trs_mapping mapping = get_mapping(RNBD, 0);

	reset_export(RNBD, NO_CLIENT);
	trs_remove_writer(metadata, &mapping, true);
	assert(reopen_export(RNBD, 0, 0) == TRS_GRANT_RESUME);
	assert(!trs_revoke_writers(metadata, &uuid_null));
	assert(!trs_readmit_hosts(metadata, &uuid_null));
	assert(reopen_export(RNBD, 0, 0) == TRS_GRANT_REJECT_REVOKED);
	close_export(RNBD, 0);
	assert(reopen_export(RNBD, 0, 0) == TRS_GRANT_NEW);

	trs_count_previous_stop(metadata);
	assert(reopen_export(RNBD, 0, 0) == TRS_GRANT_REJECT_LOSS);
	close_export(RNBD, 0);
	assert(reopen_export(RNBD, 0, 0) == TRS_GRANT_NEW);
	assert(reopen_export(RNBD, 0, 0) == TRS_GRANT_RESUME && has_data_loss());
}

static void test_loss_attribution(void)
{
	static const struct {
		enum client_index second_writer;
		u8 flags;
		enum trs_grant_action action;
	} rows[] = {
		{ NO_CLIENT, 0, TRS_GRANT_RESUME },
		{ NO_CLIENT, TRS_OPEN_ALL_FLUSHED, TRS_GRANT_RESUME_DISPROVE_LOSS },
		{ NO_CLIENT, TRS_OPEN_ACCEPT_LOSS, TRS_GRANT_RESUME_ACCEPT_LOSS },
		{ B, TRS_OPEN_ALL_FLUSHED, TRS_GRANT_RESUME },
		{ B, TRS_OPEN_ACCEPT_LOSS, TRS_GRANT_RESUME_ACCEPT_LOSS },
	};

	for (auto row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		reset_export(A, row->second_writer);
		close_export(B, 0);
		trs_count_previous_stop(metadata);
		assert(has_data_loss() && !metadata->clean_stops);
		assert(reopen_export(A, get_epoch(A, 0), row->flags) == row->action);
		assert(has_data_loss() == (row->action == TRS_GRANT_RESUME));
	}
}

static void test_stop_counters(void)
{
	reset_export(A, NO_CLIENT);
	trs_count_previous_stop(metadata);
	__le64 cache_losses = metadata->cache_losses;

	/* Failed flushes that were never stored must not reach the same value. */
	assert(le64_to_cpu(cache_losses) > UINT_MAX);
	trs_count_previous_stop(metadata);
	assert(metadata->cache_losses == cache_losses && le64_to_cpu(metadata->clean_stops) == 1);
}

/* What the clients and the administrator know, independently of the metadata. */
struct history {
	__le64 epochs[CLIENT_COUNT];	/* of each client's last grant */
	bool has_ended[STEP_COUNT + 1];	/* for each epoch */
	bool is_revoked[CLIENT_COUNT];
	bool is_at_risk[CLIENT_COUNT];	/* was a writer of unflushed or lost data */
};

static void set_host_revoked(struct history *history, enum client_index client, bool is_revoked)
{
	for (int other = A; other < CLIENT_COUNT; other++) {
		if (uuid_equal(get_host_id(other), get_host_id(client)))
			history->is_revoked[other] = is_revoked;
	}
}

static void open_randomly(struct history *history, enum client_index client)
{
	const struct trs_writer *writer;
	struct trs_open open = {
		.epoch = client != RNBD && random_below(2) ? history->epochs[client] : 0,
		.access = TRS_ACCESS_RW + random_below(client == RNBD ? 2 : 3),
		.flags = random_below(8),
	};

	trs_init_metadata_buffer(before, metadata);
	probe_result = random_below(2) ? TRS_LIVENESS_ALIVE : TRS_LIVENESS_DEAD;
	struct trs_grant grant = open_export(client, open);

	if (open.epoch)
		assert(is_granted(grant.action) == !history->has_ended[le64_to_cpu(open.epoch)]);
	for (int other = A; other < CLIENT_COUNT; other++) {
		if (grant.action == TRS_GRANT_RESUME_DISPROVE_LOSS && other != (int)client)
			assert(!history->is_at_risk[other]);
	}
	if (grant.action != TRS_GRANT_NEW)
		return;
	assert(!history->is_revoked[client] || (open.flags & TRS_OPEN_READMIT));
	assert(open.access != TRS_ACCESS_RW || trs_get_sole_writer_epoch(metadata));
	assert(open.access == TRS_ACCESS_SHARED || metadata->nr_writers <= 2);
	for (writer = metadata->writers; writer < trs_get_writers_end(metadata); writer++)
		assert(trs_writer_is_shared(writer) == (open.access == TRS_ACCESS_SHARED));
	assert(le64_to_cpu(get_epoch(client, 0)) == le64_to_cpu(before->last_epoch) + 1);
	for (writer = before->writers; writer < trs_get_writers_end(before); writer++) {
		if (!trs_find_writer_by_epoch(metadata, writer->epoch))
			assert(grant.needs_barrier &&
			       uuid_equal(&writer->host_id, get_host_id(client)));
	}
	history->epochs[client] = get_epoch(client, 0);
	set_host_revoked(history, client, false);
}

static void update_history(struct history *history, bool was_dirty)
{
	bool is_dirty = trs_metadata_is_dirty(metadata);

	for (int client = A; client < CLIENT_COUNT; client++) {
		if (!(was_dirty && is_dirty) && !has_data_loss())
			history->is_at_risk[client] = false;
		if (!get_epoch(client, 0))
			history->has_ended[le64_to_cpu(history->epochs[client])] = true;
		else if (is_dirty)
			history->is_at_risk[client] = true;
	}
}

static void test_random_histories(void)
{
	static struct history history;

	history = (struct history) {};
	reset_export(NO_CLIENT, NO_CLIENT);
	for (int step = 0; step < STEP_COUNT; step++) {
		enum client_index client = A + random_below(CLIENT_COUNT - A);
		bool was_dirty = trs_metadata_is_dirty(metadata);

		trs_init_metadata_buffer(next, metadata);
		switch (random_below(10)) {
		case 0:
			if (!trs_revoke_writers(next, get_host_id(client)))
				set_host_revoked(&history, client, true);
			store_next();
			break;
		case 1:
			assert(!trs_readmit_hosts(metadata, get_host_id(client)) ==
			       history.is_revoked[client]);
			set_host_revoked(&history, client, false);
			break;
		case 2:
			trs_count_previous_stop(metadata);
			break;
		case 3:
			/* The cache becomes idle, or is written again. */
			next->flags ^= cpu_to_le32(TRS_METADATA_DIRTY);
			store_next();
			break;
		case 4 ... 5:
			close_export(client, 0);
			break;
		default:
			open_randomly(&history, client);
		}
		update_history(&history, was_dirty);
	}
	assert(le64_to_cpu(metadata->last_epoch) > STEP_COUNT / 100);
}

static const struct test tests[] = {
	{ "a new writer is granted, rejected, or displaces its own host", test_new_writers },
	{ "shared writers exclude all others, and disprove no loss", test_shared_writers },
	{ "an export admits 64 writers, and a rebooted one of them", test_writer_limit },
	{ "a fenced writer that is dead loses its slot when that is needed", test_fenced_writers },
	{ "only a sole writer changes its mode, and keeps its epoch", test_access_change },
	{ "a revoked grant never resumes, and its host needs a readmit", test_revoke_and_readmit },
	{ "a revoke fails if its host cannot be stored", test_revoked_host_limit },
	{ "a writer without epochs is excluded by its session", test_writer_without_epochs },
	{ "only the sole writer can disprove a loss", test_loss_attribution },
	{ "a crash and a clean stop change different counters", test_stop_counters },
	{ "random histories keep the rules for writers and losses", test_random_histories },
	{}
};

REGISTER_SUITE("writers", tests);

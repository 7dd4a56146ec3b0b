// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A mirror's start (election.c) and its failover (quorum.c), checked together on random histories:
 * legs fail and return, label writes complete late or without a response, and the host crashes at
 * any step. Each leg holds the number of the last write that it received.
 */
#include <assert.h>

#include "blkdev/client/quorum.h"
#include "cli/mirror/backoff.c"
#include "cli/mirror/election.c"
#include "selftests/unit/unit.h"

#define HISTORY_COUNT	4000
#define HISTORY_LENGTH	120

struct model {
	unsigned int leg_count;
	struct trs_mirror_label labels[TRS_MIRROR_MAX_LEGS];
	unsigned int last_write[TRS_MIRROR_MAX_LEGS];
	unsigned int acknowledged_write;
	unsigned int available_mask;

	bool is_running;
	struct trs_quorum quorum;
	/* The label write in flight to each leg, unless its generation is 0. */
	struct trs_mirror_label label_writes[TRS_MIRROR_MAX_LEGS];
};

static struct model make_model(unsigned int leg_count)
{
	struct model model = { .leg_count = leg_count, .available_mask = (1 << leg_count) - 1 };

	for (unsigned int index = 0; index < leg_count; index++)
		model.labels[index] = (struct trs_mirror_label) {
			.leg_count = leg_count,
			.leg_index = index,
			.in_sync_mask = model.available_mask,
			.generation = cpu_to_le64(1),
			.history_id = { { 1 } },
			.name = "db",
		};
	return model;
}

static void get_candidates(const struct model *model, unsigned int mask,
			   struct candidate *candidates)
{
	for (int index = 0; index < TRS_MIRROR_MAX_LEGS; index++)
		candidates[index] = (struct candidate) {
			.has_label = mask >> index & 1,
			.label = model->labels[index],
			.is_md_in_sync = true,
			.is_md_clean = true,
			.md_events = 1,
		};
}

static struct election elect_among(const struct model *model, unsigned int mask,
				   const struct election_override *override)
{
	struct candidate candidates[TRS_MIRROR_MAX_LEGS];

	get_candidates(model, mask, candidates);
	return elect_legs(candidates, override);
}

/* No set of legs may start without the last acknowledged write, and all legs together can start. */
static void check_invariants(const struct model *model)
{
	unsigned int all_legs = (1 << model->leg_count) - 1, solo_count = 0;

	for (unsigned int mask = 1; mask <= all_legs; mask++) {
		struct election election = elect_among(model, mask, NULL);

		assert(mask != all_legs || election.result == ELECTION_WON);
		for_each_index(election.start_mask)
			assert(model->last_write[index] >= model->acknowledged_write);
		solo_count += election.result == ELECTION_WON && __builtin_popcount(mask) == 1;
	}
	assert(solo_count <= (model->leg_count == 2));
}

/* Crashes before a random label write, or else starts. */
static void start_model(struct model *model)
{
	struct candidate candidates[TRS_MIRROR_MAX_LEGS];
	struct label_write writes[MAX_LABEL_WRITES];
	struct election election;
	size_t count;

	get_candidates(model, model->available_mask, candidates);
	for (int index = 0; index < TRS_MIRROR_MAX_LEGS; index++)
		candidates[index].md_events += !random_below(4);
	election = elect_legs(candidates, NULL);
	if (election.result != ELECTION_WON)
		return;
	count = plan_label_writes(candidates, &election, writes);
	for (size_t i = 0; i < count; i++) {
		if (!random_below(5))
			return;
		model->labels[writes[i].index] = writes[i].label;
		check_invariants(model);
	}
	model->is_running = true;
	memset(model->label_writes, 0, sizeof(model->label_writes));
	trs_quorum_init(&model->quorum, &election.label);
}

/* Sends a label to the leg, or delivers the one in flight. */
static void advance_label_write(struct model *model, unsigned int index)
{
	struct trs_mirror_label *write = &model->label_writes[index];

	if (write->generation) {
		model->labels[index] = *write;
		if (random_below(4))
			trs_quorum_record_store(&model->quorum, index,
						le64_to_cpu(write->generation));
		write->generation = 0;
	} else if (model->available_mask >> index & 1) {
		*write = model->labels[index];
		write->generation = cpu_to_le64(model->quorum.generation);
		write->promised_epoch =
			cpu_to_le64(model->quorum.generation >> TRS_LABEL_EPOCH_SHIFT);
		write->in_sync_mask = model->quorum.proposed_mask;
	}
}

static void write_data(struct model *model)
{
	if (model->quorum.required_mask & ~model->available_mask)
		return;
	model->acknowledged_write++;
	for_each_index(model->quorum.required_mask)
		model->last_write[index] = model->acknowledged_write;
}

static void rebuild_leg(struct model *model, unsigned int index)
{
	if (!(model->available_mask >> index & 1))
		return;
	model->last_write[index] = model->acknowledged_write;
	model->quorum.required_mask |= 1 << index;
}

static void run_random_step(struct model *model)
{
	unsigned int index = random_below(model->leg_count), step = random_below(20);

	if (step < 4)
		model->available_mask ^= 1 << index;
	else if (!model->is_running)
		start_model(model);
	else if (step < 5)
		model->is_running = false;
	else if (step < 8)
		write_data(model);
	else if (step < 10)
		rebuild_leg(model, index);
	else
		advance_label_write(model, index);
	if (model->is_running)
		trs_quorum_update(&model->quorum, model->available_mask);
}

static void test_random_histories(void)
{
	unsigned int write_count = 0;

	for (int history = 0; history < HISTORY_COUNT; history++) {
		struct model model = make_model(2 + history % 2);

		for (int step = 0; step < HISTORY_LENGTH; step++) {
			run_random_step(&model);
			check_invariants(&model);
		}
		write_count += model.acknowledged_write;
	}
	assert(write_count > HISTORY_COUNT);
}

/* Returns the required legs after the available ones have stored the label. */
static unsigned int settle_quorum(struct trs_quorum *quorum, unsigned int available_mask)
{
	trs_quorum_update(quorum, available_mask);
	for_each_index(available_mask)
		trs_quorum_record_store(quorum, index, quorum->generation);
	return quorum->required_mask;
}

static void test_failover(void)
{
	struct model pair = make_model(2), triple = make_model(3);
	struct trs_quorum quorum;

	trs_quorum_init(&quorum, &pair.labels[0]);
	assert(settle_quorum(&quorum, 0b10) == 0b10 && !trs_quorum_is_blocked(&quorum, 0b10));
	assert(settle_quorum(&quorum, 0b01) == 0b10 && trs_quorum_is_blocked(&quorum, 0b01));

	trs_quorum_init(&quorum, &triple.labels[0]);
	assert(settle_quorum(&quorum, 0b001) == 0b111 && trs_quorum_is_blocked(&quorum, 0b001));
	assert(settle_quorum(&quorum, 0b011) == 0b011);
	assert(settle_quorum(&quorum, 0b001) == 0b011 && trs_quorum_is_blocked(&quorum, 0b001));
	assert(settle_quorum(&quorum, 0b101) == 0b001 && !trs_quorum_is_blocked(&quorum, 0b001));
}

static void test_data_loss_and_crashes(void)
{
	struct candidate candidates[TRS_MIRROR_MAX_LEGS];
	struct model model = make_model(2);
	struct election election;

	get_candidates(&model, 0b11, candidates);
	assert(elect_legs(candidates, NULL).start_mask == 0b11);
	candidates[1].is_md_clean = false;
	candidates[1].md_events++;
	assert(elect_legs(candidates, NULL).start_mask == 0b10);
	candidates[1].has_data_loss = true;
	election = elect_legs(candidates, NULL);
	assert(election.start_mask == 0b01 && !election.needs_full_copy);
	candidates[0].has_data_loss = true;
	election = elect_legs(candidates, NULL);
	assert(election.start_mask == 0b10 && election.needs_full_copy);
}

static void test_forced_start(void)
{
	struct election_override override = { NO_LEG, { { 2 } } };
	struct model model = make_model(2);
	struct election election = elect_among(&model, 0b10, &override);

	assert(elect_among(&model, 0b10, NULL).result == ELECTION_NO_QUORUM);
	assert(!elect_among(&model, 0b11, &override).is_forced);
	assert(election.is_forced && election.start_mask == 0b10);
	model.labels[1] = election.label;
	assert(elect_among(&model, 0b11, NULL).start_mask == 0b10);

	/* The other leg had continued alone. */
	model.labels[0].in_sync_mask = 0b01;
	le64_add_cpu(&model.labels[0].generation, 1);
	assert(elect_among(&model, 0b11, NULL).result == ELECTION_DIVERGED);
	assert(elect_among(&model, 0b11, &override).result == ELECTION_DIVERGED);
	override = (struct election_override) { 0, { { 3 } } };
	election = elect_among(&model, 0b11, &override);
	assert(election.start_mask == 0b01 && election.member_mask == 0b01);
}

static void test_replaced_and_copied_legs(void)
{
	struct model model = make_model(3);

	model.labels[0].leg_ids[2].bytes[0] = 1;
	le64_add_cpu(&model.labels[0].generation, 1);
	assert(elect_among(&model, 0b101, NULL).result == ELECTION_NO_QUORUM);
	model.labels[1] = model.labels[0];
	assert(elect_among(&model, 0b011, NULL).result == ELECTION_NO_QUORUM);
}

static void test_label_validation(void)
{
	struct trs_mirror_label label = make_model(3).labels[2];

	trs_finalize_label(&label);
	assert(trs_is_label_valid(&label));
	for (size_t bit = 0; bit < 8 * sizeof(label); bit++) {
		struct trs_mirror_label corrupt = label;

		((u8 *)&corrupt)[bit / 8] ^= 1 << bit % 8;
		assert(!trs_is_label_valid(&corrupt));
		/* With a matching checksum, the indexes and the name must still be in range. */
		trs_finalize_label(&corrupt);
		assert(!trs_is_label_valid(&corrupt) ||
		       (corrupt.leg_index < TRS_MIRROR_MAX_LEGS && corrupt.in_sync_mask < 8 &&
			strnlen(corrupt.name, sizeof(corrupt.name)) <= TRS_MIRROR_NAME_MAX));
	}
}

static void test_backoff(void)
{
	static const int expected_ms[] = { 0, 2000, 4000, 8000, 16000, 32000, 32000 };
	struct leg_backoff backoff = { };
	int64_t now = 1000000;

	for (size_t i = 0; i < ARRAY_SIZE(expected_ms); i++) {
		backoff_observe_leg(&backoff, false, false, now);
		backoff_record_add(&backoff, now);
		assert(!expected_ms[i] || !backoff_allows_add(&backoff, now + expected_ms[i] - 1));
		now += expected_ms[i];
		assert(backoff_allows_add(&backoff, now));
	}
	backoff_observe_leg(&backoff, true, false, now);
	backoff_observe_leg(&backoff, true, true, now + STABLE_MS - 1);
	assert(get_backoff_ms(&backoff));
	backoff_observe_leg(&backoff, true, true, now + STABLE_MS);
	assert(!get_backoff_ms(&backoff));
}

static const struct test tests[] = {
	{ "no history lets a stale leg start, or two legs start apart", test_random_histories },
	{ "a failover needs the other leg of two, or a majority of three", test_failover },
	{ "a crash or a data loss selects one source", test_data_loss_and_crashes },
	{ "a forced start detects a leg that has diverged", test_forced_start },
	{ "a replaced leg and a copy have no vote", test_replaced_and_copied_legs },
	{ "a corrupt label is invalid", test_label_validation },
	{ "a leg that keeps failing returns later", test_backoff },
	{ }
};

REGISTER_SUITE("mirror", tests);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The expected results are those of SPC-4, with an errno for each sense code. */
#include <stdint.h>

#include "blkdev/server/io_policy.h"
#include "blkdev/server/reservation_rules.h"
#include "selftests/unit/unit.h"

#define STEP_COUNT	50000
#define CONFLICT	(-EBADE)

enum { A = 1, B, C, D, HOST_COUNT };

enum {
	WE = TRS_WRITE_EXCLUSIVE,
	EA = TRS_EXCLUSIVE_ACCESS,
	WE_RO = TRS_WRITE_EXCLUSIVE_REG_ONLY,
	EA_RO = TRS_EXCLUSIVE_ACCESS_REG_ONLY,
	WE_AR = TRS_WRITE_EXCLUSIVE_ALL_REGS,
	EA_AR = TRS_EXCLUSIVE_ACCESS_ALL_REGS,
};

static struct trs_reservation_state state;

#define HOST_ID(host)	(&(uuid_t){ { host } })

/* Also asserts what holds for every request. */
static int apply_request(u8 host, u8 action, u64 key, u64 action_key, u32 type)
{
	struct trs_reservation_request request = {
		.key = cpu_to_le64(key),
		.action_key = cpu_to_le64(action_key),
		.type = cpu_to_le32(type),
		.action = action,
	};
	struct trs_reservation_state previous = state;
	struct trs_error error = {};
	int err = trs_apply_reservation_request(&state, HOST_ID(host), &request, &error);

	assert(!err == !error.text[0]);
	assert(!err || !memcmp(&state, &previous, sizeof(state)));
	assert(!trs_check_reservation_state(&state));
	/* A client that reads the keys in several reports depends on this. */
	assert(state.generation != previous.generation ||
	       !memcmp(state.registrants, previous.registrants, sizeof(state.registrants)));
	return err;
}

static int register_key(u8 host, u64 old_key, u64 new_key)
{
	return apply_request(host, TRS_RESERVATION_REGISTER, old_key, new_key, 0);
}

static int reserve_export(u8 host, u64 key, u32 type)
{
	return apply_request(host, TRS_RESERVATION_RESERVE, key, 0, type);
}

static int release_export(u8 host, u64 key, u32 type)
{
	return apply_request(host, TRS_RESERVATION_RELEASE, key, 0, type);
}

static int preempt_key(u8 host, u64 key, u64 victim_key, u32 type)
{
	return apply_request(host, TRS_RESERVATION_PREEMPT, key, victim_key, type);
}

static u64 get_key(u8 host)
{
	return le64_to_cpu(trs_get_registered_key(&state, HOST_ID(host)));
}

static bool has_keys(u64 key_a, u64 key_b, u64 key_c)
{
	return get_key(A) == key_a && get_key(B) == key_b && get_key(C) == key_c;
}

static bool has_reservation(u32 type, u64 holder_key, u32 generation)
{
	struct trs_reservation_report report;

	trs_report_reservation(&state, 0, &report);
	return report.type == type && le64_to_cpu(report.holder_key) == holder_key &&
	       le32_to_cpu(report.generation) == generation;
}

/* A, B and C register 0xa, 0xb and 0xc, which makes generation 3, and A reserves @type. */
static void reset_state(u32 type)
{
	state = (struct trs_reservation_state){};
	assert(!register_key(A, 0, 0xa) && !register_key(B, 0, 0xb) && !register_key(C, 0, 0xc));
	assert(!type || !reserve_export(A, 0xa, type));
}

static u64 get_reported_key(u32 type, u64 holder_key)
{
	return type >= WE_AR ? 0 : holder_key;
}

static void test_register(void)
{
	reset_state(0);
	assert(register_key(D, 0xd, 0xd) == CONFLICT && register_key(D, 0xa, 0) == CONFLICT);
	assert(!register_key(D, 0, 0) && has_reservation(0, 0, 3));
	assert(register_key(A, 0, 1) == CONFLICT && register_key(A, 0, 0xa) == CONFLICT);
	assert(register_key(A, 0xb, 1) == CONFLICT);
	assert(!register_key(A, 0xa, UINT64_MAX) && has_keys(UINT64_MAX, 0xb, 0xc));
	assert(!register_key(B, 0xb, 0xb) && has_reservation(0, 0, 5));
	assert(!register_key(B, 0xb, 0) && has_keys(UINT64_MAX, 0, 0xc));
	assert(!register_key(B, 0, 0xc) && has_keys(UINT64_MAX, 0xc, 0xc));

	assert(!apply_request(A, TRS_RESERVATION_REGISTER_IGNORE_KEY, 7, 0xa, 0));
	assert(!apply_request(D, TRS_RESERVATION_REGISTER_IGNORE_KEY, 7, 0xd, 0));
	assert(!apply_request(B, TRS_RESERVATION_REGISTER_IGNORE_KEY, 7, 0, 0));
	assert(has_keys(0xa, 0, 0xc) && get_key(D) == 0xd && has_reservation(0, 0, 10));
}

static void test_unregister(void)
{
	for (u32 type = WE; type <= EA_AR; type++) {
		reset_state(type);
		assert(!register_key(A, 0xa, 1) && !register_key(B, 0xb, 0));
		assert(has_reservation(type, get_reported_key(type, 1), 5));
		assert(!register_key(A, 1, 0) && has_reservation(type >= WE_AR ? type : 0, 0, 6));
		assert(!register_key(C, 0xc, 0) && has_reservation(0, 0, 7));
	}
}

static void test_reserve(void)
{
	reset_state(0);
	assert(reserve_export(D, 0, WE) == CONFLICT && reserve_export(D, 0xa, WE) == CONFLICT);
	assert(reserve_export(A, 0xb, WE) == CONFLICT && reserve_export(A, 0, WE) == CONFLICT);
	assert(reserve_export(A, 0xa, 0) == -EINVAL && reserve_export(A, 0xa, 7) == -EINVAL);
	assert(reserve_export(A, 0xa, 0x101) == -EINVAL);
	for (u32 type = WE; type <= EA_AR; type++) {
		reset_state(type);
		for (u32 other = WE; other <= EA_AR; other++) {
			assert(reserve_export(A, 0xa, other) == (other == type ? 0 : CONFLICT));
			assert(reserve_export(B, 0xb, other) ==
			       (other == type && type >= WE_AR ? 0 : CONFLICT));
		}
		assert(has_reservation(type, get_reported_key(type, 0xa), 3));
	}
}

static void test_release(void)
{
	for (u32 type = WE; type <= EA_AR; type++) {
		reset_state(type);
		assert(release_export(D, 0, type) == CONFLICT);
		assert(release_export(A, 0xb, type) == CONFLICT);
		assert(release_export(A, 0xa, type % EA_AR + 1) == -EINVAL);
		assert(!release_export(B, 0xb, type));
		assert(type >= WE_AR ? has_reservation(0, 0, 3) : has_reservation(type, 0xa, 3));
		assert(!release_export(A, 0xa, type) && !release_export(A, 0xa, type));
		assert(has_reservation(0, 0, 3) && has_keys(0xa, 0xb, 0xc));
	}
}

static void test_preempt_holder(void)
{
	for (u32 type = WE; type <= EA_RO; type++) {
		for (u32 new_type = WE; new_type <= EA_AR; new_type++) {
			reset_state(type);
			assert(preempt_key(D, 0, 0xa, new_type) == CONFLICT);
			assert(preempt_key(B, 0xc, 0xa, new_type) == CONFLICT);
			assert(preempt_key(B, 0xb, 0, new_type) == -EINVAL);
			assert(preempt_key(B, 0xb, 0xa, 7) == -EINVAL);
			assert(!preempt_key(B, 0xb, 0xa, new_type) && has_keys(0, 0xb, 0xc));
			assert(has_reservation(new_type, get_reported_key(new_type, 0xb), 4));
		}
	}
}

static void test_preempt_registration(void)
{
	for (u32 type = 0; type <= EA_AR; type++) {
		u64 holder_key = type ? get_reported_key(type, 0xa) : 0;

		reset_state(type);
		assert(preempt_key(B, 0xb, 0xd, WE) == CONFLICT);
		assert(!preempt_key(B, 0xb, 0xc, 0) && has_keys(0xa, 0xb, 0));
		assert(!preempt_key(B, 0xb, 0xb, EA) && has_keys(0xa, 0, 0));
		assert(has_reservation(type, holder_key, 5));
	}
	reset_state(0);
	assert(preempt_key(B, 0xb, 0, WE) == -EINVAL);
}

static void test_preempt_all_registrants(void)
{
	for (u32 type = WE_AR; type <= EA_AR; type++) {
		reset_state(type);
		assert(!preempt_key(B, 0xb, 0xa, WE) && has_reservation(type, 0, 4));
		assert(preempt_key(B, 0xb, 0, 0) == -EINVAL);
		assert(!preempt_key(B, 0xb, 0, type) && has_keys(0, 0xb, 0));
		assert(!preempt_key(B, 0xb, 0xb, type) && has_reservation(0, 0, 6));
		reset_state(type);
		assert(!preempt_key(C, 0xc, 0, EA) && has_keys(0, 0, 0xc));
		assert(has_reservation(EA, 0xc, 4));
	}
}

static void test_shared_key(void)
{
	reset_state(WE);
	assert(!register_key(B, 0xb, 0xa) && !register_key(C, 0xc, 0xa));
	assert(trs_get_reservation_flags(&state, HOST_ID(B)) & TRS_DISK_WRITE_CONFLICT);
	assert(!release_export(B, 0xa, WE) && has_reservation(WE, 0xa, 5));
	assert(!preempt_key(B, 0xa, 0xa, EA) && has_keys(0, 0xa, 0));
	assert(!preempt_key(B, 0xa, 0xa, WE_RO) && has_reservation(WE_RO, 0xa, 7));
}

static void test_clear(void)
{
	reset_state(EA);
	assert(apply_request(D, TRS_RESERVATION_CLEAR, 0, 0, 0) == CONFLICT);
	assert(apply_request(B, TRS_RESERVATION_CLEAR, 0xa, 0, 0) == CONFLICT);
	state.generation = cpu_to_le32(UINT32_MAX);
	assert(!apply_request(B, TRS_RESERVATION_CLEAR, 0xb, 0, 0));
	assert(!memcmp(&state, &(struct trs_reservation_state){}, sizeof(state)));
	trs_clear_reservation(&state);
	assert(has_reservation(0, 0, 0));
}

static bool is_io_allowed(u8 host, u8 code)
{
	struct trs_io_conditions io = {
		.code = code,
		.is_path_live = true,
		.has_handle = true,
		.is_handle_writable = true,
		.reservation_flags = trs_get_reservation_flags(&state, HOST_ID(host)),
	};
	enum trs_io_action action = trs_decide_io_action(&io);

	assert(action == TRS_IO_SUBMIT || action == TRS_IO_REJECT_CONFLICT);
	return action == TRS_IO_SUBMIT;
}

static void test_access(void)
{
	/* For the host that reserved, another registrant, and an unregistered host. */
	static const char *const expected[][3] = {
		[0] = { "rw", "rw", "rw" },
		[WE] = { "rw", "r", "r" },
		[EA] = { "rw", "", "" },
		[WE_RO] = { "rw", "rw", "r" },
		[EA_RO] = { "rw", "rw", "" },
		[WE_AR] = { "rw", "rw", "r" },
		[EA_AR] = { "rw", "rw", "" },
	};
	static const u8 hosts[] = { A, B, D };

	for (u32 type = 0; type <= EA_AR; type++) {
		reset_state(type);
		for (size_t i = 0; i < ARRAY_SIZE(hosts); i++) {
			for (u8 code = TRS_READ; code <= TRS_WRITE_ZEROES; code++)
				assert(is_io_allowed(hosts[i], code) ==
				       !!strchr(expected[type][i], code == TRS_READ ? 'r' : 'w'));
			assert(trs_is_host_fenced(&state, HOST_ID(hosts[i])) ==
			       (type && hosts[i] == D));
		}
	}
}

static void test_registrant_limit(void)
{
	struct trs_reservation_report report;

	state = (struct trs_reservation_state){};
	for (int host = 1; host <= TRS_MAX_REGISTRANTS; host++)
		assert(!register_key(host, 0, host));
	assert(register_key(200, 0, 200) == -EUSERS && !register_key(200, 0, 0));
	assert(!register_key(TRS_MAX_REGISTRANTS, TRS_MAX_REGISTRANTS, TRS_MAX_REGISTRANTS));
	for (unsigned int first = 0; first <= UINT8_MAX; first++) {
		trs_report_reservation(&state, first, &report);
		assert(report.key_count == TRS_MAX_REGISTRANTS);
		for (unsigned int i = 0; i < TRS_KEYS_PER_REPORT; i++)
			assert(le64_to_cpu(report.keys[i]) ==
			       (first + i < TRS_MAX_REGISTRANTS ? first + i + 1 : 0));
	}
	assert(!preempt_key(A, A, B, 0) && !register_key(200, 0, 200));
}

static void test_receipts(void)
{
	struct trs_writer writers[TRS_MAX_WRITERS] = {};
	struct trs_export_metadata metadata = {
		.writers = writers,
		.nr_writers = TRS_MAX_WRITERS,
		.reservation = &state,
	};
	__le64 last_ids[TRS_MAX_WRITERS] = {};
	u64 last_epoch = 0;

	state = (struct trs_reservation_state){};
	for (size_t i = 0; i < TRS_MAX_WRITERS; i++)
		writers[i].epoch = cpu_to_le64(++last_epoch);
	for (u64 id = 1; id <= 2000; id++) {
		u32 index = random_below(TRS_MAX_WRITERS);

		if (!random_below(4))
			writers[index].epoch = cpu_to_le64(++last_epoch);
		last_ids[index] = cpu_to_le64(id);
		assert(!trs_has_reservation_receipt(&state, last_ids[index]));
		trs_add_reservation_receipt(&metadata, writers[index].epoch, last_ids[index]);
		assert(!register_key(A, 0, 0xa));
		trs_clear_reservation(&state);
		for (size_t i = 0; i < TRS_MAX_WRITERS; i++)
			assert(!last_ids[i] || trs_has_reservation_receipt(&state, last_ids[i]));
	}
}

static void test_invalid_states(void)
{
	reset_state(WE);
	state.holder = *HOST_ID(D);
	assert(error_contains(trs_check_reservation_state(&state), "holder"));
	state.type = cpu_to_le32(7);
	assert(error_contains(trs_check_reservation_state(&state), "type"));
	state.registrants[TRS_MAX_REGISTRANTS - 1].key = cpu_to_le64(1);
	assert(error_contains(trs_check_reservation_state(&state), "unused entry"));
	state.registrants[2].host_id = *HOST_ID(A);
	assert(error_contains(trs_check_reservation_state(&state), "two reservation keys"));
	state = (struct trs_reservation_state){ .type = cpu_to_le32(WE_AR) };
	assert(error_contains(trs_check_reservation_state(&state), "holder"));
}

/* Only a preempt or a clear, by a host that gave its own key, takes another host's key. */
static void test_random_requests(void)
{
	reset_state(0);
	for (int step = 0; step < STEP_COUNT; step++) {
		u8 host = A + random_below(HOST_COUNT - A);
		u8 action = 1 + random_below(TRS_RESERVATION_CLEAR);
		u64 key = random_below(4) ? get_key(host) : random_below(4), keys[HOST_COUNT];
		bool may_remove_keys = action >= TRS_RESERVATION_PREEMPT && key &&
				       key == get_key(host);

		for (u8 other = A; other < HOST_COUNT; other++)
			keys[other] = get_key(other);
		apply_request(host, action, key, random_below(4), random_below(8));
		for (u8 other = A; other < HOST_COUNT; other++) {
			assert(other == host || get_key(other) == keys[other] ||
			       (may_remove_keys && !get_key(other)));
			assert(!state.type || get_key(other) || !is_io_allowed(other, TRS_WRITE));
		}
	}
}

static const struct test tests[] = {
	{ "a registration needs the host's current key, unless it is ignored", test_register },
	{ "a reservation ends with the registration of its last holder", test_unregister },
	{ "only a holder can repeat a reservation, with the same type", test_reserve },
	{ "only a holder's release has an effect, and it keeps the keys", test_release },
	{ "preempting the holder's key takes the reservation", test_preempt_holder },
	{ "preempting another key removes only its registrations", test_preempt_registration },
	{ "preempting key 0 takes an all-registrants reservation", test_preempt_all_registrants },
	{ "hosts with the same key stay distinct", test_shared_key },
	{ "a registrant's clear removes everything", test_clear },
	{ "each type admits the reads and writes of SBC-3", test_access },
	{ "the table of registrants is bounded, and reported in parts", test_registrant_limit },
	{ "every writer's last receipt is kept", test_receipts },
	{ "an inconsistent stored state is rejected", test_invalid_states },
	{ "random requests keep the state valid", test_random_requests },
	{}
};

REGISTER_SUITE("persistent_reservation", tests);

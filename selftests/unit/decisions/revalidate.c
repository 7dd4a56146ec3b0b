// SPDX-License-Identifier: GPL-2.0-or-later
#include "blkdev/client/revalidate.h"
#include "selftests/unit/unit.h"

#define SIZE		(1ULL << 30)
#define CACHE		(TRS_DISK_WRITE_CACHE | TRS_DISK_MANAGES_CACHE)
#define ROUND_COUNT	20000

static struct trs_disk_info old_info;
static struct trs_admin_response response;
static struct trs_disk_snapshot disk;
static struct trs_error error;

/* A writer that reopens an unchanged export. */
static void set_up_reopen(void)
{
	old_info = (struct trs_disk_info) {
		.uuid.b = { 1 },
		.size = cpu_to_le64(SIZE),
		.epoch = cpu_to_le64(7),
		.logical_block = cpu_to_le32(512),
		.physical_block = cpu_to_le32(4096),
		.flags = cpu_to_le32(CACHE),
	};
	response = (struct trs_admin_response) { .error_message = "refusal", .disk = old_info };
	disk = (struct trs_disk_snapshot) {
		.info = &old_info,
		.state = TRS_DISK_OPENING,
		.access = TRS_ACCESS_RW,
		.max_io = 32768,
	};
}

static struct trs_disk_decision decide(int status)
{
	return trs_disk_decide(&disk, status, &response, &error);
}

static void assert_accepted(void)
{
	assert(decide(0).state == TRS_DISK_OPEN && !decide(0).result);
}

static void assert_failed(int status, const char *error_code, const char *text)
{
	struct trs_disk_decision decision = decide(status);

	assert(decision.state == TRS_DISK_FAILED && decision.result < 0);
	assert(!strcmp(trs_get_error_code_name(decision.error_code), error_code));
	assert(error_contains(error.text, text));
}

static void test_identity(void)
{
	for (int is_reset = 0; is_reset < 2; is_reset++) {
		set_up_reopen();
		disk.is_reset = is_reset;
		assert_accepted();
		response.disk.uuid.b[15] = 1;
		assert_failed(0, "identity_changed", "different disk");
		response.disk = old_info;
		response.disk.logical_block = cpu_to_le32(4096);
		assert_failed(0, "identity_changed", "different disk");
	}
}

static void test_size(void)
{
	set_up_reopen();
	response.disk.size = cpu_to_le64(SIZE + 512);
	assert_accepted();
	response.disk.size = cpu_to_le64(SIZE - 512);
	assert_failed(0, "capacity_reduced", "shrank");
	disk.is_reset = true;
	assert_accepted();
}

static void test_cache_loss(void)
{
	static const struct {
		enum trs_access access;
		bool has_unflushed_writes;
		u32 old_flags, new_flags;
		bool is_lost;
	} cases[] = {
		{ TRS_ACCESS_RW, false, CACHE, CACHE, false },
		{ TRS_ACCESS_RW, true, CACHE, CACHE, true },
		{ TRS_ACCESS_RW, true, TRS_DISK_WRITE_CACHE, TRS_DISK_WRITE_CACHE, true },
		{ TRS_ACCESS_RO, false, CACHE, CACHE, true },
		{ TRS_ACCESS_RO, false, TRS_DISK_WRITE_CACHE, TRS_DISK_WRITE_CACHE, false },
		{ TRS_ACCESS_RW, false, CACHE | TRS_DISK_TWO_WRITERS, CACHE, true },
		{ TRS_ACCESS_MIGRATION, false, CACHE, CACHE | TRS_DISK_TWO_WRITERS, true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		set_up_reopen();
		disk.access = cases[i].access;
		disk.has_unflushed_writes = cases[i].has_unflushed_writes;
		old_info.flags = cpu_to_le32(cases[i].old_flags);
		response.disk.flags = cpu_to_le32(cases[i].new_flags);
		assert_accepted();
		response.disk.cache_losses = cpu_to_le64(1);
		if (cases[i].is_lost)
			assert_failed(0, "cache_lost", "lost");
		else
			assert_accepted();
		disk.is_reset = true;
		assert_accepted();
	}
}

static void test_gained_cache(void)
{
	set_up_reopen();
	old_info.flags = 0;
	disk.is_write_through = true;
	assert_accepted();
	response.disk.flags = cpu_to_le32(TRS_DISK_WRITE_CACHE);
	assert_failed(0, "identity_changed", "write cache");
	disk.access = TRS_ACCESS_RO;
	assert_accepted();
}

static void test_invalid_description(void)
{
	set_up_reopen();
	old_info = (struct trs_disk_info) {};
	assert_accepted();
	response.disk.logical_block = cpu_to_le32(513);
	assert_failed(0, "protocol_error", "invalid");
	response.disk.logical_block = cpu_to_le32(65536);
	response.disk.physical_block = cpu_to_le32(65536);
	assert_failed(0, "protocol_error", "max_io (32768 bytes)");
}

static void test_refusals(void)
{
	static const int retryable[] = { -ENOENT, -EACCES, -ENOMEM, -EUSERS, -EIO };

	set_up_reopen();
	for (size_t i = 0; i < ARRAY_SIZE(retryable); i++)
		assert(decide(retryable[i]).state == TRS_DISK_REJECTED);
	assert_failed(-EPERM, "writer_revoked", "refusal");
	assert_failed(-ENODEV, "device_removed", "refusal");
	assert_failed(-EMEDIUMTYPE, "identity_changed", "refusal");
	assert_failed(-EROFS, "open_refused", "refusal");
}

static void test_refused_remap(void)
{
	set_up_reopen();
	disk.state = TRS_DISK_FAILED;
	disk.error_code = TRS_ERROR_CACHE_LOST;
	disk.is_reset = true;
	assert_failed(-EBUSY, "cache_lost", "refusal");
	assert_failed(-ENOENT, "cache_lost", "refusal");
	assert(decide(-EBUSY).keeps_reason && decide(-EBUSY).result == -EBUSY);
	assert_failed(-EPERM, "writer_revoked", "refusal");
	assert(!decide(-EPERM).keeps_reason);
}

static void assert_open(u64 epoch, u8 flags, enum trs_access access)
{
	struct trs_open open;

	trs_disk_prepare_open(&disk, &open);
	assert(le64_to_cpu(open.epoch) == epoch && open.flags == flags && open.access == access);
}

static void test_open_request(void)
{
	set_up_reopen();
	disk.access = TRS_ACCESS_MIGRATION;
	disk.readmit = true;
	assert_open(7, TRS_OPEN_ALL_FLUSHED, TRS_ACCESS_MIGRATION);
	disk.has_unflushed_writes = true;
	assert_open(7, 0, TRS_ACCESS_MIGRATION);

	disk.is_reset = true;
	disk.error_code = TRS_ERROR_CAPACITY_REDUCED;
	assert_open(0, 0, TRS_ACCESS_RW);
	disk.error_code = TRS_ERROR_CACHE_LOST;
	assert_open(0, TRS_OPEN_ACCEPT_LOSS, TRS_ACCESS_RW);
	disk.error_code = TRS_ERROR_WRITER_REVOKED;
	assert_open(0, TRS_OPEN_READMIT, TRS_ACCESS_RW);
	disk.access = TRS_ACCESS_SHARED;
	assert_open(0, TRS_OPEN_READMIT, TRS_ACCESS_SHARED);
	disk.access = TRS_ACCESS_MIGRATION;

	/* A reader, or any client of an RNBD server, has no epoch. */
	old_info.epoch = 0;
	assert_open(0, 0, TRS_ACCESS_MIGRATION);
	old_info = (struct trs_disk_info) {};
	assert_open(0, TRS_OPEN_READMIT, TRS_ACCESS_MIGRATION);
}

static void test_granted_access(void)
{
	static const struct {
		enum trs_access access;
		u32 flags;
		enum trs_access expected;
	} rows[] = {
		{ TRS_ACCESS_RO, TRS_DISK_TWO_WRITERS | TRS_DISK_SHARED, TRS_ACCESS_RO },
		{ TRS_ACCESS_RW, TRS_DISK_TWO_WRITERS, TRS_ACCESS_RW },
		{ TRS_ACCESS_RW, TRS_DISK_TWO_WRITERS | TRS_DISK_SHARED, TRS_ACCESS_SHARED },
		{ TRS_ACCESS_MIGRATION, TRS_DISK_TWO_WRITERS, TRS_ACCESS_MIGRATION },
		{ TRS_ACCESS_MIGRATION, 0, TRS_ACCESS_RW },
		{ TRS_ACCESS_SHARED, 0, TRS_ACCESS_RW },
	};

	for (auto row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		struct trs_disk_info info = { .flags = cpu_to_le32(row->flags) };

		assert(trs_disk_get_granted_access(row->access, &info) == row->expected);
	}
}

static void randomize_input(void)
{
	set_up_reopen();
	disk.is_reset = random_below(2);
	disk.state = disk.is_reset ? TRS_DISK_FAILED :
		     random_below(2) ? TRS_DISK_OPENING : TRS_DISK_REJECTED;
	disk.error_code = disk.is_reset ? TRS_ERROR_CACHE_LOST : TRS_ERROR_NONE;
	disk.access = random_below(3);
	disk.is_write_through = random_below(2);
	disk.has_unflushed_writes = random_below(2);
	response.disk.flags = cpu_to_le32(random_below(256));
	response.disk.cache_losses = cpu_to_le64(random_below(2));
	response.disk.size = cpu_to_le64(SIZE - 512 + 512 * random_below(3));
	response.disk.uuid.b[0] += !random_below(8);
}

static void test_properties(void)
{
	int open_count = 0;

	for (int round = 0; round < ROUND_COUNT; round++) {
		int status = random_below(4) ? 0 : -1 - (int)random_below(EMEDIUMTYPE);
		struct trs_disk_decision decision;

		randomize_input();
		decision = decide(status);
		assert(trs_disk_is_valid_transition(disk.state, decision.state));
		assert(!!decision.error_code == (decision.state == TRS_DISK_FAILED));
		assert(!decision.result == (decision.state == TRS_DISK_OPEN));
		if (decision.state != TRS_DISK_OPEN)
			continue;
		open_count++;
		assert(!status && uuid_equal(&response.disk.uuid, &old_info.uuid));
		assert(disk.is_reset || le64_to_cpu(response.disk.size) >= SIZE);
		assert(disk.is_reset || !disk.has_unflushed_writes || !response.disk.cache_losses);
	}
	assert(open_count > ROUND_COUNT / 10);
}

static const struct test tests[] = {
	{ "another UUID or block size fails the disk, even in a remap", test_identity },
	{ "growth is accepted, and a smaller size only by a remap", test_size },
	{ "a cache loss fails the disks that it can affect", test_cache_loss },
	{ "a new cache needs a server that applies FUA to every change", test_gained_cache },
	{ "an invalid description is a protocol error", test_invalid_description },
	{ "refusals are retried or give their error code", test_refusals },
	{ "a refused remap keeps the cause, unless it is a revoke", test_refused_remap },
	{ "an OPEN overrides only the failure that the disk reported", test_open_request },
	{ "a writer has the mode that the server describes", test_granted_access },
	{ "no random response opens a changed disk without a remap", test_properties },
	{}
};

REGISTER_SUITE("revalidate", tests);

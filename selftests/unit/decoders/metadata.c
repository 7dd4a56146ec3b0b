// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdint.h>
#include <stdio.h>
#include <sys/param.h>

#include "blkdev/metadata_legacy.h"
#include "selftests/unit/metadata_buffer.h"
#include "selftests/unit/unit.h"

#define FIXTURES	"selftests/fixtures/metadata-"
#define HEAD_SIZE	TRS_METADATA_HEAD_SIZE

static const uuid_t host_a = { { 0xaa, 0xaa, 0xaa, 0xaa, 0, 0, 0x40, 0, 0x80, [15] = 1 } };
static const uuid_t host_b = { { 0xbb, 0xbb, 0xbb, 0xbb, 0, 0, 0x40, 0, 0x80, [15] = 2 } };
static const uuid_t host_c = { { 0xcc, 0xcc, 0xcc, 0xcc, 0, 0, 0x40, 0, 0x80, [15] = 3 } };
static const char *const intact_fixtures[] = {
	FIXTURES "v1/crashed", FIXTURES "v1/stopped", FIXTURES "v1/revoked",
	FIXTURES "v2/migrating", FIXTURES "v2/taken-over",
};

static uuid_t uuid = { { 1, 2, 3 } };
[[gnu::aligned(8)]] static u8 file[TRS_METADATA_MAX_FILE_SIZE];
static u8 image[TRS_METADATA_MAX_SLOT_SIZE];
static size_t file_len, image_size;
static union metadata_storage storage[3];
static struct trs_export_metadata *const stored = &storage[0].metadata,
				  *const decoded = &storage[1].metadata,
				  *const before = &storage[2].metadata;
static int stale_slot;

static const char *decode_file(void)
{
	void *copy = copy_exactly(file, file_len);
	const char *error_message = trs_decode_metadata(copy, file_len, &uuid, decoded,
							&stale_slot);

	free(copy);
	return error_message;
}

/* Only the bytes of the image from @first up to @end reach @slot. */
static void write_slot(unsigned int slot, size_t first, size_t end)
{
	for (size_t position = first; position < end; position++) {
		size_t offset = trs_get_slot_offset(slot, position);

		file[offset] = image[position];
		if (file_len <= offset)
			file_len = offset + 1;
	}
}

static void encode_stored(void)
{
	image_size = trs_finalize_metadata(stored);
	trs_encode_metadata(stored, image);
}

static void encode_next_version(unsigned int writer_count, bool has_reservation)
{
	stored->last_epoch = random();
	random_bytes(&stored->revoked_hosts[TRS_MAX_REVOKED_HOSTS - 1], sizeof(uuid_t));
	stored->nr_writers = writer_count;
	for (unsigned int index = 0; index < writer_count; index++)
		stored->writers[index] = (struct trs_writer) {
			.epoch = cpu_to_le64(index + 1),
			.hostname = "host",
			.losses_at_grant = random(),
		};
	*stored->reservation = (struct trs_reservation_state) {
		.generation = has_reservation ? random() | 1 : 0,
	};
	encode_stored();
}

static void store_next_version(unsigned int writer_count, bool has_reservation)
{
	encode_next_version(writer_count, has_reservation);
	write_slot(0, 0, image_size);
	write_slot(1, 0, image_size);
}

static void reset_file(int store_count)
{
	memset(file, 0, sizeof(file));
	trs_init_metadata_buffer(stored, NULL);
	stored->uuid = uuid;
	file_len = 0;
	while (store_count--)
		store_next_version(1, false);
}

static void test_round_trip(void)
{
	assert(trs_get_metadata_buffer_size(TRS_MAX_WRITERS) <= sizeof(*storage));
	reset_file(0);
	assert(!decode_file() && trs_metadata_equal(decoded, stored) && stale_slot == -1);
	/* The second half shrinks, which leaves old bytes behind each slot. */
	for (int step = 0; step <= 4 * TRS_MAX_WRITERS; step++) {
		store_next_version(TRS_MAX_WRITERS - abs(step / 2 - TRS_MAX_WRITERS), step % 2);
		assert(!decode_file() && trs_metadata_equal(decoded, stored) && stale_slot == -1);
		assert(le64_to_cpu(decoded->sequence) == step + 1U);
	}
}

static void test_ordinary_size(void)
{
	reset_file(0);
	store_next_version(2, false);
	assert(image_size <= HEAD_SIZE && file_len <= 2 * HEAD_SIZE);
}

/* Tears the write of each slot at every @step-th byte, with either part reaching the file. */
static void assert_torn_writes_recover(size_t step)
{
	static u8 old_file[sizeof(file)];
	size_t old_len = file_len;

	memcpy(old_file, file, sizeof(file));
	for (size_t position = 0; position < image_size; position += step) {
		for (unsigned int variant = 0; variant < 4; variant++) {
			unsigned int slot = variant / 2;

			memcpy(file, old_file, sizeof(file));
			file_len = old_len;
			if (slot)
				write_slot(0, 0, image_size);
			write_slot(slot, variant % 2 ? position : 0,
				   variant % 2 ? image_size : position);
			assert(!decode_file());
			assert(trs_metadata_equal(decoded, stored) ||
			       (!slot && trs_metadata_equal(decoded, before)));
		}
	}
}

static void test_torn_writes(void)
{
	for (int store_count = 0; store_count < 2; store_count++) {
		reset_file(store_count);
		trs_init_metadata_buffer(before, stored);
		encode_next_version(1, false);
		assert_torn_writes_recover(1);
	}
}

static void test_torn_overflow(void)
{
	static const unsigned int writer_counts[][2] = { { 4, 5 }, { 63, 64 }, { 64, 1 } };

	for (size_t row = 0; row < ARRAY_SIZE(writer_counts); row++) {
		reset_file(1);
		store_next_version(writer_counts[row][0], row);
		trs_init_metadata_buffer(before, stored);
		encode_next_version(writer_counts[row][1], row);
		assert_torn_writes_recover(TRS_SECTOR);
	}
}

static void test_corrupt_slot(void)
{
	reset_file(1);
	store_next_version(TRS_MAX_WRITERS, true);
	for (int slot = 0; slot < 2; slot++) {
		for (size_t position = 0; position < image_size;
		     position += position < 128 ? 1 : 61) {
			const char *error_message;

			file[trs_get_slot_offset(slot, position)] ^= 0x02;
			error_message = decode_file();
			file[trs_get_slot_offset(slot, position)] ^= 0x02;
			/* A corrupt version is indistinguishable from a newer format. */
			if (error_contains(error_message, "newer"))
				assert(position / 4 == 1);
			else
				assert(trs_metadata_equal(decoded, stored) && stale_slot == slot);
		}
	}
}

/* The first store failed after one slot, and the second was interrupted after the other. */
static void test_equal_sequences(void)
{
	reset_file(1);
	trs_init_metadata_buffer(before, stored);
	encode_next_version(2, false);
	write_slot(0, 0, image_size);
	trs_init_metadata_buffer(stored, before);
	encode_next_version(0, false);
	write_slot(1, 0, image_size);
	assert(!decode_file() && stale_slot == 1);
}

static void load_fixture(const char *path)
{
	FILE *stream = fopen(path, "r");

	assert(stream);
	memset(file, 0, sizeof(file));
	file_len = fread(file, 1, sizeof(file), stream);
	fclose(stream);
	uuid = ((struct trs_legacy_slot *)file)->uuid;
}

static void test_version_1(void)
{
	load_fixture(FIXTURES "v1/crashed");
	assert(!decode_file() && trs_metadata_is_dirty(decoded) && stale_slot == 1);
	assert(decoded->nr_writers == 1 && uuid_equal(&decoded->writers->host_id, &host_a));
	assert(le64_to_cpu(decoded->unflushed_epoch) == 1);

	load_fixture(FIXTURES "v1/stopped");
	assert(!decode_file() && !trs_metadata_is_dirty(decoded) && stale_slot == 0);
	assert(le64_to_cpu(decoded->writers->epoch) == 1 && le64_to_cpu(decoded->clean_stops) == 1);
	assert(trs_find_revoked_host(decoded, &host_a) < 0);

	load_fixture(FIXTURES "v1/revoked");
	assert(!decode_file() && !trs_metadata_has_writer(decoded) &&
	       !trs_metadata_is_dirty(decoded));
}

static void test_version_2(void)
{
	load_fixture(FIXTURES "v2/migrating");
	assert(!decode_file() && trs_metadata_is_dirty(decoded) && stale_slot == 1);
	assert(decoded->nr_writers == 2 && le64_to_cpu(decoded->last_epoch) == 3);
	assert(uuid_equal(&decoded->writers[0].host_id, &host_a) &&
	       uuid_equal(&decoded->writers[1].host_id, &host_b));
	assert(trs_find_revoked_host(decoded, &host_c) >= 0);

	load_fixture(FIXTURES "v2/taken-over");
	assert(!decode_file() && !trs_metadata_is_dirty(decoded) && decoded->nr_writers == 1);
	assert(le64_to_cpu(decoded->writers->epoch) == 2 &&
	       !strcmp(decoded->writers->sessname, "b"));
	assert(decoded->cache_losses && !decoded->acknowledged_losses &&
	       decoded->writers->losses_at_grant == decoded->cache_losses);
	assert(trs_find_revoked_host(decoded, &host_a) >= 0);
}

/* The condition on which the modules of versions 1 and 2 refuse a file. */
static bool is_refused_by_older_modules(void)
{
	for (size_t offset = 0; offset <= HEAD_SIZE; offset += HEAD_SIZE) {
		const struct trs_legacy_slot *slot = (void *)file + offset;

		if (offset + offsetof(struct trs_legacy_slot, acknowledged_losses) <= file_len &&
		    le32_to_cpu(slot->magic) == TRS_METADATA_MAGIC &&
		    le32_to_cpu(slot->version) > 2)
			return true;
	}
	return false;
}

static void assert_migration_survives(const char *path, size_t written_bytes)
{
	load_fixture(path);
	assert(!decode_file());
	trs_init_metadata_buffer(before, decoded);
	trs_init_metadata_buffer(stored, decoded);
	encode_stored();
	write_slot(stale_slot, 0, MIN(written_bytes, image_size));
	if (written_bytes > image_size)
		write_slot(!stale_slot, 0, MIN(written_bytes - image_size, image_size));
	assert(!decode_file());
	assert(trs_metadata_equal(decoded, written_bytes < image_size ? before : stored) ||
	       trs_metadata_equal(decoded, stored));
	assert(written_bytes < image_size || is_refused_by_older_modules());
}

static void test_interrupted_migration(void)
{
	for (size_t index = 0; index < ARRAY_SIZE(intact_fixtures); index++) {
		for (size_t written_bytes = 8; written_bytes < 2 * HEAD_SIZE; written_bytes += 8)
			assert_migration_survives(intact_fixtures[index], written_bytes);
	}
}

static void test_older_modules(void)
{
	for (size_t corrupt_offset = 0; corrupt_offset <= HEAD_SIZE; corrupt_offset += HEAD_SIZE) {
		reset_file(0);
		store_next_version(0, false);
		memset(file + corrupt_offset, 0, HEAD_SIZE);
		assert(is_refused_by_older_modules());
	}
}

/* The corrupt slot could have stored a revoke of the writer in the other. */
static void test_corrupt_version_1(void)
{
	load_fixture(FIXTURES "v1/stopped");
	file[HEAD_SIZE + 100] ^= 1;
	assert(!decode_file() && !trs_metadata_has_writer(decoded) &&
	       trs_metadata_is_dirty(decoded));
	assert(trs_find_revoked_host(decoded, &host_a) >= 0);
}

static void test_revoked_host_limit(void)
{
	uuid_t host_id = host_a;

	reset_file(0);
	for (host_id.b[0] = 0; host_id.b[0] < TRS_MAX_REVOKED_HOSTS; host_id.b[0]++)
		assert(trs_add_revoked_host(stored, &host_id));
	assert(!trs_add_revoked_host(stored, &host_id));
	host_id.b[0] = 0;
	assert(trs_add_revoked_host(stored, &host_id));
	assert(trs_find_revoked_host(stored, &host_id) == 0);
}

static void test_unusable_files(void)
{
	struct trs_export_metadata *first = (void *)file, *second = (void *)file + HEAD_SIZE;

	reset_file(2);
	uuid.b[0] ^= 1;
	assert(error_contains(decode_file(), "another export"));
	uuid.b[0] ^= 1;
	first->stored_writers = cpu_to_le16(TRS_MAX_WRITERS + 1);
	second->reservation_size = cpu_to_le16(UINT16_MAX);
	file_len = sizeof(file);
	assert(error_contains(decode_file(), "corrupt"));
	reset_file(2);
	second->version = cpu_to_le32(TRS_METADATA_VERSION + 1);
	assert(error_contains(decode_file(), "newer"));
	reset_file(2);
	stored->writers->epoch = 0;
	encode_stored();
	write_slot(0, 0, image_size);
	assert(error_contains(decode_file(), "epoch 0"));
	reset_file(2);
	stored->reservation->type = cpu_to_le32(TRS_WRITE_EXCLUSIVE);
	encode_stored();
	write_slot(0, 0, image_size);
	assert(error_contains(decode_file(), "holder is not registered"));
}

static size_t generate_sample(void *input)
{
	if (random_below(4)) {
		reset_file(random_below(2));
		encode_next_version(random_below(2) ? 1 : random_below(9), random_below(2));
		random_bytes(stored->writers, stored->nr_writers * sizeof(*stored->writers));
		encode_stored();
		write_slot(0, 0, image_size);
		write_slot(1, 0, image_size);
	} else {
		load_fixture(intact_fixtures[random_below(ARRAY_SIZE(intact_fixtures))]);
	}
	memcpy(input, file, file_len);
	return file_len;
}

static bool check_input(const void *input, size_t len)
{
	const struct trs_writer *writer;

	if (trs_decode_metadata(input, len, &uuid, decoded, &stale_slot))
		return false;
	assert(uuid_equal(&decoded->uuid, &uuid) && decoded->nr_writers <= TRS_MAX_WRITERS);
	for (writer = decoded->writers; writer < trs_get_writers_end(decoded); writer++) {
		assert(is_sanitized(writer->hostname, TRS_HOSTNAME_SIZE));
		assert(is_sanitized(writer->sessname, TRS_NAME_SIZE));
	}
	return decoded->sequence;
}

static const struct test tests[] = {
	{ "0 to 64 writers are stored, with or without a reservation", test_round_trip },
	{ "an export with up to two writers writes one block for each slot", test_ordinary_size },
	{ "a write torn at any byte leaves the old or the new metadata", test_torn_writes },
	{ "so does a torn write of a slot that overflows its head", test_torn_overflow },
	{ "corruption of one slot loses nothing", test_corrupt_slot },
	{ "different slots with one sequence number are rewritten", test_equal_sequences },
	{ "files that version 1 wrote are decoded completely", test_version_1 },
	{ "files that version 2 wrote are decoded completely", test_version_2 },
	{ "a torn migration loses nothing", test_interrupted_migration },
	{ "either slot makes an older module refuse the file", test_older_modules },
	{ "a corrupt slot of version 1 revokes the writers", test_corrupt_version_1 },
	{ "the list of revoked hosts drops no entry", test_revoked_host_limit },
	{ "a foreign, corrupt or newer file is rejected", test_unusable_files },
	{}
};

REGISTER_SUITE("metadata", tests, generate_sample, check_input);

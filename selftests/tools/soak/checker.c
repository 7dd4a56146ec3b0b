// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * trs-soak DISK SEED: random direct I/O on /dev/DISK that tracks, for each
 * sector, the versions of the newest acknowledged and the newest flushed write.
 *
 * Every read must return the acknowledged version. An error is allowed only
 * between SIGUSR1 and SIGUSR2, which bracket a server crash or a revoke. After an
 * error all I/O must fail, and the checker closes the disk and waits for a remap.
 * Then no sector may be older than its flushed version after a crash, or than its
 * acknowledged version after a revoke.
 *
 * On SIGTERM it verifies the whole disk and prints its counters.
 *
 * trs-soak DISK SEED CHECKPOINT: for a host that crashes. The file CHECKPOINT, which
 * must survive that, records the flushed versions. The next process continues from it,
 * and accepts any version from the flushed one onward until it has written the sector.
 * It uses the first 3 MiB of the disk, instead of 8.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

constexpr unsigned int SECTOR_SIZE = 512;
constexpr unsigned int SECTOR_WORDS = SECTOR_SIZE / sizeof(uint64_t);
constexpr int MAX_WORKERS = 8;
constexpr unsigned int REGION_SECTORS = 2048; /* per worker */
constexpr unsigned int MAX_SECTORS = MAX_WORKERS * REGION_SECTORS;
constexpr unsigned int MAX_IO_SECTORS = 512;
constexpr long SLOW_WRITE_MS = 100;
constexpr unsigned int MAX_PAUSE_US = 100000; /* leaves CPU time for the fault injection */
constexpr unsigned int VERSIONS_PER_PROCESS = 1 << 22;

struct worker {
	pthread_t thread;
	unsigned int base, cursor, random_state;
	uint64_t *buffer;
};

/* Versions increase over the whole run. A failed write may have reached the disk. */
static atomic_uint attempted[MAX_SECTORS], acknowledged[MAX_SECTORS];
static unsigned int flushed[MAX_SECTORS];
static pthread_mutex_t flushed_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint last_version;
/* Versions up to this one were written by earlier processes. */
static unsigned int base_version;
/* The checkpoint contains flushed[], and then the base_version of the next process. */
static int checkpoint_fd = -1;

static atomic_bool is_stopping, is_error_allowed, has_io_failed;
static atomic_ulong nr_writes, nr_reads, nr_flushes;
static unsigned long nr_remaps, nr_rolled_back;
static struct worker workers[MAX_WORKERS];
static int worker_count = MAX_WORKERS;
static unsigned int sector_count = MAX_SECTORS;
static unsigned int ranges_per_flush = 64;
static const char *disk_name;
static int disk_fd;

static long get_time_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void fill_sector(uint64_t *words, unsigned int sector, unsigned int version)
{
	uint64_t seed = (uint64_t)sector << 32 | version;

	for (size_t i = 0; i < SECTOR_WORDS; i++)
		words[i] = seed * (2 * i + 1);
}

static unsigned int get_version(const uint64_t *words, unsigned int sector)
{
	uint64_t expected[SECTOR_WORDS];

	fill_sector(expected, sector, words[0]);
	if (memcmp(words, expected, SECTOR_SIZE))
		errx(1, "wrong data: sector %u matches no write to it", sector);
	return words[0];
}

static bool check_io_result(bool ok, const char *operation)
{
	if (!ok && !is_error_allowed)
		err(1, "a %s failed with no crash or revoke announced", operation);
	if (!ok)
		has_io_failed = true;
	return ok;
}

static void write_checkpoint(unsigned int index, const unsigned int *values, unsigned int count)
{
	ssize_t len = count * sizeof(*values);

	if (pwrite(checkpoint_fd, values, len, index * sizeof(*values)) != len)
		err(1, "cannot write the checkpoint");
}

static void load_checkpoint(const char *path)
{
	checkpoint_fd = open(path, O_RDWR | O_CREAT, 0644);
	if (checkpoint_fd < 0 || read(checkpoint_fd, flushed, sizeof(flushed)) < 0 ||
	    read(checkpoint_fd, &base_version, sizeof(base_version)) < 0)
		err(1, "%s", path);
	if (base_version > UINT_MAX - VERSIONS_PER_PROCESS)
		errx(1, "%s has no versions left after %u", path, base_version);
	write_checkpoint(MAX_SECTORS, &(unsigned int){ base_version + VERSIONS_PER_PROCESS }, 1);
	last_version = base_version;
	for (unsigned int sector = 0; sector < sector_count; sector++)
		acknowledged[sector] = flushed[sector];
}

static void mark_flushed(unsigned int first, unsigned int count, const unsigned int *versions)
{
	pthread_mutex_lock(&flushed_lock);
	for (unsigned int i = 0; i < count; i++) {
		if (flushed[first + i] < versions[i])
			flushed[first + i] = versions[i];
	}
	if (checkpoint_fd >= 0)
		write_checkpoint(first, flushed + first, count);
	pthread_mutex_unlock(&flushed_lock);
}

/* A flush covers what any worker had acknowledged when it began. */
static bool flush_disk(void)
{
	unsigned int covered[MAX_SECTORS];

	for (unsigned int sector = 0; sector < sector_count; sector++)
		covered[sector] = acknowledged[sector];
	if (!check_io_result(!fdatasync(disk_fd), "flush"))
		return false;
	mark_flushed(0, sector_count, covered);
	nr_flushes++;
	return true;
}

static bool write_range(uint64_t *buffer, unsigned int first, unsigned int count, bool fua)
{
	struct iovec data = { buffer, count * SECTOR_SIZE };
	unsigned int version = ++last_version, versions[MAX_IO_SECTORS];
	ssize_t len;

	for (unsigned int i = 0; i < count; i++) {
		fill_sector(buffer + i * SECTOR_WORDS, first + i, version);
		attempted[first + i] = version;
		versions[i] = version;
	}
	len = pwritev2(disk_fd, &data, 1, first * SECTOR_SIZE, fua ? RWF_DSYNC : 0);
	if (!check_io_result(len == count * SECTOR_SIZE, "write"))
		return false;
	for (unsigned int i = 0; i < count; i++)
		acknowledged[first + i] = version;
	if (fua)
		mark_flushed(first, count, versions);
	nr_writes++;
	return true;
}

static bool read_range(uint64_t *buffer, unsigned int first, unsigned int count)
{
	ssize_t len = count * SECTOR_SIZE;

	memset(buffer, 0xee, len);
	return check_io_result(pread(disk_fd, buffer, len, first * SECTOR_SIZE) == len, "read");
}

static bool check_range(uint64_t *buffer, unsigned int first, unsigned int count)
{
	if (!read_range(buffer, first, count))
		return false;
	for (unsigned int sector = first; sector < first + count;
	     sector++, buffer += SECTOR_WORDS) {
		unsigned int version = get_version(buffer, sector);

		if (version < acknowledged[sector] ||
		    (version > acknowledged[sector] && version > base_version))
			errx(1, "wrong data: sector %u has version %u, but %u was acknowledged",
			     sector, version, acknowledged[sector]);
	}
	nr_reads++;
	return true;
}

static unsigned int random_below(struct worker *worker, unsigned int limit)
{
	return rand_r(&worker->random_state) % limit;
}

/*
 * A slow write may have been sent twice, so it is overwritten at once. The range
 * is then left alone for one pass over the region, and is verified before its next
 * write: a late duplicate has time to arrive, and no newer write can mask it.
 */
static void test_next_range(struct worker *worker)
{
	unsigned int first = worker->base + worker->cursor;
	unsigned int count =
		1 + random_below(worker, random_below(worker, 32) ? 32 : MAX_IO_SECTORS);
	long start;

	if (count > REGION_SECTORS - worker->cursor)
		count = REGION_SECTORS - worker->cursor;
	worker->cursor = (worker->cursor + count) % REGION_SECTORS;
	if (!check_range(worker->buffer, first, count))
		return;
	start = get_time_ms();
	if (!write_range(worker->buffer, first, count, !random_below(worker, 128)))
		return;
	if (get_time_ms() - start > SLOW_WRITE_MS || random_below(worker, 2))
		write_range(worker->buffer, first, count, false);
	if (!random_below(worker, ranges_per_flush))
		flush_disk();
}

static void *run_worker(void *worker)
{
	while (!is_stopping && !has_io_failed) {
		test_next_range(worker);
		usleep(random_below(worker, MAX_PAUSE_US));
	}
	return nullptr;
}

static void run_workers(void)
{
	for (int i = 0; i < worker_count; i++) {
		if (pthread_create(&workers[i].thread, nullptr, run_worker, &workers[i]))
			errx(1, "cannot start a thread");
	}
	for (int i = 0; i < worker_count; i++)
		pthread_join(workers[i].thread, nullptr);
}

static bool has_error_code(const char *expected)
{
	char path[128], error_code[64];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/block/%s/trs/error_code", disk_name);
	file = fopen(path, "r");
	if (!file)
		err(1, "%s", path);
	if (fscanf(file, "%63s", error_code) != 1)
		error_code[0] = '\0';
	fclose(file);
	return !strcmp(error_code, expected);
}

static void open_disk(void)
{
	char path[128];

	snprintf(path, sizeof(path), "/dev/%s", disk_name);
	disk_fd = open(path, O_RDWR | O_DIRECT);
	if (disk_fd < 0)
		err(1, "%s", path);
}

static void assert_disk_failed(uint64_t *buffer)
{
	if (has_error_code("writer_revoked")) {
		for (unsigned int sector = 0; sector < sector_count; sector++)
			flushed[sector] = acknowledged[sector];
	} else if (!has_error_code("cache_lost")) {
		errx(1, "I/O failed, but error_code is neither cache_lost nor writer_revoked");
	}
	if (read_range(buffer, 0, 1) || write_range(buffer, 0, 1, false) || flush_disk())
		errx(1, "I/O succeeded on a failed disk");
}

static void resync_range(uint64_t *buffer, unsigned int first)
{
	read_range(buffer, first, MAX_IO_SECTORS);
	for (unsigned int sector = first; sector < first + MAX_IO_SECTORS;
	     sector++, buffer += SECTOR_WORDS) {
		unsigned int version = get_version(buffer, sector);

		if (version < flushed[sector] || version > attempted[sector])
			errx(1, "wrong data: sector %u has version %u, but %u was flushed", sector,
			     version, flushed[sector]);
		nr_rolled_back += version < acknowledged[sector];
		acknowledged[sector] = version;
	}
}

static void recover_after_failure(uint64_t *buffer)
{
	assert_disk_failed(buffer);
	close(disk_fd);
	while (!has_error_code(""))
		usleep(MAX_PAUSE_US);
	open_disk();
	is_error_allowed = false;
	has_io_failed = false;
	for (unsigned int first = 0; first < sector_count; first += MAX_IO_SECTORS)
		resync_range(buffer, first);
	nr_remaps++;
}

static void handle_signal(int number)
{
	if (number == SIGTERM)
		is_stopping = true;
	else
		is_error_allowed = number == SIGUSR1;
}

static void set_up(unsigned int seed)
{
	open_disk();
	for (int i = 0; i < worker_count; i++) {
		workers[i].base = i * REGION_SECTORS;
		workers[i].random_state = seed * MAX_WORKERS + i;
		workers[i].buffer = aligned_alloc(4096, MAX_IO_SECTORS * SECTOR_SIZE);
		if (!workers[i].buffer)
			errx(1, "out of memory");
	}
	signal(SIGTERM, handle_signal);
	signal(SIGUSR1, handle_signal);
	signal(SIGUSR2, handle_signal);
}

int main(int argc, char **argv)
{
	uint64_t *buffer;

	if (argc != 3 && argc != 4)
		errx(2, "usage: trs-soak DISK SEED [CHECKPOINT]");
	if (argc == 4) {
		/* Less data shortens each recovery, and more flushes tighten the checkpoint. */
		worker_count = 3;
		sector_count = worker_count * REGION_SECTORS;
		ranges_per_flush = 8;
		load_checkpoint(argv[3]);
	}
	disk_name = argv[1];
	set_up(atoi(argv[2]));
	buffer = workers[0].buffer;
	for (unsigned int first = 0; !base_version && first < sector_count; first += MAX_IO_SECTORS)
		write_range(buffer, first, MAX_IO_SECTORS, false);
	flush_disk();
	do {
		run_workers();
		if (has_io_failed)
			recover_after_failure(buffer);
	} while (!is_stopping);
	is_error_allowed = false;
	for (unsigned int first = 0; first < sector_count; first += MAX_IO_SECTORS)
		check_range(buffer, first, MAX_IO_SECTORS);
	printf("%lu writes, %lu flushes and %lu checked reads; ", nr_writes, nr_flushes, nr_reads);
	printf("%lu remaps found %lu unflushed sectors rolled back\n", nr_remaps, nr_rolled_back);
	return 0;
}

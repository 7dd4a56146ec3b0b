// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Checked direct I/O for the selftests. It starts in milliseconds under
 * emulation, where fio takes seconds.
 *
 * trs-io DEVICE COMMAND... runs these in order, and stops at the first error.
 * Sizes may end in K or M. A pattern is a letter, or 0 for zeroes; its bytes
 * depend on their offset on the disk.
 *
 *   write|fua|check OFFSET LENGTH PATTERN
 *   discard|erase|zero|punch OFFSET LENGTH
 *   flush
 *   sum OFFSET LENGTH      prints a checksum
 *   step SIZE              bytes per later system call (default and maximum 4M)
 *   shift BYTES            offset of later buffers within a page
 *   scatter                later buffers are separate sectors, up to 512K per call
 *   buffered               later I/O goes through the page cache
 *   modify                 a thread keeps changing the buffer during later I/O
 *   priority CLASS LEVEL
 *   pause                  stops until SIGCONT
 *   load THREADS MIN MAX   random checked I/O of MIN to MAX bytes until SIGTERM; prints
 *                          the number of I/Os, the longest in ms, and the bytes covered
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/ioprio.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

constexpr size_t SECTOR_SIZE = 512;
constexpr size_t SECTOR_WORDS = SECTOR_SIZE / sizeof(__u64);
constexpr size_t MAX_STEP = 4 << 20;
constexpr size_t MIN_REGION = 16 << 10;
constexpr int MAX_THREADS = 64;

enum { EXIT_IO_ERROR = 1, EXIT_WRONG_DATA, EXIT_USAGE };

struct worker {
	pthread_t thread;
	__u64 base, size, min, max;
	unsigned int random_state;
	unsigned int *sector_patterns; /* each sector's pattern, or 0 if not known */
	char *buffer;
	long count, longest_ms;
};

static char **args;
static int disk_fd;
static size_t step_size = MAX_STEP, buffer_offset, sector_stride = SECTOR_SIZE;
static atomic_bool is_stopping;

static const char *get_next_arg(void)
{
	if (!*args)
		errx(EXIT_USAGE, "an argument is missing after \"%s\"", args[-1]);
	return *args++;
}

static __u64 parse_next_size(void)
{
	char *unit;
	__u64 size = strtoull(get_next_arg(), &unit, 0);

	if (*unit && strcmp(unit, "K") && strcmp(unit, "M"))
		errx(EXIT_USAGE, "\"%s\" is not a size: expected a number with an optional K or M",
		     args[-1]);
	return size << (*unit == 'M' ? 20 : *unit == 'K' ? 10 : 0);
}

static char *allocate_buffer(void)
{
	char *buffer = mmap(nullptr, 2 * MAX_STEP, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (buffer == MAP_FAILED)
		err(EXIT_USAGE, "mmap");
	return buffer;
}

static __u64 *get_sector(char *buffer, size_t offset)
{
	return (__u64 *)(buffer + buffer_offset + offset / SECTOR_SIZE * sector_stride);
}

static __u64 compute_word(__u64 pos, unsigned int pattern)
{
	return (pos + 1) * 0x9e3779b97f4a7c15ULL * pattern;
}

static void fill_sector(__u64 *sector, __u64 pos, unsigned int pattern)
{
	for (size_t i = 0; i < SECTOR_WORDS; i++)
		sector[i] = compute_word(pos + i, pattern);
}

static void verify_sector(const __u64 *sector, __u64 pos, unsigned int pattern)
{
	for (size_t i = 0; i < SECTOR_WORDS; i++) {
		if (sector[i] == compute_word(pos + i, pattern))
			continue;
		for (int other = 'A'; other <= 'Z'; other++)
			if (sector[i] == compute_word(pos + i, other))
				errx(EXIT_WRONG_DATA, "wrong data at offset %llu: pattern %c", pos,
				     other);
		errx(EXIT_WRONG_DATA, "wrong data at offset %llu: %#llx, expected %#llx",
		     pos + i * 8, sector[i], compute_word(pos + i, pattern));
	}
}

static void transfer_data(bool is_write, char *buffer, __u64 pos, size_t len, int flags)
{
	struct iovec segments[IOV_MAX];
	size_t count = sector_stride == SECTOR_SIZE ? 1 : len / SECTOR_SIZE;
	ssize_t transferred;

	if (count > IOV_MAX)
		errx(EXIT_USAGE, "scatter needs %zu segments (maximum %d)", count, IOV_MAX);
	for (size_t i = 0; i < count; i++)
		segments[i] = (struct iovec){ get_sector(buffer, i * SECTOR_SIZE), len / count };
	transferred = (is_write ? pwritev2 : preadv2)(disk_fd, segments, count, pos, flags);
	if (transferred < 0)
		err(EXIT_IO_ERROR, "%s of %zu bytes at offset %llu", is_write ? "write" : "read",
		    len, pos);
	if ((size_t)transferred != len)
		errx(EXIT_IO_ERROR, "transferred %zd of %zu bytes at offset %llu", transferred, len,
		     pos);
}

static void fill_buffer(char *buffer, __u64 pos, size_t len, unsigned int pattern)
{
	for (size_t offset = 0; offset < len; offset += SECTOR_SIZE)
		fill_sector(get_sector(buffer, offset), pos + offset, pattern);
}

static void read_buffer(char *buffer, __u64 pos, size_t len)
{
	/* Poison the buffer, so that a read that transfers nothing is detected. */
	for (size_t offset = 0; offset < len; offset += SECTOR_SIZE)
		*get_sector(buffer, offset) = -1;
	transfer_data(false, buffer, pos, len, 0);
}

static size_t get_step_len(__u64 pos, __u64 end)
{
	return end - pos < step_size ? end - pos : step_size;
}

static unsigned int parse_next_pattern(void)
{
	char letter = *get_next_arg();

	return letter == '0' ? 0 : letter;
}

static void run_write(char *buffer, int flags)
{
	__u64 pos = parse_next_size(), end = pos + parse_next_size();
	unsigned int pattern = parse_next_pattern();

	for (size_t len; (len = get_step_len(pos, end)); pos += len) {
		fill_buffer(buffer, pos, len, pattern);
		transfer_data(true, buffer, pos, len, flags);
	}
}

static void run_check(char *buffer)
{
	__u64 pos = parse_next_size(), end = pos + parse_next_size();
	unsigned int pattern = parse_next_pattern();

	for (size_t len; (len = get_step_len(pos, end)); pos += len) {
		read_buffer(buffer, pos, len);
		for (size_t offset = 0; offset < len; offset += SECTOR_SIZE)
			verify_sector(get_sector(buffer, offset), pos + offset, pattern);
	}
}

static void run_checksum(char *buffer)
{
	__u64 pos = parse_next_size(), end = pos + parse_next_size(), checksum = 0;

	for (size_t len; (len = get_step_len(pos, end)); pos += len) {
		read_buffer(buffer, pos, len);
		for (size_t offset = 0; offset < len; offset += sizeof(__u64))
			checksum = checksum * 1000003 +
				   get_sector(buffer, offset)[offset % SECTOR_SIZE / sizeof(__u64)];
	}
	printf("%016llx\n", checksum);
}

/* @request is an ioctl, or 0 to punch a hole: a write of zeroes that may unmap. */
static void run_range_command(const char *command, unsigned long request)
{
	__u64 range[2];

	range[0] = parse_next_size();
	range[1] = parse_next_size();
	if (request ? ioctl(disk_fd, request, range) :
		      fallocate(disk_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, range[0],
				range[1]))
		err(EXIT_IO_ERROR, "%s", command);
}

static long get_time_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Writes @pattern, or with 0 reads and verifies. */
static void run_load_io(struct worker *worker, __u64 offset, size_t len, unsigned int pattern)
{
	unsigned int *sector_patterns = worker->sector_patterns + offset / SECTOR_SIZE;
	__u64 pos = worker->base + offset;
	long duration_ms;

	for (size_t byte_index = 0; pattern && byte_index < len; byte_index += SECTOR_SIZE) {
		fill_sector(get_sector(worker->buffer, byte_index), pos + byte_index, pattern);
		sector_patterns[byte_index / SECTOR_SIZE] = pattern;
	}
	duration_ms = -get_time_ms();
	transfer_data(pattern, worker->buffer, pos, len, 0);
	duration_ms += get_time_ms();
	for (size_t byte_index = 0; !pattern && byte_index < len; byte_index += SECTOR_SIZE)
		if (sector_patterns[byte_index / SECTOR_SIZE])
			verify_sector(get_sector(worker->buffer, byte_index), pos + byte_index,
				      sector_patterns[byte_index / SECTOR_SIZE]);
	if (duration_ms > worker->longest_ms)
		worker->longest_ms = duration_ms;
	worker->count++;
}

static void *run_worker(void *arg)
{
	struct worker *worker = arg;

	do {
		unsigned int *state = &worker->random_state;
		__u64 unit = worker->min;
		/* Small sizes are as likely as large ones. */
		int shift = rand_r(state) % (__builtin_ctzll(worker->max / unit) + 1);
		size_t len = (rand_r(state) % ((worker->max >> shift) / unit) + 1) * unit;
		__u64 offset = rand_r(state) % ((worker->size - len) / unit + 1) * unit;

		run_load_io(worker, offset, len, worker->count % 2 ? 0 : rand_r(state) | 1);
	} while (!is_stopping);
	run_load_io(worker, 0, worker->size, 0);
	return nullptr;
}

static void run_load(void)
{
	static struct worker workers[MAX_THREADS];
	__u64 thread_count = parse_next_size(), min = parse_next_size(), max = parse_next_size();
	__u64 size = max > MIN_REGION ? max : MIN_REGION;
	long count = 0, longest_ms = 0;
	sigset_t signals;
	int signal;

	if (thread_count > MAX_THREADS || !min || min > max || max > MAX_STEP)
		errx(EXIT_USAGE, "load needs THREADS <= %d and 0 < MIN <= MAX <= %zu", MAX_THREADS,
		     MAX_STEP);
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, nullptr);
	for (struct worker *worker = workers; worker < workers + thread_count; worker++) {
		*worker = (struct worker){
			.base = (worker - workers) * size,
			.size = size,
			.min = min,
			.max = max,
			.random_state = worker - workers + 1,
			.buffer = allocate_buffer(),
			.sector_patterns =
				calloc(size / SECTOR_SIZE, sizeof(*worker->sector_patterns)),
		};
		if (!worker->sector_patterns ||
		    pthread_create(&worker->thread, nullptr, run_worker, worker))
			errx(EXIT_USAGE, "cannot start a thread");
	}
	sigwait(&signals, &signal);
	is_stopping = true;
	for (struct worker *worker = workers; worker < workers + thread_count; worker++) {
		pthread_join(worker->thread, nullptr);
		count += worker->count;
		if (worker->longest_ms > longest_ms)
			longest_ms = worker->longest_ms;
	}
	printf("%ld %ld %llu\n", count, longest_ms, thread_count * size);
}

static void *modify_buffer(void *buffer)
{
	for (;;) {
		for (size_t offset = 0; offset < step_size; offset += 8 * SECTOR_SIZE)
			++*(volatile __u64 *)get_sector(buffer, offset);
		usleep(100);
	}
	return nullptr;
}

static void start_modifier(char *buffer)
{
	if (pthread_create(&(pthread_t){}, nullptr, modify_buffer, buffer))
		errx(EXIT_USAGE, "cannot start a thread");
}

static void set_priority(void)
{
	int class = parse_next_size(), level = parse_next_size();

	if (syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_PRIO_VALUE(class, level)))
		err(EXIT_USAGE, "priority");
}

static void run_command(const char *command, char *buffer)
{
	if (!strcmp(command, "write"))
		run_write(buffer, 0);
	else if (!strcmp(command, "fua"))
		run_write(buffer, RWF_DSYNC);
	else if (!strcmp(command, "check"))
		run_check(buffer);
	else if (!strcmp(command, "sum"))
		run_checksum(buffer);
	else if (!strcmp(command, "discard"))
		run_range_command(command, BLKDISCARD);
	else if (!strcmp(command, "erase"))
		run_range_command(command, BLKSECDISCARD);
	else if (!strcmp(command, "zero"))
		run_range_command(command, BLKZEROOUT);
	else if (!strcmp(command, "punch"))
		run_range_command(command, 0);
	else if (!strcmp(command, "flush"))
		fsync(disk_fd) ? err(EXIT_IO_ERROR, "flush") : (void)0;
	else if (!strcmp(command, "step"))
		step_size = parse_next_size();
	else if (!strcmp(command, "shift"))
		buffer_offset = parse_next_size();
	else if (!strcmp(command, "scatter"))
		sector_stride = 3 * SECTOR_SIZE;
	else if (!strcmp(command, "buffered"))
		fcntl(disk_fd, F_SETFL, 0);
	else if (!strcmp(command, "modify"))
		start_modifier(buffer);
	else if (!strcmp(command, "priority"))
		set_priority();
	else if (!strcmp(command, "pause"))
		raise(SIGSTOP);
	else if (!strcmp(command, "load"))
		run_load();
	else
		errx(EXIT_USAGE, "unknown command \"%s\"", command);
}

int main(int argc, char **argv)
{
	char *buffer = allocate_buffer();

	if (argc < 3)
		errx(EXIT_USAGE, "usage: trs-io DEVICE COMMAND...");
	disk_fd = open(argv[1], O_RDWR | O_DIRECT);
	if (disk_fd < 0)
		err(EXIT_IO_ERROR, "%s", argv[1]);
	for (args = argv + 2; *args;)
		run_command(get_next_arg(), buffer);
	return 0;
}

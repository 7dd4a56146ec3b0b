// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The persistent reservation ioctls, for the selftests.
 *
 * trs-pr DEVICE COMMAND... runs these in order, and stops at the first error. A conflict is
 * reported as EBADE, and the other positive results as ENOLINK (a path failure) and EIO.
 *
 *   register|replace OLD-KEY NEW-KEY       replace ignores OLD-KEY
 *   reserve|release KEY TYPE
 *   preempt|abort KEY VICTIM-KEY TYPE
 *   clear KEY
 *   keys CAPACITY          prints the generation, the number of keys, and CAPACITY keys at most
 *   reservation            prints the generation, the key and the type
 *   pause                  stops until SIGCONT
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/pr.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

/* Debian 12's linux/pr.h has neither the results nor the ioctls that read. */
constexpr int STATUS_CONFLICT = 0x18;
constexpr int STATUS_PATH_FAILED = 0x10000;
constexpr size_t MAX_KEYS = 256;

struct keys_argument {
	uint32_t generation, key_count;
	uint64_t keys_address;
};

struct reservation_argument {
	uint64_t key;
	uint32_t generation, type;
};

#define READ_KEYS		_IOWR('p', 206, struct keys_argument)
#define READ_RESERVATION	_IOR('p', 207, struct reservation_argument)

enum { EXIT_IOCTL_ERROR = 1, EXIT_USAGE = 3 };

static char **arguments;
static const char *command;
static int device_fd;

static uint64_t parse_number(void)
{
	const char *text = *arguments++;
	uint64_t number;
	char *end;

	if (!text)
		errx(EXIT_USAGE, "%s lacks an argument", command);
	number = strtoull(text, &end, 0);
	if (*end || end == text)
		errx(EXIT_USAGE, "argument \"%s\" of %s is not a number", text, command);
	return number;
}

static void call_ioctl(unsigned long request, void *argument)
{
	int result = ioctl(device_fd, request, argument);

	if (result > 0)
		errno = result == STATUS_CONFLICT ? EBADE :
			result == STATUS_PATH_FAILED ? ENOLINK : EIO;
	if (result)
		err(EXIT_IOCTL_ERROR, "%s returned %d", command, result);
}

static void register_key(uint32_t flags)
{
	struct pr_registration argument = { .old_key = parse_number(), .flags = flags };

	argument.new_key = parse_number();
	call_ioctl(IOC_PR_REGISTER, &argument);
}

static void change_reservation(unsigned long request)
{
	struct pr_reservation argument = { .key = parse_number() };

	argument.type = parse_number();
	call_ioctl(request, &argument);
}

static void preempt_key(unsigned long request)
{
	struct pr_preempt argument = { .old_key = parse_number() };

	argument.new_key = parse_number();
	argument.type = parse_number();
	call_ioctl(request, &argument);
}

static void print_keys(void)
{
	uint64_t keys[MAX_KEYS], capacity = parse_number();
	struct keys_argument argument = { .key_count = capacity, .keys_address = (uintptr_t)keys };

	if (capacity > MAX_KEYS)
		errx(EXIT_USAGE, "capacity %lu exceeds %zu", capacity, MAX_KEYS);
	call_ioctl(READ_KEYS, &argument);
	printf("%u %u", argument.generation, argument.key_count);
	for (size_t i = 0; i < capacity && i < argument.key_count; i++)
		printf(" %#lx", keys[i]);
	putchar('\n');
}

static void print_reservation(void)
{
	struct reservation_argument argument = {};

	call_ioctl(READ_RESERVATION, &argument);
	printf("%u %#lx %u\n", argument.generation, argument.key, argument.type);
}

static bool is_command(const char *name)
{
	return !strcmp(command, name);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(EXIT_USAGE, "usage: trs-pr DEVICE COMMAND...");
	device_fd = open(argv[1], O_RDONLY);
	if (device_fd < 0)
		err(EXIT_IOCTL_ERROR, "cannot open %s", argv[1]);
	for (arguments = argv + 2; (command = *arguments++);) {
		if (is_command("register") || is_command("replace"))
			register_key(is_command("replace") ? PR_FL_IGNORE_KEY : 0);
		else if (is_command("reserve") || is_command("release"))
			change_reservation(is_command("reserve") ? IOC_PR_RESERVE : IOC_PR_RELEASE);
		else if (is_command("preempt") || is_command("abort"))
			preempt_key(is_command("abort") ? IOC_PR_PREEMPT_ABORT : IOC_PR_PREEMPT);
		else if (is_command("clear"))
			call_ioctl(IOC_PR_CLEAR, &(struct pr_clear){ .key = parse_number() });
		else if (is_command("keys"))
			print_keys();
		else if (is_command("reservation"))
			print_reservation();
		else if (is_command("pause"))
			raise(SIGSTOP);
		else
			errx(EXIT_USAGE, "unknown command %s", command);
	}
	return 0;
}

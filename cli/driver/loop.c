// SPDX-License-Identifier: GPL-2.0-or-later
/* Describes a loop device, and finds or attaches it again from that description. */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/loop.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "config/value.h"
#include "driver/backing.h"
#include "driver/loop.h"
#include "driver/module.h"
#include "driver/sysfs.h"
#include "util/file.h"
#include "util/log.h"

#define LOOP_CONTROL "/dev/loop-control"
#define DISK_REGEX "^(loop:(/.*)\\+([0-9]+))"

enum { DISK_GROUP = 1, FILE_GROUP, OFFSET_GROUP, PARTITION_GROUP, NR_GROUPS };

static bool match_regex(const char *pattern, const char *text, regmatch_t groups[NR_GROUPS])
{
	regex_t regex;
	bool matches;

	if (regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE))
		return false;
	matches = !regexec(&regex, text, NR_GROUPS, groups, 0);
	regfree(&regex);
	return matches;
}

static const char *get_group(const char *text, regmatch_t group)
{
	return group.rm_so < 0 ? "" :
	       format_string("%.*s", group.rm_eo - group.rm_so, text + group.rm_so);
}

/* Returns false if @identity is not that of a loop device, or of a partition of one. */
bool loop_parse_identity(const char *identity, struct loop *loop)
{
	regmatch_t groups[NR_GROUPS];

	if (!identity || (!match_regex(DISK_REGEX ":part([0-9]+)\\+[0-9]+$", identity, groups) &&
			  !match_regex(DISK_REGEX "$", identity, groups)))
		return false;
	*loop = (struct loop){
		.disk_identity = get_group(identity, groups[DISK_GROUP]),
		.file = get_group(identity, groups[FILE_GROUP]),
		.offset = strtoull(get_group(identity, groups[OFFSET_GROUP]), nullptr, 10),
		.partition = atoi(get_group(identity, groups[PARTITION_GROUP])),
		.file_identity = "none",
	};
	return true;
}

bool loop_parse_option(const char *text, struct loop *loop)
{
	int length = 0;

	if (sscanf(text, "size-limit = %llu , block-size = %u , direct-io = %u , file-id = %n",
		   &loop->size_limit, &loop->block_size, &loop->direct_io, &length) != 3 || !length)
		return false;
	loop->file_identity = validate_word(text + length);
	return loop->file_identity && loop->size_limit <= LLONG_MAX && loop->direct_io <= 1 &&
	       loop->block_size >= 512 && !(loop->block_size & (loop->block_size - 1));
}

const char *validate_loop_option(const char *text)
{
	return loop_parse_option(text, &(struct loop){}) ? text : nullptr;
}

/* @number is a loop device or one of its partitions. */
const char *loop_format_option(dev_t number)
{
	const char *dir = get_device_syspath(number), *path;
	struct backing file = {};

	if (file_exists(format_string("%s/partition", dir)))
		dir = format_string("%s/..", dir);
	path = read_attribute(dir, "loop/backing_file");
	if (!file_exists(path) || backing_inspect(path, &file))
		file.identity = nullptr;
	return format_string("size-limit=%s,block-size=%s,direct-io=%s,file-id=%s",
			     read_attribute(dir, "loop/sizelimit"),
			     read_attribute(dir, "queue/logical_block_size"),
			     read_attribute(dir, "loop/dio"), file.identity ?: "none");
}

/* Returns the node of an attached device with @loop's identity, or NULL. */
const char *loop_find_device(const struct loop *loop)
{
	const char *suffix = loop->partition ? format_string("p%u", loop->partition) : "";
	struct list names = list_directory("/sys/block");

	for (size_t i = 0; i < names.count; i++) {
		const char *dir = format_string("/sys/block/%s", names.item[i]);

		if (skip_prefix(names.item[i], "loop") &&
		    strings_equal(get_loop_identity(dir), loop->disk_identity))
			return format_string("/dev/%s%s", names.item[i], suffix);
	}
	return nullptr;
}

/* An identity does not distinguish "_" from a space, and "?" is a wildcard already. */
static const char *make_file_pattern(const char *file)
{
	struct list parts = {};

	for (; *file; file++)
		list_add(&parts, *file == '_' ? "[_ ]" :
				 format_string(strchr("*[\\", *file) ? "\\%c" : "%c", *file));
	return join_strings(parts, "");
}

static bool has_file_identity(const struct loop *loop, const char *path)
{
	struct backing file;

	return !strcasecmp(loop->file_identity, "none") ||
	       (!backing_inspect(path, &file) &&
		!strcasecmp(loop->file_identity, file.identity ?: ""));
}

int loop_find_file(const struct loop *loop, const char **path)
{
	struct list paths = {};
	glob_t matches;

	if (glob(make_file_pattern(loop->file), GLOB_PERIOD, nullptr, &matches))
		return log_error(ENOENT, "the loop device's file %s does not exist", loop->file);
	for (size_t i = 0; i < matches.gl_pathc; i++)
		if (has_file_identity(loop, matches.gl_pathv[i]))
			list_add(&paths, format_string("%s", matches.gl_pathv[i]));
	globfree(&matches);
	if (!paths.count)
		return log_error(EMEDIUMTYPE, "the loop device's file %s does not have file-id %s",
				 loop->file, loop->file_identity);
	if (paths.count > 1)
		return log_error(ENOTUNIQ, "%zu files match %s; %s", paths.count, loop->file,
				 "attach the loop device, and repeat trsctl export --save");
	*path = paths.item[0];
	return 0;
}

static int get_free_number(void)
{
	int result = file_exists(LOOP_CONTROL) ? 0 : module_load("loop"), control_fd;

	if (result)
		return result;
	control_fd = open(LOOP_CONTROL, O_RDWR | O_CLOEXEC);
	if (control_fd < 0)
		return log_error(errno, "cannot open " LOOP_CONTROL ": %m");
	result = ioctl(control_fd, LOOP_CTL_GET_FREE);
	if (result < 0)
		result = log_error(errno, "cannot allocate a loop device: %m");
	close(control_fd);
	return result;
}

/* Returns the open device, or -EAGAIN without logging if another program attached it first. */
static int configure_free_device(const struct loop *loop, const struct loop_config *config)
{
	int number = get_free_number(), device_fd, result;

	if (number < 0)
		return number;
	device_fd = open(format_string("/dev/loop%d", number), O_RDWR | O_CLOEXEC);
	if (device_fd < 0)
		return log_error(errno, "cannot open /dev/loop%d: %m", number);
	if (!ioctl(device_fd, LOOP_CONFIGURE, config))
		return device_fd;
	result = errno == EBUSY ? -EAGAIN :
		 log_error(errno, "cannot attach %s to /dev/loop%d: %m", loop->file, number);
	close(device_fd);
	return result;
}

/*
 * Returns a file descriptor or a negative errno. The device detaches itself when that and every
 * other user, such as an export, have closed it.
 */
int loop_attach(const struct loop *loop, const char *path, bool is_read_only)
{
	constexpr int MAX_ATTEMPTS = 16;
	int file_fd = open(path, (is_read_only ? O_RDONLY : O_RDWR) | O_CLOEXEC), result = -EAGAIN;
	struct loop_config config = {
		.fd = file_fd,
		.block_size = loop->block_size,
		.info.lo_offset = loop->offset,
		.info.lo_sizelimit = loop->size_limit,
		.info.lo_flags = LO_FLAGS_AUTOCLEAR | (loop->partition ? LO_FLAGS_PARTSCAN : 0) |
				 (loop->direct_io ? LO_FLAGS_DIRECT_IO : 0),
	};

	if (file_fd < 0)
		return log_error(errno, "cannot open %s: %m", loop->file);
	for (int attempt = 0; attempt < MAX_ATTEMPTS && result == -EAGAIN; attempt++)
		result = configure_free_device(loop, &config);
	close(file_fd);
	return result != -EAGAIN ? result :
	       log_error(EBUSY, "no loop device was free in %d attempts", MAX_ATTEMPTS);
}

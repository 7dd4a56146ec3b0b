// SPDX-License-Identifier: GPL-2.0-or-later
/* Paths of the driver's sysfs directories, and access to their attributes. */
#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "driver/sysfs.h"
#include "util/file.h"
#include "util/log.h"

constexpr size_t SYSFS_PAGE_SIZE = 4096;
constexpr int MAX_LISTING_READS = 10;

static const char *get_class_dir(enum role role)
{
	return prefix_root(role == CLIENT ? "/sys/class/trs-client" : "/sys/class/trs-server");
}

const char *get_session_dir(enum role role, const char *session)
{
	return format_string("%s/%s", get_class_dir(role), session);
}

const char *get_control_dir(enum role role)
{
	return get_session_dir(role, "ctl");
}

const char *get_path_dir(enum role role, const char *session, const char *path)
{
	return format_string("%s/paths/%s", get_session_dir(role, session), path);
}

const char *get_export_dir(const char *export)
{
	return format_string("%s/exports/%s", get_control_dir(SERVER), export);
}

const char *get_disk_dir(const char *disk)
{
	return prefix_root(format_string("/sys/block/%s/trs", disk));
}

struct list list_sessions(enum role role)
{
	struct list names = list_directory(get_class_dir(role)), sessions = {};

	for (size_t i = 0; i < names.count; i++)
		if (!strings_equal(names.item[i], "ctl"))
			list_add(&sessions, names.item[i]);
	return sessions;
}

struct list list_paths(enum role role, const char *session)
{
	return list_directory(get_path_dir(role, session, ""));
}

struct list list_exports(void)
{
	return list_directory(get_export_dir(""));
}

struct list list_disks(void)
{
	struct list names = list_directory(prefix_root("/sys/block")), disks = {};

	for (size_t i = 0; i < names.count; i++)
		if (!strncmp(names.item[i], "trs", 3) && isdigit((unsigned char)names.item[i][3]))
			list_add(&disks, names.item[i]);
	return disks;
}

bool has_attribute(const char *dir, const char *name)
{
	return file_exists(format_string("%s/%s", dir, name));
}

/* Tests the mode, since access() succeeds for root. */
bool is_attribute_writable(const char *dir, const char *name)
{
	struct stat status;

	return !stat(format_string("%s/%s", dir, name), &status) && (status.st_mode & 0200);
}

/* Returns "" if unreadable: the object may have been removed, or the module may be older. */
const char *read_attribute(const char *dir, const char *name)
{
	const char *path = format_string("%s/%s", dir, name), *previous = nullptr;
	char *text = read_file(path, nullptr);

	/* A longer listing takes several reads, and is torn if it changes between them. */
	for (int attempt = 0; attempt < MAX_LISTING_READS; attempt++) {
		if (!text || strlen(text) < SYSFS_PAGE_SIZE || strings_equal(text, previous))
			break;
		previous = text;
		text = read_file(path, nullptr);
	}
	return trim_whitespace(text ?: "");
}

bool is_attribute_set(const char *dir, const char *name)
{
	return strings_equal(read_attribute(dir, name), "1");
}

static const char *read_last_error(const char *dir, int error)
{
	enum role role = skip_prefix(dir, get_class_dir(SERVER)) ? SERVER : CLIENT;
	const char *message = read_attribute(get_control_dir(role), "last_error");

	return *message ? message : strerror(error);
}

/* Returns the open file, or a negative errno. */
static int open_and_write(const char *dir, const char *name, const char *value, int flags)
{
	const char *line = format_string("%s\n", value);
	int fd, error;

	/* sysfs would truncate a longer write, and the driver would act on the prefix. */
	if (strlen(value) > SYSFS_WRITE_MAX)
		return log_error(EINVAL, "the value for %s has %zu bytes (maximum %zu)", name,
				 strlen(value), SYSFS_WRITE_MAX);
	fd = open(format_string("%s/%s", dir, name), flags | O_CLOEXEC);
	if (fd < 0)
		return log_error(errno, "cannot open %s/%s: %m%s", dir, name,
				 errno == EACCES ? "; run trsctl as root" : "");
	if (write(fd, line, strlen(line)) >= 0)
		return fd;
	error = errno;
	close(fd);
	return log_error(error, "%s", read_last_error(dir, error));
}

int write_attribute(const char *dir, const char *name, const char *value)
{
	int fd = open_and_write(dir, name, value, O_WRONLY | O_APPEND);

	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}

/* Writes @request, and appends to @lines the reply that the same open file then reads. */
int query_attribute(const char *dir, const char *name, const char *request, struct list *lines)
{
	int fd = open_and_write(dir, name, request, O_RDWR), result = 0;
	char line[SYSFS_WRITE_MAX];
	FILE *file;

	if (fd < 0)
		return fd;
	file = fdopen(fd, "r");
	while (file && fgets(line, sizeof(line), file))
		list_add(lines, trim_whitespace(line));
	if (!file || ferror(file))
		result = log_error(errno, "cannot read %s/%s: %m", dir, name);
	if (file)
		fclose(file);
	else
		close(fd);
	return result;
}

/* Appends to @options as many of @paths as fit in one write, from *@next on. */
const char *append_path_options(const char *options, struct list paths, size_t *next)
{
	for (; *next < paths.count; ++*next) {
		const char *line = format_string("%s path=%s", options, paths.item[*next]);

		if (strlen(line) > SYSFS_WRITE_MAX)
			break;
		options = line;
	}
	return options;
}

/* As write_attribute(), but returns the error message in *@message instead of logging it. */
int try_write_attribute(const char *dir, const char *name, const char *value, const char **message)
{
	struct list messages = {}, *previous = log_redirect(&messages);
	int result = write_attribute(dir, name, value);

	log_redirect(previous);
	*message = join_strings(messages, "");
	return result;
}

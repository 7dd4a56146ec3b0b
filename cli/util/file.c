// SPDX-License-Identifier: GPL-2.0-or-later
/* File and directory helpers. Writes are atomic with respect to a crash. */
#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/deadline.h"
#include "util/file.h"
#include "util/log.h"

constexpr size_t MAX_FILE_SIZE = 1 << 20;
constexpr int LOCK_TIMEOUT_SECONDS = 30;
constexpr int LOCK_POLL_MS = 10;

static int lock_fd = -1;

const char *prefix_root(const char *path)
{
	const char *root = secure_getenv("TRSCTL_ROOT");

	return root ? format_string("%s%s", root, path) : path;
}

bool file_exists(const char *path)
{
	return !access(path, F_OK);
}

const char *get_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static const char *get_dirname(const char *path)
{
	return dirname(format_string("%s", path));
}

/* Returns the NUL-terminated contents, or NULL with errno set. @length may be NULL. */
char *read_file(const char *path, size_t *length)
{
	static char buffer[MAX_FILE_SIZE + 1];
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	size_t total_bytes = 0;
	ssize_t bytes_read;

	if (fd < 0)
		return nullptr;
	while ((bytes_read = read(fd, buffer + total_bytes, sizeof(buffer) - total_bytes)) > 0)
		total_bytes += bytes_read;
	close(fd);
	if (total_bytes > MAX_FILE_SIZE)
		errno = EFBIG;
	if (bytes_read < 0 || total_bytes > MAX_FILE_SIZE)
		return nullptr;
	if (length)
		*length = total_bytes;
	return memcpy(arena_alloc(total_bytes + 1), buffer, total_bytes);
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* Returns sorted names. If @directory is unreadable, returns an empty list and sets errno. */
struct list list_directory(const char *directory)
{
	struct dirent **entries;
	int count = scandir(directory, &entries, is_visible, versionsort);
	struct list names = {};

	if (count < 0)
		return names;
	for (int i = 0; i < count; i++) {
		list_add(&names, format_string("%s", entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return names;
}

static int sync_parent_directory(const char *path)
{
	int fd = open(get_dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC), result = 0;

	if (fd < 0 || fsync(fd))
		result = log_error(errno, "cannot sync the parent directory of %s: %m", path);
	if (fd >= 0)
		close(fd);
	return result;
}

/* Creates only the last component of @directory. Succeeds if it already exists. */
int make_directory(const char *directory, mode_t mode)
{
	if (file_exists(directory))
		return 0;
	if (mkdir(directory, mode) && errno != EEXIST)
		return log_error(errno, "cannot create the directory %s: %m", directory);
	return sync_parent_directory(directory);
}

static int make_directory_with_parents(const char *directory, mode_t mode)
{
	if (file_exists(directory))
		return 0;
	return make_directory_with_parents(get_dirname(directory), 0755) ?:
	       make_directory(directory, mode);
}

int replace_file(const char *path, const char *text, mode_t mode)
{
	char *temporary_path = format_string("%s/.new-XXXXXX", get_dirname(path));
	int fd, result = make_directory_with_parents(get_dirname(path), mode & 0044 ? 0755 : 0700);

	if (result)
		return result;
	fd = mkostemp(temporary_path, O_CLOEXEC);
	if (fd < 0)
		return log_error(errno, "cannot write %s: %m", path);
	if (dprintf(fd, "%s", text) < 0 || fchmod(fd, mode) || fsync(fd) ||
	    rename(temporary_path, path)) {
		result = log_error(errno, "cannot write %s: %m", path);
		unlink(temporary_path);
	}
	close(fd);
	return result ?: sync_parent_directory(path);
}

int remove_file(const char *path)
{
	return unlink(path) ? log_error(errno, "cannot delete %s: %m", path) :
			      sync_parent_directory(path);
}

/* Held from reading a configuration file until its rewrite; never while waiting for a server. */
int config_lock(void)
{
	int64_t deadline = make_deadline(LOCK_TIMEOUT_SECONDS * 1000);
	const char *path = prefix_root("/run/trsctl.lock");

	if (lock_fd < 0)
		lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	while (lock_fd < 0 || flock(lock_fd, LOCK_EX | LOCK_NB)) {
		if (errno != EWOULDBLOCK)
			return log_error(errno, "cannot lock %s: %m%s", path,
					 geteuid() ? "; run trsctl as root" : "");
		if (!sleep_before_retry(deadline, LOCK_POLL_MS))
			return log_error(EAGAIN, "%s is still locked by another process after %d s",
					 path, LOCK_TIMEOUT_SECONDS);
	}
	return 0;
}

void config_unlock(void)
{
	if (lock_fd >= 0)
		close(lock_fd);
	lock_fd = -1;
}

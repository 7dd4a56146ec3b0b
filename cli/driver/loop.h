/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_LOOP_H
#define TRSCTL_LOOP_H

#include <stdint.h>
#include <sys/types.h>

struct loop {
	/* From the device's identity. */
	const char *disk_identity;	/* without the partition */
	const char *file;		/* with "_" for a space, and "?" for a non-ASCII byte */
	uint64_t offset;
	unsigned int partition;		/* 0 for the whole device */

	/* From the "loop" option. */
	unsigned long long size_limit;	/* 0 for the end of the file */
	unsigned int block_size, direct_io;
	const char *file_identity;	/* "none" disables the check */
};

bool loop_parse_identity(const char *identity, struct loop *loop);
bool loop_parse_option(const char *text, struct loop *loop);
const char *validate_loop_option(const char *text);
const char *loop_format_option(dev_t number);
const char *loop_find_device(const struct loop *loop);
[[nodiscard]] int loop_find_file(const struct loop *loop, const char **path);
[[nodiscard]] int loop_attach(const struct loop *loop, const char *path, bool is_read_only);

#endif

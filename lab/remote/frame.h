/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The serial protocol between a caller and a guest's agent. A port carries one call at a time.
 * A caller may exit within a frame, so a reader skips bytes until it sees the tag it expects.
 */
#ifndef LAB_FRAME_H
#define LAB_FRAME_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

/* The number of ports between the first client and each other guest; lab/qemu.sh creates them. */
#define CALL_PORTS	12
#define REQUEST_TAG	0x6c61622d63616c6cULL

enum frame_type {
	FRAME_STDOUT = STDOUT_FILENO,
	FRAME_STDERR = STDERR_FILENO,
	FRAME_EXIT,	/* data: one byte, the exit code */
	FRAME_RUN,	/* data: the arguments, each ending in NUL */
	FRAME_CANCEL,
};

struct frame {
	__u64 tag;	/* REQUEST_TAG in a request; the request's reply_tag in a reply */
	__u64 reply_tag;
	__u32 type;
	__u32 len;
	char data[32000];	/* virtio-serial takes up to 32 KiB in one write */
};

#define FRAME_HEADER	offsetof(struct frame, data)

static inline bool read_all(int fd, void *buf, size_t len)
{
	for (ssize_t n; len; buf += n, len -= n) {
		n = read(fd, buf, len);
		if (n <= 0)
			return false;
	}
	return true;
}

static inline bool write_all(int fd, const void *buf, size_t len)
{
	for (ssize_t n; len; buf += n, len -= n) {
		n = write(fd, buf, len);
		if (n <= 0)
			return false;
	}
	return true;
}

static inline bool frame_read(int fd, __u64 tag, struct frame *frame)
{
	char *bytes = (char *)frame;

	if (!read_all(fd, bytes, FRAME_HEADER))
		return false;
	while (frame->tag != tag || frame->len > sizeof(frame->data)) {
		memmove(bytes, bytes + 1, FRAME_HEADER - 1);
		if (!read_all(fd, bytes + FRAME_HEADER - 1, 1))
			return false;
	}
	return read_all(fd, frame->data, frame->len);
}

static inline bool frame_write(int fd, const struct frame *frame)
{
	return write_all(fd, frame, FRAME_HEADER + frame->len);
}

#endif

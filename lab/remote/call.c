// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs a command through a guest's agent, and returns its output and exit code. In the first
 * client this is on_guest, whose first argument names the guest, and on_server. With LAB_SOCKET
 * set, the host uses it to run commands in the first client.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>

#include "frame.h"

#define CALL_FAILED	255

static int port;

static int connect_socket(const char *path)
{
	struct sockaddr_un addr = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	snprintf(addr.sun_path, sizeof(addr.sun_path), "%s", path);
	if (connect(fd, (struct sockaddr *)&addr, sizeof(addr)))
		err(CALL_FAILED, "%s", path);
	return fd;
}

static int find_guest_index(const char *guest)
{
	const char *guests = getenv("LAB_REMOTE_GUESTS");
	char *remainder;

	if (!guests)
		errx(CALL_FAILED, "LAB_REMOTE_GUESTS is not set: run this in the first client");
	remainder = strdupa(guests);
	for (int index = 0; remainder; index++)
		if (!strcmp(strsep(&remainder, " "), guest))
			return index;
	errx(CALL_FAILED, "invalid guest '%s': choose from %s", guest, guests);
}

/* The kernel lets one process at a time open a port. */
static int open_free_port(const char *guest)
{
	int controller = find_guest_index(guest);
	char path[64];

	for (;; usleep(50000)) {
		for (int i = 1; i <= CALL_PORTS; i++) {
			int fd;

			snprintf(path, sizeof(path), "/dev/vport%dp%d", controller, i);
			fd = open(path, O_RDWR);
			if (fd >= 0)
				return fd;
			if (errno != EBUSY)
				err(CALL_FAILED, "%s", path);
		}
	}
}

static void cancel_call(int sig)
{
	struct frame frame = { .tag = REQUEST_TAG, .type = FRAME_CANCEL };

	fcntl(port, F_SETFL, O_NONBLOCK);
	frame_write(port, &frame);
	_exit(128 + sig);
}

static __u64 generate_tag(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (now.tv_sec * 1000000000ULL + now.tv_nsec) ^ ((__u64)getpid() << 48);
}

int main(int argc, char **argv)
{
	static struct frame frame = { .tag = REQUEST_TAG, .type = FRAME_RUN };
	const char *socket_path = getenv("LAB_SOCKET");
	bool has_guest_argument = !strcmp(program_invocation_short_name, "on_guest");
	__u64 tag = generate_tag();

	if (argc < 2 + has_guest_argument)
		errx(CALL_FAILED, "usage: %s SCRIPT | PROGRAM ARGUMENT...",
		     has_guest_argument ? "on_guest GUEST" : "on_server");
	for (int i = 1 + has_guest_argument; i < argc; i++) {
		size_t len = strlen(argv[i]) + 1;

		if (len > sizeof(frame.data) - frame.len)
			errx(CALL_FAILED, "the command exceeds the limit of %zu bytes",
			     sizeof(frame.data));
		memcpy(frame.data + frame.len, argv[i], len);
		frame.len += len;
	}
	frame.reply_tag = tag;

	port = socket_path ? connect_socket(socket_path) :
			     open_free_port(has_guest_argument ? argv[1] : "server");
	signal(SIGTERM, cancel_call);
	signal(SIGINT, cancel_call);
	signal(SIGPIPE, cancel_call);
	frame_write(port, &frame);
	while (frame_read(port, tag, &frame)) {
		if (frame.type == FRAME_EXIT)
			return (unsigned char)frame.data[0];
		write_all(frame.type, frame.data, frame.len);
	}
	errx(CALL_FAILED, "the guest closed the connection");
}

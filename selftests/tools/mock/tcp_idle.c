// SPDX-License-Identifier: GPL-2.0-or-later
/* Sockets on the server's TCP port that never complete a connect request. */
#include <linux/minmax.h>
#include <poll.h>
#include <unistd.h>

#include "mock.h"
#include "tcp_link.h"

constexpr int MAX_SOCKETS = 512;
constexpr int MAX_PENDING_SOCKETS = 128;
constexpr int REQUEST_TIMEOUT_MS = 5000;
constexpr int TIMEOUT_MARGIN_MS = 2000;
constexpr int ROUND_MS = 500;

static struct pollfd sockets[MAX_SOCKETS];
static long connect_times[MAX_SOCKETS], longest_lifetime_ms;
static int socket_count, connect_count;

static void replace_closed_sockets(const char *address)
{
	for (int i = 0; i < socket_count; i++) {
		if (sockets[i].fd >= 0)
			continue;
		sockets[i] = (struct pollfd){ tcp_connect_socket(nullptr, address), POLLRDHUP };
		connect_times[i] = get_time_ms();
		connect_count++;
	}
}

/* Every second socket sends one byte in each round. Returns the number that are still open. */
static int run_round(void)
{
	int open_count = 0;

	usleep(ROUND_MS * 1000);
	check(poll(sockets, socket_count, 0) < 0);
	for (int i = 0; i < socket_count; i++) {
		long lifetime_ms = get_time_ms() - connect_times[i];

		if (sockets[i].revents) {
			close(sockets[i].fd);
			sockets[i].fd = -1;
		}
		if (sockets[i].fd < 0)
			continue;
		require(lifetime_ms < REQUEST_TIMEOUT_MS + TIMEOUT_MARGIN_MS,
			"a socket with no request is still open after %ld ms", lifetime_ms);
		longest_lifetime_ms = max(longest_lifetime_ms, lifetime_ms);
		if (i % 2)
			send(sockets[i].fd, "", 1, MSG_NOSIGNAL);
		open_count++;
	}
	return open_count;
}

/* Replaces the sockets that the server closes for the given time, and then lets all expire. */
void run_occupy_port(char **args)
{
	int open_count;

	socket_count = min(atoi(args[1]), MAX_SOCKETS);
	for (int i = 0; i < socket_count; i++)
		sockets[i].fd = -1;
	replace_closed_sockets(args[0]);
	for (int round = 0; (open_count = run_round()) > MAX_PENDING_SOCKETS; round++)
		require(round * ROUND_MS < REQUEST_TIMEOUT_MS / 2,
			"the server keeps %d sockets with no request, expected at most %d",
			open_count, MAX_PENDING_SOCKETS);
	printf("the server keeps %d of %d sockets\n", open_count, socket_count);
	for (long end = get_time_ms() + 1000 * atoi(args[2]); get_time_ms() < end; run_round())
		replace_closed_sockets(args[0]);
	while (run_round())
		;
	printf("%d sockets were open for up to %ld ms\n", connect_count, longest_lifetime_ms);
}

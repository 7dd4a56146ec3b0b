// SPDX-License-Identifier: GPL-2.0-or-later
/* Network probes that test whether a path would work. */
#include <endian.h>
#include <netdb.h>
#include <netinet/icmp6.h>
#include <netinet/ip.h>
#include <netinet/ip_icmp.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <threads.h>
#include <unistd.h>

#include "driver/probe.h"
#include "util/address.h"
#include "util/deadline.h"
#include "util/log.h"

/* The CM resends a request only after seconds, so a probe makes its own attempts. */
constexpr int CM_ATTEMPTS = 2;
constexpr int ECHO_TIMEOUT_MS = 500;
constexpr int ECHO_ATTEMPTS = 3;
/* InfiniBand CM reject reason for a rejection by the listener itself. */
constexpr int REJECTED_BY_CONSUMER = 28;
/* Of the member "error" among the 16-bit words of struct trs_connect_reply. */
constexpr int REPLY_ERROR_INDEX = 2;

struct endpoints {
	struct sockaddr_storage source, destination;
};

static bool parse_sockaddr(const char *address, const char *port, struct sockaddr_storage *out)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV };
	struct addrinfo *address_info;

	if (!address || skip_prefix(address, "gid:") ||
	    getaddrinfo(strip_address_type(address), port, &hints, &address_info))
		return false;
	memcpy(out, address_info->ai_addr, address_info->ai_addrlen);
	freeaddrinfo(address_info);
	return true;
}

static bool parse_endpoints(const char *path, const char *port, struct endpoints *endpoints)
{
	return parse_sockaddr(get_path_source(path), nullptr, &endpoints->source) &&
	       parse_sockaddr(get_path_destination(path), port, &endpoints->destination);
}

/* On iWARP, status is a negative errno, and private data is present only if a listener sent it. */
static bool is_rejected_by_listener(const struct rdma_cm_event *event)
{
	const struct rdma_conn_param *reply = &event->param.conn;
	uint16_t words[REPLY_ERROR_INDEX + 1];

	/* A server that is restricted to other addresses says so in the errno. */
	if (reply->private_data_len >= sizeof(words)) {
		memcpy(words, reply->private_data, sizeof(words));
		if ((int16_t)le16toh(words[REPLY_ERROR_INDEX]) == -ECONNREFUSED)
			return false;
	}
	return event->status == REJECTED_BY_CONSUMER ||
	       (event->status < 0 && reply->private_data_len);
}

/* @call_result is the return value of the CM call whose completion event this waits for. */
static int wait_for_cm_event(struct rdma_cm_id *id, int timeout_ms, int call_result)
{
	struct rdma_cm_event *event;
	int result;

	if (call_result)
		return -errno;
	if (!wait_until_readable(id->channel->fd, make_deadline(timeout_ms)) ||
	    rdma_get_cm_event(id->channel, &event))
		return -ETIMEDOUT;
	if (event->event != RDMA_CM_EVENT_REJECTED)
		result = event->status > 0 ? -EHOSTUNREACH : event->status;
	else
		result = is_rejected_by_listener(event) ? 0 : -ECONNREFUSED;
	rdma_ack_cm_event(event);
	return result;
}

/* Connects without handshake data. A rejection by the listener shows that a server is running. */
static int connect_rdma(struct endpoints *endpoints, int timeout_ms)
{
	struct ibv_qp_init_attr qp_attributes = {
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
		.qp_type = IBV_QPT_RC,
	};
	struct rdma_conn_param parameters = {};
	struct rdma_event_channel *channel;
	struct rdma_cm_id *id;
	int result;

	channel = rdma_create_event_channel();
	if (!channel)
		return -ENODEV;
	result = rdma_create_id(channel, &id, nullptr, RDMA_PS_TCP) ? -errno : 0;
	if (!result) {
		result = wait_for_cm_event(id, timeout_ms,
					   rdma_resolve_addr(id, (void *)&endpoints->source,
							     (void *)&endpoints->destination,
							     timeout_ms)) ?:
			 wait_for_cm_event(id, timeout_ms, rdma_resolve_route(id, timeout_ms)) ?:
			 wait_for_cm_event(id, timeout_ms,
					   rdma_create_qp(id, nullptr, &qp_attributes) ?:
					   rdma_connect(id, &parameters));
		if (id->qp)
			rdma_destroy_qp(id);
		rdma_destroy_id(id);
	}
	rdma_destroy_event_channel(channel);
	return result;
}

static int connect_tcp(struct endpoints *endpoints, int timeout_ms)
{
	struct pollfd request = {
		.fd = socket(endpoints->source.ss_family,
			     SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
		.events = POLLOUT,
	};
	socklen_t length = sizeof(int);
	int error = ETIMEDOUT;

	if (request.fd < 0)
		return -errno;
	if (bind(request.fd, (void *)&endpoints->source, sizeof(endpoints->source)) ||
	    (connect(request.fd, (void *)&endpoints->destination, sizeof(endpoints->destination)) &&
	     errno != EINPROGRESS))
		error = errno;
	else if (poll(&request, 1, timeout_ms) > 0)
		getsockopt(request.fd, SOL_SOCKET, SO_ERROR, &error, &length);
	close(request.fd);
	return -error;
}

struct probe {
	struct endpoints endpoints;
	bool is_tcp, has_thread;
	int timeout_ms;
	thrd_t thread;
};

/* Runs in a thread, so it must not use the arena. */
static int run_probe(void *argument)
{
	struct probe *probe = argument;
	int result = -ETIMEDOUT;

	if (probe->is_tcp)
		return connect_tcp(&probe->endpoints, probe->timeout_ms);
	for (int i = 0; i < CM_ATTEMPTS && result == -ETIMEDOUT; i++)
		result = connect_rdma(&probe->endpoints, probe->timeout_ms / CM_ATTEMPTS);
	return result;
}

/*
 * Probes @paths concurrently. Returns an array with 0 for each path that reaches a listener, and a
 * negative errno for the others: -EAFNOSUPPORT for a path that cannot be probed.
 */
int *probe_listeners(struct list paths, struct server_ports ports, int timeout_ms)
{
	struct probe *probes = arena_alloc(paths.count * sizeof(*probes));
	int *results = arena_alloc(paths.count * sizeof(*results));

	for (size_t i = 0; i < paths.count; i++) {
		struct probe *probe = &probes[i];

		probe->is_tcp = is_tcp_path(paths.item[i]);
		probe->timeout_ms = timeout_ms;
		if (!parse_endpoints(paths.item[i], get_path_port(paths.item[i], ports),
				     &probe->endpoints)) {
			results[i] = -EAFNOSUPPORT;
			continue;
		}
		probe->has_thread = thrd_create(&probe->thread, run_probe, probe) == thrd_success;
		results[i] = -EAGAIN;
	}
	for (size_t i = 0; i < paths.count; i++)
		if (probes[i].has_thread)
			thrd_join(probes[i].thread, &results[i]);
	return results;
}

const char *get_path_port(const char *path, struct server_ports ports)
{
	return is_tcp_path(path) ? ports.tcp : ports.rdma;
}

/* Returns whether an echo request of @size bytes, including its IP header, gets a reply. */
static bool probe_echo(int fd, bool is_ipv6, int size)
{
	int header_size = is_ipv6 ? 40 : sizeof(struct iphdr);
	struct icmphdr *request = arena_alloc(size);
	unsigned char *reply = arena_alloc(size);

	/* The kernel computes the ICMPv6 checksum. For ICMP, only the first word is nonzero. */
	request->type = is_ipv6 ? ICMP6_ECHO_REQUEST : ICMP_ECHO;
	request->checksum = is_ipv6 ? 0 : ~htons(ICMP_ECHO << 8);
	for (int i = 0; i < ECHO_ATTEMPTS; i++) {
		int64_t deadline = make_deadline(ECHO_TIMEOUT_MS);

		if (send(fd, request, size - header_size, 0) < 0)
			return false;
		while (wait_until_readable(fd, deadline))
			if (recv(fd, reply, size, 0) == (is_ipv6 ? size - header_size : size) &&
			    (is_ipv6 ? reply[0] == ICMP6_ECHO_REPLY :
				       reply[header_size] == ICMP_ECHOREPLY))
				return true;
	}
	return false;
}

/*
 * With a smaller MTU along @path, connections succeed but lose data. Returns the frame size that is
 * dropped while small frames pass, 0 if none is dropped, or -1 if the result is unknown.
 */
int probe_lost_frame_size(const char *path)
{
	int fd, mtu, level, result = -1, pmtu_mode = IP_PMTUDISC_DO;
	socklen_t length = sizeof(mtu);
	struct endpoints endpoints;
	bool is_ipv6;

	if (!parse_endpoints(path, nullptr, &endpoints))
		return -1;
	is_ipv6 = endpoints.source.ss_family == AF_INET6;
	level = is_ipv6 ? IPPROTO_IPV6 : IPPROTO_IP;
	fd = socket(endpoints.source.ss_family, SOCK_RAW, is_ipv6 ? IPPROTO_ICMPV6 : IPPROTO_ICMP);
	if (fd < 0)
		return -1;
	if (!bind(fd, (void *)&endpoints.source, sizeof(endpoints.source)) &&
	    !connect(fd, (void *)&endpoints.destination, sizeof(endpoints.destination)) &&
	    !setsockopt(fd, level, is_ipv6 ? IPV6_MTU_DISCOVER : IP_MTU_DISCOVER, &pmtu_mode,
			sizeof(pmtu_mode)) &&
	    !getsockopt(fd, level, is_ipv6 ? IPV6_MTU : IP_MTU, &mtu, &length) &&
	    probe_echo(fd, is_ipv6, 64)) {
		if (!is_tcp_path(path) && mtu > ROCE_FRAME_MAX)
			mtu = ROCE_FRAME_MAX;
		result = probe_echo(fd, is_ipv6, mtu) ? 0 : mtu;
	}
	close(fd);
	return result;
}

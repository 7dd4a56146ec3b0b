// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * lab-switch LINK-COUNT: one Ethernet switch for each link of the lab.
 *
 * The guest with host number H connects a QEMU "stream" netdev to the socket link.LINK.H, and has
 * a MAC address that ends in H. A direct connection would not survive a crash: if its peer exits
 * during a partial write, QEMU never resumes sending.
 *
 * Standard input carries the commands "partition H H", "reconnect H H" and "reconnect".
 * A line on standard output acknowledges the startup, and then each command.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <net/ethernet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define MAX_LINKS	4
#define HOST_COUNT	6
#define INPUT_SIZE	(256 << 10)
/* Packets are dropped when this is full: backpressure would let one guest block the others. */
#define OUTPUT_SIZE	(32 << 20)

/* Each packet is preceded by its length, as 32 bits in network byte order. */
struct packet_buffer {
	unsigned char *data;
	size_t start, end;
};

struct port {
	int link, host;
	int listener, connection;
	struct packet_buffer input, output;
};

static struct port ports[MAX_LINKS * HOST_COUNT];
static int port_count;
static bool is_partitioned[HOST_COUNT + 1][HOST_COUNT + 1];

static void open_port(struct port *port, int link, int host)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	*port = (struct port){
		.link = link,
		.host = host,
		.listener = socket(AF_UNIX, SOCK_STREAM, 0),
		.connection = -1,
		.input.data = malloc(INPUT_SIZE),
		.output.data = malloc(OUTPUT_SIZE),
	};
	snprintf(address.sun_path, sizeof(address.sun_path), "link.%d.%d", link, host);
	if (!port->input.data || !port->output.data ||
	    bind(port->listener, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(port->listener, 1))
		err(1, "%s", address.sun_path);
}

static void close_connection(struct port *port)
{
	close(port->connection);
	port->connection = -1;
	port->input.start = 0;
	port->input.end = 0;
	port->output.start = 0;
	port->output.end = 0;
}

static void compact_buffer(struct packet_buffer *buffer)
{
	memmove(buffer->data, buffer->data + buffer->start, buffer->end - buffer->start);
	buffer->end -= buffer->start;
	buffer->start = 0;
}

static void queue_packet(struct packet_buffer *output, const void *packet, size_t size)
{
	if (output->start >= output->end - output->start)
		compact_buffer(output);
	if (size > OUTPUT_SIZE - output->end)
		return;
	memcpy(output->data + output->end, packet, size);
	output->end += size;
}

/* A packet for a multicast or unknown address goes to every other port of the link. */
static void forward_packet(const struct port *source, const unsigned char *packet, size_t size)
{
	const unsigned char lab_prefix[] = { 2, 0, 0, 0, 0x10 + source->link };
	const unsigned char *mac = packet + sizeof(uint32_t);
	bool is_guest_address = size >= sizeof(uint32_t) + ETH_ALEN &&
				!memcmp(mac, lab_prefix, sizeof(lab_prefix));

	for (struct port *port = ports; port < ports + port_count; port++) {
		if (port == source || port->link != source->link || port->connection < 0 ||
		    is_partitioned[source->host][port->host])
			continue;
		if (!is_guest_address || mac[ETH_ALEN - 1] == port->host)
			queue_packet(&port->output, packet, size);
	}
}

static void receive_packets(struct port *port)
{
	struct packet_buffer *input = &port->input;
	ssize_t count = read(port->connection, input->data + input->end, INPUT_SIZE - input->end);
	uint32_t length;

	if (count <= 0) {
		if (!count || errno != EAGAIN)
			close_connection(port);
		return;
	}
	input->end += count;
	while (input->end - input->start >= sizeof(length)) {
		size_t size;

		memcpy(&length, input->data + input->start, sizeof(length));
		size = sizeof(length) + ntohl(length);
		if (size > input->end - input->start)
			break;
		forward_packet(port, input->data + input->start, size);
		input->start += size;
	}
	compact_buffer(input);
}

/* Errors are left to receive_packets(), which closes the connection. */
static void send_packets(struct port *port)
{
	struct packet_buffer *output = &port->output;
	ssize_t count = send(port->connection, output->data + output->start,
			     output->end - output->start, MSG_NOSIGNAL);

	if (count > 0)
		output->start += count;
}

static bool has_output(const struct port *port)
{
	return port->output.start < port->output.end;
}

/* The caller waits for each acknowledgment, so stdio never buffers a second command. */
static void execute_command(void)
{
	unsigned int first, second;
	char line[64], verb[16];

	if (!fgets(line, sizeof(line), stdin))
		exit(0);
	if (!strcmp(line, "reconnect\n")) {
		memset(is_partitioned, 0, sizeof(is_partitioned));
	} else if (sscanf(line, "%15s %u %u", verb, &first, &second) == 3 &&
		   first <= HOST_COUNT && second <= HOST_COUNT) {
		is_partitioned[first][second] = !strcmp(verb, "partition");
		is_partitioned[second][first] = is_partitioned[first][second];
	} else {
		errx(1, "invalid command: %s", line);
	}
	puts("ok");
}

static void handle_events(void)
{
	struct pollfd fds[MAX_LINKS * HOST_COUNT + 1];

	for (int i = 0; i < port_count; i++) {
		fds[i].fd = ports[i].connection < 0 ? ports[i].listener : ports[i].connection;
		fds[i].events = POLLIN | (has_output(&ports[i]) ? POLLOUT : 0);
	}
	fds[port_count] = (struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN };
	if (poll(fds, port_count + 1, -1) < 0)
		err(1, "poll");
	if (fds[port_count].revents)
		execute_command();
	for (int i = 0; i < port_count; i++) {
		if (!(fds[i].revents & ~POLLOUT))
			continue;
		if (ports[i].connection < 0)
			ports[i].connection = accept4(ports[i].listener, NULL, NULL, SOCK_NONBLOCK);
		else
			receive_packets(&ports[i]);
	}
	for (int i = 0; i < port_count; i++)
		if (has_output(&ports[i]))
			send_packets(&ports[i]);
}

int main(int argc, char **argv)
{
	int link_count = argc == 2 ? atoi(argv[1]) : 0;

	if (link_count < 1 || link_count > MAX_LINKS)
		errx(1, "usage: lab-switch LINK-COUNT, from 1 to %d", MAX_LINKS);
	for (int link = 0; link < link_count; link++)
		for (int host = 1; host <= HOST_COUNT; host++)
			open_port(&ports[port_count++], link, host);
	setlinebuf(stdout);
	puts("ok");
	for (;;)
		handle_events();
}

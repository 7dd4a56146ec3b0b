// SPDX-License-Identifier: GPL-2.0-or-later
/* Routing table queries over netlink. */
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

#include "driver/route.h"

struct route_message {
	struct nlmsghdr header;
	struct rtmsg route;
	char attributes[4096];
};

size_t get_address_size(const struct sockaddr *address)
{
	return address->sa_family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
}

const unsigned char *get_address_bytes(const struct sockaddr *address)
{
	if (address->sa_family == AF_INET)
		return (const void *)&((const struct sockaddr_in *)address)->sin_addr;
	return (const void *)&((const struct sockaddr_in6 *)address)->sin6_addr;
}

static void add_attribute(struct route_message *message, int type, const void *value, size_t size)
{
	struct rtattr *attribute = (void *)((char *)message + message->header.nlmsg_len);

	*attribute = (struct rtattr){ .rta_len = RTA_LENGTH(size), .rta_type = type };
	memcpy(RTA_DATA(attribute), value, size);
	message->header.nlmsg_len += RTA_SPACE(size);
}

/* IPv6 treats RTA_OIF as only a preference. A route with several next hops has no RTA_OIF. */
static bool matches_output_interface(struct route_message *reply, unsigned int interface)
{
	int remaining = RTM_PAYLOAD(&reply->header);

	for (struct rtattr *attribute = RTM_RTA(&reply->route); RTA_OK(attribute, remaining);
	     attribute = RTA_NEXT(attribute, remaining))
		if (attribute->rta_type == RTA_OIF)
			return !memcmp(RTA_DATA(attribute), &interface, sizeof(interface));
	return true;
}

/* RTM_F_FIB_MATCH stops the kernel from assuming that a host with no route is a neighbour. */
bool has_route(const char *interface, const struct sockaddr *source,
	       const struct sockaddr *destination)
{
	size_t size = get_address_size(source);
	struct route_message message = {
		.header = { .nlmsg_len = NLMSG_LENGTH(sizeof(struct rtmsg)),
			    .nlmsg_type = RTM_GETROUTE, .nlmsg_flags = NLM_F_REQUEST },
		.route = { .rtm_family = source->sa_family, .rtm_dst_len = 8 * size,
			   .rtm_src_len = 8 * size, .rtm_flags = RTM_F_FIB_MATCH },
	};
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	unsigned int index = if_nametoindex(interface);
	bool has_reply;

	if (fd < 0)
		return false;
	add_attribute(&message, RTA_SRC, get_address_bytes(source), size);
	add_attribute(&message, RTA_DST, get_address_bytes(destination), size);
	add_attribute(&message, RTA_OIF, &index, sizeof(index));
	has_reply = send(fd, &message, message.header.nlmsg_len, 0) > 0 &&
		    recv(fd, &message, sizeof(message), 0) > 0 &&
		    message.header.nlmsg_len <= sizeof(message);
	close(fd);
	return has_reply && message.header.nlmsg_type == RTM_NEWROUTE &&
	       matches_output_interface(&message, index);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Conversion of addresses to text, and to and from IP socket addresses. */
#include <linux/netdevice.h>
#include <net/ipv6.h>

#include "registry.h"
#include "sockaddr.h"

#define IPV4_OFFSET	12

/**
 * trs_format_endpoint() - write one end of a path in the notation of sysfs
 * @transport: the path's
 * @addr: the address
 * @text: %TRS_ADDR_TEXT_SIZE bytes
 *
 * Context: Any.
 * Return: @text.
 */
char *trs_format_endpoint(enum trs_transport_type transport, const struct trs_addr *addr,
			  char *text)
{
	const char *prefix = transport == TRS_TRANSPORT_TCP ? "tcp" : "ip";

	if (addr->kind == TRS_ADDR_IPV4)
		snprintf(text, TRS_ADDR_TEXT_SIZE, "%s:%pI4", prefix, addr->bytes + IPV4_OFFSET);
	else if (addr->kind == TRS_ADDR_GID)
		snprintf(text, TRS_ADDR_TEXT_SIZE, "gid:%pI6", addr->bytes);
	else
		snprintf(text, TRS_ADDR_TEXT_SIZE, "%s:%pI6c%s%s", prefix, addr->bytes,
			 addr->scope[0] ? "%" : "", addr->scope);
	return text;
}
EXPORT_SYMBOL_GPL(trs_format_endpoint);

/**
 * trs_format_addr() - write an address in the notation of allow rules and RDMA paths
 * @addr: the address
 * @text: %TRS_ADDR_TEXT_SIZE bytes
 *
 * Context: Any.
 * Return: @text.
 */
char *trs_format_addr(const struct trs_addr *addr, char *text)
{
	return trs_format_endpoint(TRS_TRANSPORT_RDMA, addr, text);
}
EXPORT_SYMBOL_GPL(trs_format_addr);

/**
 * trs_format_route() - write the name of a path, "SRC@DST"
 * @route: its addresses
 * @text: %TRS_ROUTE_TEXT_SIZE bytes
 *
 * Context: Any.
 * Return: @text.
 */
char *trs_format_route(const struct trs_route *route, char *text)
{
	size_t len = strlen(trs_format_endpoint(route->transport, &route->src, text));

	text[len] = '@';
	trs_format_endpoint(route->transport, &route->dst, text + len + 1);
	return text;
}
EXPORT_SYMBOL_GPL(trs_format_route);

/**
 * trs_format_origin() - write the source of a connection, for the log
 * @origin: the source
 * @text: %TRS_ORIGIN_TEXT_SIZE bytes
 *
 * Context: Any.
 * Return: @text.
 */
char *trs_format_origin(const struct trs_origin *origin, char *text)
{
	size_t len = strlen(trs_format_endpoint(origin->transport, &origin->addr, text));

	if (!origin->is_verified)
		snprintf(text + len, TRS_ORIGIN_TEXT_SIZE - len, " (unverified, from gid:%pI6)",
			 origin->gid.bytes);
	return text;
}
EXPORT_SYMBOL_GPL(trs_format_origin);

/* Looked up at each connect, since a recreated interface has a new index. */
static int get_scope_index(const char *scope, u32 *index)
{
	struct net_device *dev = dev_get_by_name(&init_net, scope);

	if (!dev)
		return kstrtou32(scope, 10, index) ? -ENODEV : 0;
	*index = dev->ifindex;
	dev_put(dev);
	return 0;
}

/**
 * trs_addr_to_sockaddr() - convert an address to an IPv4 or IPv6 socket address
 * @addr: the address; a GID is read as an IP address
 * @port: in host byte order
 * @ss: receives the result
 *
 * Context: Any.
 * Return: 0, or -ENODEV if the scope of @addr names no interface.
 */
int trs_addr_to_sockaddr(const struct trs_addr *addr, u16 port, struct sockaddr_storage *ss)
{
	struct sockaddr_in6 *in6 = (struct sockaddr_in6 *)ss;
	struct sockaddr_in *in = (struct sockaddr_in *)ss;

	memset(ss, 0, sizeof(*ss));
	if (trs_addr_is_ipv4(addr)) {
		in->sin_family = AF_INET;
		in->sin_port = htons(port);
		memcpy(&in->sin_addr, addr->bytes + IPV4_OFFSET, sizeof(in->sin_addr));
		return 0;
	}
	in6->sin6_family = AF_INET6;
	in6->sin6_port = htons(port);
	memcpy(&in6->sin6_addr, addr->bytes, sizeof(in6->sin6_addr));
	return addr->scope[0] ? get_scope_index(addr->scope, &in6->sin6_scope_id) : 0;
}
EXPORT_SYMBOL_GPL(trs_addr_to_sockaddr);

/**
 * trs_addr_from_sockaddr() - convert an IPv4 or IPv6 socket address to an address
 * @addr: receives the result
 * @ss: the socket address
 * @ifindex: becomes the scope of a link-local address, unless it is %TRS_NO_SCOPE
 *
 * Context: Any.
 */
void trs_addr_from_sockaddr(struct trs_addr *addr, const struct sockaddr_storage *ss, int ifindex)
{
	struct in6_addr bytes;

	memset(addr, 0, sizeof(*addr));
	if (ss->ss_family == AF_INET)
		ipv6_addr_set_v4mapped(((struct sockaddr_in *)ss)->sin_addr.s_addr, &bytes);
	else
		bytes = ((struct sockaddr_in6 *)ss)->sin6_addr;
	memcpy(addr->bytes, &bytes, sizeof(addr->bytes));
	addr->kind = trs_addr_is_ipv4(addr) ? TRS_ADDR_IPV4 : TRS_ADDR_IPV6;
	if (ifindex != TRS_NO_SCOPE && trs_addr_is_link_local(addr))
		snprintf(addr->scope, sizeof(addr->scope), "%d", ifindex);
}
EXPORT_SYMBOL_GPL(trs_addr_from_sockaddr);

/* Connecting a datagram socket sends nothing, but performs a route lookup. */
static int look_up_source(const struct trs_addr *dst, struct trs_addr *src)
{
	struct sockaddr_storage ss;
	struct socket *socket;
	int err;

	err = trs_addr_to_sockaddr(dst, TRS_DEFAULT_PORT, &ss) ?:
	      sock_create_kern(&init_net, ss.ss_family, SOCK_DGRAM, IPPROTO_UDP, &socket);
	if (err)
		return err;
	err = kernel_connect(socket, (void *)&ss, sizeof(ss), 0);
	if (!err && kernel_getsockname(socket, (void *)&ss) > 0)
		trs_addr_from_sockaddr(src, &ss, TRS_NO_SCOPE);
	sock_release(socket);
	return err;
}

static void copy_scope(struct trs_addr *to, const struct trs_addr *from)
{
	if (to->kind == TRS_ADDR_IPV6 && trs_addr_is_link_local(to) && !to->scope[0])
		strscpy(to->scope, from->scope, sizeof(to->scope));
}

/**
 * trs_route_complete() - make a parsed route usable for a link
 * @route: a missing source becomes the one that the host would use now, or the wildcard
 *
 * Loads the route's transport, so that a reconnect never has to.
 *
 * Context: May sleep. Between trs_transports_get() and trs_transports_put().
 * Return: NULL or an error message.
 */
const char *trs_route_complete(struct trs_route *route)
{
	const struct trs_transport_ops *transport = trs_load_transport(route->transport);

	if (!transport)
		return route->transport == TRS_TRANSPORT_TCP ?
		       "needs the module trs_tcp, which cannot be loaded" :
		       "needs the module trs_rdma, which cannot be loaded";
	if (!route->src.kind && !(transport->resolve_source && transport->resolve_source(route))) {
		if (look_up_source(&route->dst, &route->src) && trs_addr_is_ipv4(&route->dst))
			memcpy(route->src.bytes, route->dst.bytes, IPV4_OFFSET);
		route->src.kind = route->dst.kind;
	}
	copy_scope(&route->src, &route->dst);
	copy_scope(&route->dst, &route->src);
	return NULL;
}
EXPORT_SYMBOL_GPL(trs_route_complete);

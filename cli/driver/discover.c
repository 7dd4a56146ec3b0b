// SPDX-License-Identifier: GPL-2.0-or-later
/* Path discovery: for each transport, one path from each local port that can reach a server. */
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <rdma/rdma_cma.h>

#include "config/option.h"
#include "driver/discover.h"
#include "driver/module.h"
#include "driver/ports.h"
#include "driver/route.h"
#include "util/address.h"
#include "util/file.h"
#include "util/log.h"

/* Longer than TCP's first retransmission timeout, which is 1 s. */
constexpr int STANDBY_PROBE_TIMEOUT_MS = 1500;
constexpr int PROBE_TIMEOUT_MS = 3500;

struct path_search {
	struct ifaddrs *local_addresses;
	struct list *paths;
	bool is_tcp;
	bool has_port;
};

static bool is_link_local(const struct sockaddr *address)
{
	return address->sa_family == AF_INET6 &&
	       IN6_IS_ADDR_LINKLOCAL(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

static bool is_candidate(const struct ifaddrs *local, const struct sockaddr *server)
{
	const struct sockaddr *address = local->ifa_addr;

	if (!address || address->sa_family != server->sa_family || !(local->ifa_flags & IFF_UP) ||
	    is_link_local(address) != is_link_local(server))
		return false;
	return !is_link_local(server) || ((const struct sockaddr_in6 *)address)->sin6_scope_id ==
					 ((const struct sockaddr_in6 *)server)->sin6_scope_id;
}

static bool shares_subnet(const struct ifaddrs *local, const struct sockaddr *server)
{
	const unsigned char *local_bytes = get_address_bytes(local->ifa_addr);
	const unsigned char *server_bytes = get_address_bytes(server);
	const unsigned char *mask = get_address_bytes(local->ifa_netmask);

	for (size_t i = 0; i < get_address_size(server); i++)
		if ((local_bytes[i] ^ server_bytes[i]) & mask[i])
			return false;
	return true;
}

static bool has_rdma_port(struct ifaddrs *local)
{
	struct rdma_cm_id *id;
	bool is_bound;

	if (rdma_create_id(nullptr, &id, nullptr, RDMA_PS_TCP))
		return false;
	is_bound = !rdma_bind_addr(id, local->ifa_addr) && id->verbs;
	rdma_destroy_id(id);
	return is_bound;
}

/* Sends no packet, so that a link that is currently unresponsive still gets a path. */
static bool can_reach_server(struct path_search *search, struct ifaddrs *local,
			     struct sockaddr *server, bool routed)
{
	if (shares_subnet(local, server) == routed ||
	    (local->ifa_flags & IFF_LOOPBACK && (routed || !search->is_tcp)) ||
	    (!search->is_tcp && !has_rdma_port(local)))
		return false;
	search->has_port = true;
	return !routed || has_route(local->ifa_name, local->ifa_addr, server);
}

/* Adds one path per interface, regardless of its number of addresses. */
static bool add_paths(struct path_search *search, struct sockaddr *server, bool routed,
		      struct list *used_interfaces, struct list excluded)
{
	const char *type = search->is_tcp ? "tcp" : "ip";
	struct list interfaces = {};

	for (struct ifaddrs *local = search->local_addresses; local; local = local->ifa_next) {
		const char *interface = split_string(local->ifa_name, ":").item[0];

		if (!is_candidate(local, server) || list_contains(interfaces, interface) ||
		    !can_reach_server(search, local, server, routed))
			continue;
		list_add(&interfaces, interface);
		if (list_contains(excluded, interface))
			continue;
		list_add_unique(used_interfaces, interface);
		list_add_unique(search->paths,
				format_string("%s@%s",
					      set_address_type(type,
							       format_sockaddr(local->ifa_addr)),
					      set_address_type(type, format_sockaddr(server))));
	}
	return interfaces.count;
}

static int look_up_host(const char *host, struct addrinfo **addresses)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };

	return getaddrinfo(strip_address_type(host), nullptr, &hints, addresses);
}

/* Returns the canonical addresses of @servers, omitting names that do not resolve. */
struct list resolve_servers(const char *servers)
{
	struct list hosts = split_string(servers, ","), resolved = {};
	struct addrinfo *addresses;

	for (size_t i = 0; i < hosts.count; i++) {
		if (skip_prefix(hosts.item[i], "gid:")) {
			list_merge(&resolved, make_list(normalize_address(hosts.item[i])));
		} else if (!look_up_host(hosts.item[i], &addresses)) {
			for (struct addrinfo *entry = addresses; entry; entry = entry->ai_next)
				list_add_unique(&resolved, format_sockaddr(entry->ai_addr));
			freeaddrinfo(addresses);
		}
	}
	return resolved;
}

/* Adds IPv6 paths only for interfaces that have no IPv4 path to the host. */
static void add_host_paths(struct path_search *search, struct addrinfo *addresses)
{
	struct list empty_list = {}, ipv4_interfaces = {}, ipv6_interfaces = {};
	struct addrinfo *entry;

	for (entry = addresses; entry; entry = entry->ai_next)
		if (entry->ai_family == AF_INET &&
		    !add_paths(search, entry->ai_addr, false, &ipv4_interfaces, empty_list))
			add_paths(search, entry->ai_addr, true, &ipv4_interfaces, empty_list);
	for (entry = addresses; entry; entry = entry->ai_next)
		if (entry->ai_family == AF_INET6 &&
		    !add_paths(search, entry->ai_addr, false, &ipv6_interfaces, ipv4_interfaces))
			add_paths(search, entry->ai_addr, true, &ipv6_interfaces, ipv4_interfaces);
}

/* librdmacm needs the rdma_ucm module, on which the trs modules do not depend. */
static int check_connection_manager(void)
{
	struct rdma_event_channel *channel;

	if (!has_rdma_device())
		return log_error(ENODEV, "this host has no RDMA port; see trsctl doctor");
	if (!file_exists(prefix_root("/sys/module/rdma_ucm")) && module_load("rdma_ucm"))
		return -ENODEV;
	channel = rdma_create_event_channel();
	if (!channel)
		return log_error(ENODEV, "this host has no usable RDMA port; see trsctl doctor");
	rdma_destroy_event_channel(channel);
	return 0;
}

static int search_host(struct path_search *search, const char *host, const char *transport)
{
	bool allows_tcp = !strings_equal(transport, "rdma"), allows_rdma;
	struct addrinfo *addresses;
	int error;

	if ((is_tcp_path(host) || skip_prefix(host, "gid:")) && !uses_transport(host, transport))
		return log_error(EINVAL, "%s cannot be reached with transport = %s", host,
				 transport);
	if (skip_prefix(host, "gid:"))
		return option_parse(OPT_PATH, host, "", search->paths);
	/* With unusable RDMA devices, this logs the cause and continues with TCP. */
	allows_rdma = uses_transport(host, transport) && !is_tcp_path(host) &&
		      (has_rdma_device() || !allows_tcp) && !check_connection_manager();
	if (!allows_rdma && !allows_tcp)
		return -ENODEV;
	error = look_up_host(host, &addresses);
	if (error)
		return log_error(EHOSTUNREACH, "cannot resolve %s: %s", host, gai_strerror(error));
	search->is_tcp = false;
	if (allows_rdma)
		add_host_paths(search, addresses);
	search->is_tcp = true;
	if (allows_tcp)
		add_host_paths(search, addresses);
	freeaddrinfo(addresses);
	return 0;
}

/* Lists the paths that this host's addresses and routes allow, those of RDMA first. */
int list_candidate_paths(const char *servers, const char *transport, struct list *paths)
{
	struct list hosts = split_string(servers, ","), candidates = {};
	struct path_search search = { .paths = &candidates };
	int result = 0;

	if (getifaddrs(&search.local_addresses))
		return log_error(errno, "cannot list this host's addresses: %m");
	for (size_t i = 0; i < hosts.count && !result; i++)
		result = search_host(&search, hosts.item[i], transport);
	freeifaddrs(search.local_addresses);
	*paths = filter_paths(candidates, "rdma");
	list_merge(paths, candidates);
	if (result || paths->count)
		return result;
	return log_error(ENETUNREACH, "no %s of this host %s %s; see trsctl doctor",
			 strings_equal(transport, "rdma") ? "RDMA port" : "interface",
			 search.has_port ? "has a route to" : "has an address that can reach",
			 servers);
}

struct probe_report {
	struct list reachable;
	struct list messages;	/* one for each unreachable path */
	int error;		/* of the first unreachable path */
};

/* A path that the session has, or whose probe fails for a local reason, counts as reachable. */
static struct probe_report probe_candidates(const struct discovery *request, struct list candidates,
					    int timeout_ms)
{
	struct probe_report report = {};
	struct list unknown = {};
	int *results;

	for (size_t i = 0; i < candidates.count; i++)
		list_add(list_contains(request->session_paths, candidates.item[i]) ?
			 &report.reachable : &unknown, candidates.item[i]);
	results = probe_listeners(unknown, request->ports, timeout_ms);
	for (size_t i = 0; i < unknown.count; i++) {
		const char *path = unknown.item[i];

		if (!is_unreachable(results[i])) {
			list_add(&report.reachable, path);
			continue;
		}
		keep_first_error(&report.error, results[i]);
		list_add(&report.messages,
			 format_string("path %s, port %s: %s", strip_ip_prefixes(path),
				       get_path_port(path, request->ports), strerror(-results[i])));
	}
	return report;
}

/* One reachable path shows that the server has RDMA. The others are then links that are down. */
static bool has_rdma_server(const struct discovery *request, struct list rdma_paths)
{
	struct probe_report report;

	if (filter_paths(request->session_paths, "rdma").count)
		return true;
	report = probe_candidates(request, rdma_paths, PROBE_TIMEOUT_MS);
	if (!report.reachable.count)
		log_notice("%s does not respond over RDMA (%s), so only TCP is used; %s",
			   request->servers, strerror(-report.error),
			   "trsctl path add adds RDMA paths later");
	return report.reachable.count;
}

/* Omits the TCP paths that reach no listener, and all RDMA paths if only TCP reaches one. */
int discover_paths(const struct discovery *request, struct list *paths)
{
	struct list candidates;
	struct probe_report tcp;
	int result = list_candidate_paths(request->servers, request->transport, &candidates);

	if (result)
		return result;
	*paths = filter_paths(candidates, "rdma");
	tcp = probe_candidates(request, filter_paths(candidates, "tcp"),
			       paths->count ? STANDBY_PROBE_TIMEOUT_MS : PROBE_TIMEOUT_MS);
	if (!tcp.reachable.count && paths->count)
		return 0;
	if (!tcp.reachable.count)
		return log_error(-tcp.error, "%s; %s", tcp.messages.item[0],
				 tcp.error == -ECONNREFUSED ?
				 "a server listens on TCP only while it has an export with --tcp" :
				 "check the link and the firewalls");
	if (paths->count && !has_rdma_server(request, *paths))
		*paths = (struct list){};
	for (size_t i = 0; i < tcp.messages.count; i++)
		log_notice("skipping %s", tcp.messages.item[i]);
	list_merge(paths, tcp.reachable);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Conversion of addresses to and from the RDMA CM.
 *
 * On RoCE a GID is an IP address, and the CM resolves it only as one. So a GID is used as such only
 * when an InfiniBand port is on its subnet.
 */
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "../sockaddr.h"
#include "cm_address.h"
#include "device.h"
#include "infiniband.h"

/* Short, since the listener blocks meanwhile. A rejected client retries. */
#define RESOLVE_TIMEOUT_MS	200

void trs_make_wildcard_sockaddr(int family, u16 port, struct sockaddr_storage *ss)
{
	static const struct trs_addr any;

	memset(ss, 0, sizeof(*ss));
	ss->ss_family = family;
	if (family == AF_INET)
		((struct sockaddr_in *)ss)->sin_port = htons(port);
	else if (family == AF_INET6)
		((struct sockaddr_in6 *)ss)->sin6_port = htons(port);
	else
		trs_make_ib_sockaddr(&any, port, TRS_DEFAULT_PKEY, TRS_DEFAULT_TOS, (void *)ss);
}

/* Whether @dst is on an InfiniBand subnet. If so, @src receives the source to reach it from. */
static bool is_infiniband(const struct trs_addr *dst, struct trs_addr *src)
{
	struct trs_ib_source source = { .dst = dst };

	if (dst->kind == TRS_ADDR_GID)
		trs_devices_find_ib_source(&source);
	if (!source.is_on_subnet)
		return false;
	*src = (struct trs_addr) { .kind = TRS_ADDR_GID };
	memcpy(src->bytes, source.gid, sizeof(src->bytes));
	return true;
}

/* Sets route->src if route->dst is on an InfiniBand subnet, which has no IP routes. */
bool trs_rdma_resolve_source(struct trs_route *route)
{
	return is_infiniband(&route->dst, &route->src);
}

int trs_route_to_sockaddrs(const struct trs_route *route, u16 port,
			   const struct trs_link_settings *settings, struct sockaddr_storage *src,
			   struct sockaddr_storage *dst)
{
	struct trs_addr local;
	int err;

	if (is_infiniband(&route->dst, &local)) {
		trs_make_ib_sockaddr(&route->src, 0, settings->pkey, settings->tos, (void *)src);
		trs_make_ib_sockaddr(&route->dst, port, settings->pkey, settings->tos, (void *)dst);
		return 0;
	}
	err = trs_addr_to_sockaddr(&route->src, 0, src) ?:
	      trs_addr_to_sockaddr(&route->dst, port, dst);
	if (!err && src->ss_family == AF_INET6)
		((struct sockaddr_in6 *)src)->sin6_flowinfo = trs_encode_flowinfo(settings->tos);
	return err;
}

/*
 * For a client's @cm_id, between the resolution of its address and that of its route. Returns 0, or
 * the error with which @link has failed.
 *
 * The server needs no setting. On RoCE and InfiniBand its queue pair takes the traffic class from
 * the CM's request, and iWARP adapters take it from the SYN.
 */
int trs_apply_link_settings(struct trs_link *link, struct rdma_cm_id *cm_id)
{
	u16 pkey = ib_addr_get_pkey(&cm_id->route.addr.dev_addr), index;

	if (link->settings.tos != TRS_DEFAULT_TOS)
		rdma_set_service_type(cm_id, link->settings.tos);
	if (!rdma_protocol_ib(cm_id->device, cm_id->port_num))
		return 0;
	if (!trs_pkey_matches_option(pkey, link->settings.pkey))
		return trs_link_fail(link, -EADDRNOTAVAIL,
				     "the source's IPoIB interface has pkey 0x%04x, not pkey=0x%04x",
				     pkey, link->settings.pkey);
	if (ib_find_cached_pkey(cm_id->device, cm_id->port_num, pkey, &index))
		return trs_link_fail(link, -EADDRNOTAVAIL,
				     "port %u of %s is not a member of the partition pkey=0x%04x",
				     cm_id->port_num, dev_name(&cm_id->device->dev), pkey);
	return 0;
}

static void from_cm_sockaddr(struct trs_addr *addr, const struct sockaddr_storage *ss, int ifindex)
{
	if (ss->ss_family != AF_IB) {
		trs_addr_from_sockaddr(addr, ss, ifindex);
		return;
	}
	*addr = (struct trs_addr) { .kind = TRS_ADDR_GID };
	memcpy(addr->bytes, ((struct sockaddr_ib *)ss)->sib_addr.sib_raw, sizeof(addr->bytes));
}

void trs_route_from_cm(struct trs_route *route, const struct rdma_cm_id *cm_id, bool is_server)
{
	const struct rdma_addr *addresses = &cm_id->route.addr;

	from_cm_sockaddr(&route->src, is_server ? &addresses->dst_addr : &addresses->src_addr,
			 TRS_NO_SCOPE);
	from_cm_sockaddr(&route->dst, is_server ? &addresses->src_addr : &addresses->dst_addr,
			 addresses->dev_addr.bound_dev_if);
	route->transport = TRS_TRANSPORT_RDMA;
}

struct resolution {
	struct completion done;
	int status;
};

static void complete_resolution(int status, struct sockaddr *src, struct rdma_dev_addr *dev_addr,
				void *context)
{
	struct resolution *resolution = context;

	resolution->status = status;
	complete(&resolution->done);
}

/* Resolves the remote IP address to @gid, from IPoIB's neighbour table or else the network. */
static bool resolve_peer_gid(struct rdma_cm_id *cm_id, union ib_gid *gid)
{
	struct rdma_addr *addresses = &cm_id->route.addr;
	struct rdma_dev_addr dev_addr = {
		.net = &init_net,
		.bound_dev_if = addresses->dev_addr.bound_dev_if,
	};
	struct resolution resolution;

	init_completion(&resolution.done);
	if (rdma_resolve_ip((struct sockaddr *)&addresses->src_addr,
			    (struct sockaddr *)&addresses->dst_addr, &dev_addr, RESOLVE_TIMEOUT_MS,
			    complete_resolution, false, &resolution))
		return false;
	wait_for_completion(&resolution.done);
	if (resolution.status || dev_addr.dev_type != ARPHRD_INFINIBAND)
		return false;
	rdma_addr_get_dgid(&dev_addr, gid);
	return true;
}

/*
 * For a connect request from @addr. Returns false if @addr is not the sender's. The CM does not
 * verify the client's IP address, but packets go to its GID. May sleep.
 */
bool trs_origin_from_cm(struct trs_origin *origin, struct rdma_cm_id *cm_id,
			const struct trs_addr *addr)
{
	const struct sa_path_rec *path = cm_id->route.path_rec;
	union ib_gid owner;
	bool is_resolved;

	if (rdma_protocol_ib(cm_id->device, cm_id->port_num)) {
		is_resolved = addr->kind != TRS_ADDR_GID && resolve_peer_gid(cm_id, &owner);
		trs_init_infiniband_origin(origin, addr, path->dgid.raw,
					   is_resolved ? owner.raw : NULL);
		return true;
	}
	/* On RoCE the GID is the IP address, and on iWARP TCP has checked that. */
	*origin = (struct trs_origin) { .addr = *addr, .is_verified = true };
	return !rdma_protocol_roce(cm_id->device, cm_id->port_num) ||
	       !memcmp(path->dgid.raw, addr->bytes, sizeof(addr->bytes));
}

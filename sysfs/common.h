/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the client's and the server's sysfs files have in common. */
#ifndef TRS_SYSFS_COMMON_H
#define TRS_SYSFS_COMMON_H

#include "../transport/registry.h"
#include "../transport/sockaddr.h"
#include "counters.h"
#include "last_error.h"
#include "objects.h"
#include "options.h"

#define TRS_ATTR_RO(_name)	struct kobj_attribute _name##_attr = __ATTR_RO(_name)
#define TRS_ATTR_WO(_name)	struct kobj_attribute _name##_attr = __ATTR_WO(_name)
#define TRS_ATTR_RW(_name)	struct kobj_attribute _name##_attr = __ATTR_RW(_name)

static inline ssize_t trs_addr_show(const struct trs_route *route, const struct trs_addr *addr,
				    char *page)
{
	char text[TRS_ADDR_TEXT_SIZE];

	return sysfs_emit(page, "%s\n", trs_format_endpoint(route->transport, addr, text));
}

static inline ssize_t trs_transport_show(const struct trs_route *route, char *page)
{
	return sysfs_emit(page, "%s\n", trs_get_transport_name(route->transport));
}

#endif

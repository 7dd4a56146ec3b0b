// SPDX-License-Identifier: GPL-2.0-or-later
/* /sys/class/trs-server/ctl/listen */
#include <linux/module.h>
#include <linux/slab.h>

#include "../../blkdev/server/listeners.h"
#include "../common.h"
#include "listen.h"

static ssize_t listen_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct trs_listen_addresses *addresses = kmalloc(sizeof(*addresses), GFP_KERNEL);
	const struct trs_listen_address *entry;
	char text[TRS_ADDR_TEXT_SIZE];
	int len = 0;

	if (!addresses)
		return -ENOMEM;
	trs_get_listen_addresses(addresses);
	for (entry = addresses->entries; entry < addresses->entries + addresses->count; entry++) {
		trs_format_endpoint(entry->is_tcp_only ? TRS_TRANSPORT_TCP : TRS_TRANSPORT_RDMA,
				    &entry->addr, text);
		len += sysfs_emit_at(page, len, "%s\n", text);
	}
	kfree(addresses);
	return len ?: sysfs_emit(page, "any\n");
}

static int parse_addresses(char *text, struct trs_listen_addresses *addresses,
			   struct trs_error *error)
{
	const char *error_message;
	char *word;

	if (!strcmp(text, "any"))
		return 0;
	while ((word = strsep(&text, " \t\r\n"))) {
		error_message = *word ? trs_add_listen_address(addresses, word) : NULL;
		if (error_message)
			return trs_set_error(error, -EINVAL, "address \"%.128s\" %s", word,
					     error_message);
	}
	return addresses->count ? 0 :
	       trs_set_error(error, -EINVAL, "the list is empty: expected addresses or \"any\"");
}

static int set_addresses(void *unused, char *text, struct trs_error *error)
{
	struct trs_listen_addresses *addresses = kzalloc(sizeof(*addresses), GFP_KERNEL);
	int err;

	if (!addresses)
		return -ENOMEM;
	err = parse_addresses(text, addresses, error) ?: trs_set_listen_addresses(addresses, error);
	kfree(addresses);
	return err;
}

static ssize_t listen_store(struct device *dev, struct device_attribute *attr, const char *page,
			    size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, set_addresses, NULL, page, len);
}

struct device_attribute trs_listen_attr = __ATTR_RW(listen);

// SPDX-License-Identifier: GPL-2.0-or-later
/* /sys/class/trs-server/ctl/exports/NAME */
#include <linux/module.h>

#include "../../blkdev/server/access.h"
#include "../../blkdev/server/admin.h"
#include "../../blkdev/server/backend.h"
#include "../../blkdev/server/listeners.h"
#include "../../blkdev/server/queue.h"
#include "../../blkdev/server/registry.h"
#include "../../blkdev/server/state.h"
#include "../../blkdev/server/status.h"
#include "../common.h"
#include "../listing.h"
#include "export.h"
#include "limits.h"
#include "reservation.h"

struct listing {
	char *page;
	int len;
};

static struct trs_export *to_export(struct kobject *kobj)
{
	return trs_sysfs_get_object(kobj);
}

static ssize_t device_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", to_export(kobj)->device);
}
static TRS_ATTR_RO(device);

static ssize_t backend_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", to_export(kobj)->backend->name);
}
static TRS_ATTR_RO(backend);

static ssize_t uuid_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%pUb\n", &to_export(kobj)->uuid);
}
static TRS_ATTR_RO(uuid);

static ssize_t size_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%llu\n",
			  le64_to_cpu(READ_ONCE(to_export(kobj)->device_info.size)));
}
static TRS_ATTR_RO(size);

static ssize_t access_mode_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", READ_ONCE(to_export(kobj)->read_only) ? "ro" : "rw");
}

const char *trs_parse_export_access(const char *value, void *field)
{
	if (trs_parse_access(value, field) || *(enum trs_access *)field > TRS_ACCESS_RW)
		return "is not ro or rw";
	return NULL;
}

static int set_access_mode(void *export, char *text, struct trs_error *error)
{
	enum trs_access access;
	const char *error_message = trs_parse_export_access(text, &access);

	if (error_message)
		return trs_set_error(error, -EINVAL, "value \"%.64s\" %s", text, error_message);
	return trs_export_set_read_only(export, access == TRS_ACCESS_RO, error);
}

static ssize_t access_mode_store(struct kobject *kobj, struct kobj_attribute *attr,
				 const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, set_access_mode, to_export(kobj), page, len);
}
static TRS_ATTR_RW(access_mode);

static ssize_t rnbd_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", to_export(kobj)->allow_list.rnbd);
}
static TRS_ATTR_RO(rnbd);

static ssize_t tcp_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", READ_ONCE(to_export(kobj)->allow_list.tcp));
}

static int parse_flag(const char *text, bool *flag, struct trs_error *error)
{
	const char *error_message = trs_parse_flag(text, flag);

	return error_message ?
	       trs_set_error(error, -EINVAL, "value \"%.64s\" %s", text, error_message) : 0;
}

static int set_tcp(void *export, char *text, struct trs_error *error)
{
	bool admits_tcp;

	return parse_flag(text, &admits_tcp, error) ?:
	       trs_export_set_tcp(export, admits_tcp, error);
}

static ssize_t tcp_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			 size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, set_tcp, to_export(kobj), page, len);
}
static TRS_ATTR_RW(tcp);

static ssize_t tls_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", READ_ONCE(to_export(kobj)->allow_list.tls));
}

static int set_tls(void *export, char *text, struct trs_error *error)
{
	bool requires_tls;

	return parse_flag(text, &requires_tls, error) ?:
	       trs_export_set_tls(export, requires_tls, error);
}

static ssize_t tls_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			 size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, set_tls, to_export(kobj), page, len);
}
static TRS_ATTR_RW(tls);

static ssize_t shared_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", READ_ONCE(to_export(kobj)->shared));
}

static int set_shared(void *export, char *text, struct trs_error *error)
{
	bool is_shared;

	return parse_flag(text, &is_shared, error) ?:
	       trs_export_set_shared(export, is_shared, error);
}

static ssize_t shared_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			    size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, set_shared, to_export(kobj), page, len);
}
static TRS_ATTR_RW(shared);

static ssize_t state_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct trs_export *export = to_export(kobj);

	if (trs_export_get_state(export) == TRS_EXPORT_NO_DEVICE)
		return sysfs_emit(page, "removed\n");
	if (!export->read_only && trs_export_device_is_read_only(export))
		return sysfs_emit(page, "read-only\n");
	return sysfs_emit(page, "ok\n");
}
static TRS_ATTR_RO(state);

static ssize_t blocked_requests_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", trs_queues_count_blocked(to_export(kobj)));
}
static TRS_ATTR_RO(blocked_requests);

static ssize_t data_loss_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", trs_export_has_data_loss(to_export(kobj)));
}

static int acknowledge_loss(void *export, char *text, struct trs_error *error)
{
	if (strcmp(text, "0"))
		return trs_set_error(error, -EINVAL, "value \"%.64s\" is not 0", text);
	return trs_export_acknowledge_loss(export, error);
}

static ssize_t data_loss_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			       size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, acknowledge_loss, to_export(kobj), page, len);
}
static TRS_ATTR_RW(data_loss);

static void emit_rule(void *context, const char *rule)
{
	struct listing *listing = context;

	listing->len += sysfs_emit_at(listing->page, listing->len, "%s\n", rule);
}

static ssize_t allow_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct listing listing = { .page = page };

	trs_export_list_rules(to_export(kobj), emit_rule, &listing);
	return listing.len;
}

static int add_rule(void *export, char *text, struct trs_error *error)
{
	return trs_add_rule(export, text, error);
}

static ssize_t allow_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			   size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, add_rule, to_export(kobj), page, len);
}
static TRS_ATTR_RW(allow);

static int remove_rule(void *export, char *text, struct trs_error *error)
{
	return trs_remove_rule(export, text, error);
}

static ssize_t deny_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			  size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, remove_rule, to_export(kobj), page, len);
}
static TRS_ATTR_WO(deny);

static void emit_client(void *listing, const struct trs_export_client *client)
{
	trs_listing_add_line(listing, "%pUb %s %s %s %s", client->host_id,
			     client->hostname[0] ? client->hostname : "-", client->sessname,
			     trs_get_access_name(client->access),
			     client->is_connected ? "connected" : "away");
}

static void clients_list(struct kobject *kobj, struct trs_sysfs_listing *listing)
{
	trs_export_list_clients(to_export(kobj), emit_client, listing);
}

TRS_LISTING_ATTR(clients);

/* Stores the nil UUID for "all". */
static int parse_host_id(const char *text, uuid_t *host_id, struct trs_error *error)
{
	*host_id = uuid_null;
	if (strcmp(text, "all") && trs_parse_uuid(text, host_id))
		return trs_set_error(error, -EINVAL, "\"%.64s\" is not a host ID or \"all\"", text);
	return 0;
}

static int revoke_writer(void *export, char *text, struct trs_error *error)
{
	uuid_t host_id;

	return parse_host_id(text, &host_id, error) ?: trs_export_revoke(export, &host_id, error);
}

static ssize_t revoke_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			    size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, revoke_writer, to_export(kobj), page, len);
}
static TRS_ATTR_WO(revoke);

static void emit_host_id(void *context, const uuid_t *host_id)
{
	struct listing *listing = context;

	listing->len += sysfs_emit_at(listing->page, listing->len, "%pUb\n", host_id);
}

static ssize_t revoked_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct listing listing = { .page = page };

	trs_export_list_revoked_hosts(to_export(kobj), emit_host_id, &listing);
	return listing.len;
}
static TRS_ATTR_RO(revoked);

static int readmit_host(void *export, char *text, struct trs_error *error)
{
	uuid_t host_id;

	return parse_host_id(text, &host_id, error) ?: trs_export_readmit(export, &host_id, error);
}

static ssize_t readmit_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			     size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, readmit_host, to_export(kobj), page, len);
}
static TRS_ATTR_WO(readmit);

static int rescan_device(void *export, char *text, struct trs_error *error)
{
	if (trs_expect_one(text, error))
		return -EINVAL;
	trs_export_rescan(export);
	return 0;
}

static ssize_t rescan_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			    size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, rescan_device, to_export(kobj), page, len);
}
static TRS_ATTR_WO(rescan);

static struct attribute *export_attrs[] = {
	&device_attr.attr,
	&backend_attr.attr,
	&uuid_attr.attr,
	&size_attr.attr,
	&access_mode_attr.attr,
	&shared_attr.attr,
	&rnbd_attr.attr,
	&tcp_attr.attr,
	&tls_attr.attr,
	&state_attr.attr,
	&blocked_requests_attr.attr,
	&data_loss_attr.attr,
	&allow_attr.attr,
	&deny_attr.attr,
	&revoke_attr.attr,
	&revoked_attr.attr,
	&readmit_attr.attr,
	&rescan_attr.attr,
	NULL
};

static TRS_BIN_CONST struct bin_attribute *export_listings[] = {
	&clients_attr,
	NULL
};

static const struct attribute_group export_group = {
	.attrs = export_attrs,
	.bin_attrs = export_listings,
};

const struct attribute_group *trs_export_groups[] = {
	&export_group,
	&trs_export_limits_group,
	&trs_reservation_group,
	NULL
};

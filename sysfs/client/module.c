// SPDX-License-Identifier: GPL-2.0-or-later
/* The module trs_client: its entry points, and /sys/class/trs-client/ctl. */
#include <linux/module.h>
#include <linux/slab.h>

#include "../../blkdev/client/queue.h"
#include "../../transport/event.h"
#include "../../transport/registry.h"
#include "discovery.h"
#include "disk.h"
#include "event.h"
#include "path.h"
#include "session.h"

static struct trs_sysfs_device *ctl;

static const struct trs_disk_sysfs_ops sysfs_ops = {
	.session = {
		.complete = trs_disk_complete,
		.session_added = trs_session_sysfs_add,
		.session_removed = trs_session_sysfs_remove,
		.path_added = trs_path_sysfs_add,
		.path_removed = trs_path_sysfs_remove,
	},
	.disk_added = trs_disk_sysfs_add,
	.disk_removed = trs_disk_sysfs_remove,
};

static const char *parse_sessname(const char *value, void *field)
{
	return trs_check_session_name(value) ?: trs_parse_text(value, field);
}

static const char *parse_device_path(const char *value, void *field)
{
	return trs_check_device_path(value) ?: trs_parse_text(value, field);
}

static const char *parse_route(const char *value, void *field)
{
	struct trs_session_config *config = field;

	if (config->nr_routes == TRS_MAX_PATHS)
		return "exceeds the limit of " __stringify(TRS_MAX_PATHS) " paths";
	return trs_parse_path(value, &config->routes[config->nr_routes++]);
}

static bool parse_int(const char *value, int *field, int min_value, int max_value)
{
	return !kstrtoint(value, 10, field) && *field >= min_value && *field <= max_value;
}

static const char *parse_port(const char *value, void *field)
{
	return parse_int(value, field, 1, U16_MAX) ? NULL : "is not from 1 to 65535";
}

static const char *parse_queues(const char *value, void *field)
{
	return parse_int(value, field, 1, TRS_MAX_QUEUES) ? NULL :
	       "is not from 1 to " __stringify(TRS_MAX_QUEUES);
}

static const char *parse_poll_queues(const char *value, void *field)
{
	return parse_int(value, field, 0, TRS_MAX_QUEUES) ? NULL :
	       "is not from 0 to " __stringify(TRS_MAX_QUEUES);
}

static const char *parse_heartbeat_timeout(const char *value, void *field)
{
	if (parse_int(value, field, TRS_MIN_HEARTBEAT_TIMEOUT_MS, TRS_MAX_HEARTBEAT_TIMEOUT_MS))
		return NULL;
	return "is not from " __stringify(TRS_MIN_HEARTBEAT_TIMEOUT_MS) " to "
	       __stringify(TRS_MAX_HEARTBEAT_TIMEOUT_MS);
}

static const char *parse_tos(const char *value, void *field)
{
	return parse_int(value, field, TRS_DEFAULT_TOS, TRS_MAX_TOS) ? NULL :
	       "is not from 0 to " __stringify(TRS_MAX_TOS) ", or -1 for the default";
}

static const char *parse_optional_flag(const char *value, void *field)
{
	bool is_enabled = false;
	const char *error_message = trs_parse_flag(value, &is_enabled);

	*(int *)field = is_enabled;
	return error_message;
}

static const char *parse_max_io(const char *value, void *field)
{
	static_assert(TRS_MAX_IO == 1048576);
	if (!parse_int(value, field, 1, TRS_MAX_IO))
		return "is not from one page to 1048576 bytes";
	return PAGE_ALIGNED(*(int *)field) ? NULL : "is not a multiple of the page size";
}

#define FIELD(member)	offsetof(struct trs_map_config, member)

static const struct trs_option map_options[] = {
	{ "sessname", parse_sessname, FIELD(session.name), TRS_OPTION_REQUIRED },
	{ "path", parse_route, FIELD(session), TRS_OPTION_REPEATS },
	{ "device_path", parse_device_path, FIELD(export), TRS_OPTION_REQUIRED },
	{ "dest_port", parse_port, FIELD(session.port) },
	{ "tcp_port", parse_port, FIELD(session.tcp_port) },
	{ "tos", parse_tos, FIELD(session.tos) },
	{ "pkey", trs_parse_pkey, FIELD(session.pkey) },
	{ "digest", parse_optional_flag, FIELD(session.digest) },
	{ "tls", parse_optional_flag, FIELD(session.tls) },
	{ "max_io", parse_max_io, FIELD(session.max_io) },
	{ "access_mode", trs_parse_access, FIELD(access) },
	{ "uuid", trs_parse_uuid, FIELD(uuid) },
	{ "host_disk", trs_parse_flag, FIELD(host_disk) },
	{ "readmit", trs_parse_flag, FIELD(readmit) },
	{ "no_path_timeout", trs_parse_disk_timeout, FIELD(no_path_timeout) },
	{ "mirror_leg", trs_parse_flag, FIELD(mirror_leg) },
	{ "host_id", trs_parse_uuid, FIELD(session.host_id) },
	{ "key", trs_parse_text, FIELD(session.key) },
	{ "nr_queues", parse_queues, FIELD(session.nr_queues) },
	{ "nr_poll_queues", parse_poll_queues, FIELD(session.nr_poll_queues) },
	{ "heartbeat_timeout_ms", parse_heartbeat_timeout, FIELD(session.heartbeat_timeout_ms) },
	{ }
};

static const struct trs_option list_options[] = {
	{ "path", parse_route, FIELD(session), TRS_OPTION_REPEATS | TRS_OPTION_REQUIRED },
	{ "dest_port", parse_port, FIELD(session.port) },
	{ "tcp_port", parse_port, FIELD(session.tcp_port) },
	{ "tos", parse_tos, FIELD(session.tos) },
	{ "pkey", trs_parse_pkey, FIELD(session.pkey) },
	{ "tls", parse_optional_flag, FIELD(session.tls) },
	{ "key", trs_parse_text, FIELD(session.key) },
	{ }
};

static int check_routes_differ(const struct trs_session_config *config, struct trs_error *error)
{
	char text[TRS_ROUTE_TEXT_SIZE];
	unsigned int i, j;

	for (i = 0; i < config->nr_routes; i++) {
		for (j = 0; j < i; j++) {
			if (trs_route_equal(&config->routes[i], &config->routes[j]))
				return trs_set_error(error, -EEXIST, "path %s is given twice",
						     trs_format_route(&config->routes[i], text));
		}
	}
	return 0;
}

static int map_device(void *unused, char *text, struct trs_error *error)
{
	struct trs_map_config *config = kvzalloc(sizeof(*config), GFP_KERNEL);
	int err;

	if (!config)
		return -ENOMEM;
	config->access = TRS_ACCESS_RW;
	config->no_path_timeout = TRS_INHERIT_TIMEOUT;
	config->session.nr_poll_queues = -1;
	config->session.tos = -1;
	config->session.digest = -1;
	config->session.tls = -1;
	err = trs_parse_options(text, map_options, config, error) ?:
	      check_routes_differ(&config->session, error) ?: trs_map(config, &sysfs_ops, error);
	kvfree(config);
	return err;
}

static ssize_t map_device_store(struct device *dev, struct device_attribute *attr,
				const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, map_device, NULL, page, len);
}
static DEVICE_ATTR_WO(map_device);

static ssize_t emit_event_store(struct device *dev, struct device_attribute *attr,
				const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, trs_emit_mirror_event, NULL, page, len);
}
static DEVICE_ATTR_WO(emit_event);

static int list_exports(void *list, char *text, struct trs_error *error)
{
	struct trs_map_config *config = kvzalloc(sizeof(*config), GFP_KERNEL);
	int err;

	if (!config)
		return -ENOMEM;
	config->session.tos = -1;
	config->session.digest = -1;
	err = trs_parse_options(text, list_options, config, error) ?:
	      trs_export_list_fetch(list, &config->session, error);
	kvfree(config);
	return err;
}

static ssize_t list_exports_write(struct file *file, struct kobject *kobj,
				  TRS_BIN_CONST struct bin_attribute *attr, char *buffer,
				  loff_t offset, size_t len)
{
	struct trs_export_list list = { .file = file, .start = offset + len };

	trs_export_list_forget(file);
	return trs_store(THIS_MODULE, &attr->attr, list_exports, &list, buffer, len);
}

static struct bin_attribute list_exports_attr = {
	.attr = { .name = "list_exports", .mode = 0600 },
	.read = trs_export_list_read,
	.write = list_exports_write,
};

static struct device_attribute dev_attr_last_error =
	__ATTR(last_error, 0444, trs_last_error_show, NULL);

static struct attribute *ctl_attrs[] = {
	&dev_attr_map_device.attr,
	&dev_attr_emit_event.attr,
	&dev_attr_last_error.attr,
	NULL
};

static TRS_BIN_CONST struct bin_attribute *ctl_bin_attrs[] = { &list_exports_attr, NULL };
static const struct attribute_group ctl_group = { .attrs = ctl_attrs, .bin_attrs = ctl_bin_attrs };
__ATTRIBUTE_GROUPS(ctl);

static int __init client_init(void)
{
	int err = class_register(&trs_client_class);

	if (err)
		return err;
	trs_transports_get();
	trs_sessions_init();
	ctl = trs_sysfs_device_add(&trs_client_class, "ctl", NULL, ctl_groups, NULL);
	if (IS_ERR(ctl)) {
		trs_transports_put();
		class_unregister(&trs_client_class);
		return PTR_ERR(ctl);
	}
	trs_events_start(TRS_EVENT_CLIENT, &ctl->dev.kobj);
	return 0;
}
module_init(client_init);

static void __exit client_exit(void)
{
	trs_events_stop(TRS_EVENT_CLIENT);
	trs_sysfs_device_remove(ctl);
	trs_export_lists_free();
	trs_unmap_all();
	class_unregister(&trs_client_class);
	/* Links are freed from RCU callbacks. */
	rcu_barrier();
	trs_transports_put();
}
module_exit(client_exit);

MODULE_DESCRIPTION("trs: multipath network block device, client");
MODULE_LICENSE("GPL");
MODULE_VERSION(TRS_VERSION);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The module trs_server: its parameters and entry points, and /sys/class/trs-server/ctl. */
#include <linux/module.h>

#include "../../blkdev/server/export.h"
#include "../../blkdev/server/server.h"
#include "../../transport/event.h"
#include "../common.h"
#include "export.h"
#include "export_stats.h"
#include "listen.h"
#include "path.h"
#include "session.h"

static struct trs_sysfs_device *ctl;

static void export_removed(struct trs_export *export)
{
	trs_export_stats_sysfs_remove(export);
	trs_sysfs_node_remove(export->sysfs_node);
}

static int export_added(struct trs_export *export)
{
	int err;

	export->sysfs_node = trs_sysfs_node_add(ctl->children, export->name, export,
						trs_export_groups);
	if (IS_ERR(export->sysfs_node))
		return PTR_ERR(export->sysfs_node);
	err = trs_export_stats_sysfs_add(export);
	if (err)
		export_removed(export);
	return err;
}

static struct trs_server_config server = {
	.ports = {
		[TRS_TRANSPORT_RDMA] = TRS_DEFAULT_PORT,
		[TRS_TRANSPORT_TCP] = TRS_DEFAULT_TCP_PORT,
	},
	.session_sysfs_ops = {
		.session_added = trs_server_session_sysfs_add,
		.session_removed = trs_server_session_sysfs_remove,
		.path_added = trs_server_path_sysfs_add,
		.path_removed = trs_server_path_sysfs_remove,
	},
	.export_added = export_added,
	.export_removed = export_removed,
	.client_added = trs_client_stats_sysfs_add,
	.client_removed = trs_client_stats_sysfs_remove,
};

static char *state_dir = "/var/lib/trs";

module_param_named(port, server.ports[TRS_TRANSPORT_RDMA], ushort, 0444);
MODULE_PARM_DESC(port, "RDMA port to listen on (default 1234)");
module_param_named(tcp_port, server.ports[TRS_TRANSPORT_TCP], ushort, 0444);
MODULE_PARM_DESC(tcp_port, "TCP port to listen on while an export has tcp=1 (default 1236)");
module_param(state_dir, charp, 0444);
MODULE_PARM_DESC(state_dir, "Directory for the exports' metadata files (default /var/lib/trs)");

static const char *parse_name(const char *value, void *field)
{
	return trs_check_export_name(value) ?: trs_parse_text(value, field);
}

static const char *parse_device(const char *value, void *field)
{
	return trs_check_device_path(value) ?: trs_parse_text(value, field);
}

/* config->rules holds TRS_MAX_RULES + 1 entries, so that add_rule() reports the limit. */
static const char *parse_rule(const char *value, void *field)
{
	struct trs_export_config *config = field;

	if (config->nr_rules == ARRAY_SIZE(config->rules))
		return "exceeds the maximum of " __stringify(TRS_MAX_RULES) " rules";
	config->rules[config->nr_rules++] = value;
	return NULL;
}

#define FIELD(member)	offsetof(struct trs_export_config, member)

static const struct trs_option export_options[] = {
	{ "name", parse_name, FIELD(name), TRS_OPTION_REQUIRED },
	{ "device", parse_device, FIELD(device), TRS_OPTION_REQUIRED },
	{ "uuid", trs_parse_uuid, FIELD(uuid) },
	{ "access_mode", trs_parse_export_access, FIELD(access) },
	{ "shared", trs_parse_flag, FIELD(shared) },
	{ "allow", parse_rule, 0, TRS_OPTION_REPEATS },
	{ "rnbd", trs_parse_flag, FIELD(rnbd) },
	{ "tcp", trs_parse_flag, FIELD(tcp) },
	{ "tls", trs_parse_flag, FIELD(tls) },
	{ "max_iops", trs_parse_max_iops, FIELD(limits.max_iops) },
	{ "max_bandwidth", trs_parse_max_bandwidth, FIELD(limits.max_bandwidth) },
	{ }
};

static int add_export(void *unused, char *text, struct trs_error *error)
{
	struct trs_export_config config = { .access = TRS_ACCESS_RW };

	return trs_parse_options(text, export_options, &config, error) ?:
	       trs_export_add(&config, error);
}

static ssize_t add_export_store(struct device *dev, struct device_attribute *attr,
				const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, add_export, NULL, page, len);
}
static DEVICE_ATTR_WO(add_export);

static int remove_export(void *unused, char *text, struct trs_error *error)
{
	return trs_export_remove(text, error);
}

static ssize_t remove_export_store(struct device *dev, struct device_attribute *attr,
				   const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, remove_export, NULL, page, len);
}
static DEVICE_ATTR_WO(remove_export);

static struct device_attribute dev_attr_last_error =
	__ATTR(last_error, 0444, trs_last_error_show, NULL);

static struct attribute *ctl_attrs[] = {
	&dev_attr_add_export.attr,
	&dev_attr_remove_export.attr,
	&trs_listen_attr.attr,
	&dev_attr_last_error.attr,
	NULL
};
ATTRIBUTE_GROUPS(ctl);

static int __init server_init(void)
{
	int err;

	if (!server.ports[TRS_TRANSPORT_RDMA] || !server.ports[TRS_TRANSPORT_TCP]) {
		pr_err("%s (0) is outside the range 1 to %d\n",
		       server.ports[TRS_TRANSPORT_RDMA] ? "tcp_port" : "port", TRS_MAX_PORT);
		return -EINVAL;
	}
	if (state_dir[0] != '/') {
		pr_err("state_dir (%s) is not an absolute path\n", state_dir);
		return -EINVAL;
	}
	server.state_dir = state_dir;
	err = trs_server_start(&server);
	if (err)
		return err;
	err = class_register(&trs_server_class);
	if (!err) {
		ctl = trs_sysfs_device_add(&trs_server_class, "ctl", NULL, ctl_groups, "exports");
		if (!IS_ERR(ctl)) {
			trs_events_start(TRS_EVENT_SERVER, &ctl->dev.kobj);
			return 0;
		}
		err = PTR_ERR(ctl);
		class_unregister(&trs_server_class);
	}
	trs_server_stop();
	return err;
}
module_init(server_init);

static void __exit server_exit(void)
{
	trs_server_stop();
	trs_events_stop(TRS_EVENT_SERVER);
	trs_sysfs_device_remove(ctl);
	class_unregister(&trs_server_class);
}
module_exit(server_exit);

MODULE_DESCRIPTION("trs: multipath network block device, server");
MODULE_LICENSE("GPL");
MODULE_VERSION(TRS_VERSION);

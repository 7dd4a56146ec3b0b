// SPDX-License-Identifier: GPL-2.0-or-later
/* An export's writers: revoke and readmit, their lost writes, and their reservation. */
#include "commands/command.h"
#include "commands/export.h"
#include "config/runtime.h"
#include "config/value.h"
#include "driver/sysfs.h"
#include "util/file.h"
#include "util/log.h"

struct list export_list_revoked(const char *name)
{
	return split_string(read_attribute(get_export_dir(name), "revoked"), "\n");
}

static int check_export_attribute(const char *name, const char *attribute_name)
{
	if (!validate_export_name(name) || !file_exists(get_export_dir(name)))
		return log_error(ENOENT, "export %s does not exist", name);
	if (!has_attribute(get_export_dir(name), attribute_name))
		return log_error(EOPNOTSUPP, "the loaded trs_server has no \"%s\" attribute; %s",
				 attribute_name, "it is outdated, see trsctl doctor");
	return 0;
}

/* Records each writer's host name, because the driver lists revoked hosts by ID alone. */
static struct list find_and_record_writers(const char *name, const char *hostname)
{
	struct list clients = split_string(read_attribute(get_export_dir(name), "clients"), "\n"),
		    ids = {};

	for (size_t i = 0; i < clients.count; i++) {
		struct list columns = split_string(clients.item[i], " ");

		if (columns.count <= COLUMN_ACCESS_MODE ||
		    strings_equal(columns.item[COLUMN_ACCESS_MODE], "ro"))
			continue;
		/* A failure is reported, but must not prevent the revoke. */
		runtime_write(RUNTIME_HOSTNAME, columns.item[COLUMN_HOST_ID],
			      columns.item[COLUMN_HOSTNAME]);
		if (strings_equal(columns.item[COLUMN_HOSTNAME], hostname))
			list_add_unique(&ids, columns.item[COLUMN_HOST_ID]);
	}
	return ids;
}

static struct list find_revoked_hosts(const char *name, const char *hostname)
{
	struct list revoked = export_list_revoked(name), ids = {};

	for (size_t i = 0; i < revoked.count; i++)
		if (strings_equal(runtime_read(RUNTIME_HOSTNAME, revoked.item[i]), hostname))
			list_add(&ids, revoked.item[i]);
	return ids;
}

/* Clients choose their own host names, so a name is accepted only if @ids has exactly one entry. */
static int select_host(const char *name, const char *host_type, struct list ids, const char **host)
{
	if (strings_equal(*host, "all") || normalize_uuid(*host)) {
		*host = normalize_uuid(*host) ?: *host;
		return 0;
	}
	if (!ids.count)
		return log_error(ENOENT, "%s has no %s named %s; see trsctl status", name,
				 host_type, *host);
	if (ids.count > 1)
		return log_error(EINVAL, "multiple %ss are named %s; specify one of %s",
				 host_type, *host, join_strings(ids, ", "));
	*host = ids.item[0];
	return 0;
}

int cmd_revoke(struct list arguments, struct settings *)
{
	const char *name = arguments.item[0], *host = arguments.item[1];
	int result = check_export_attribute(name, "revoke");
	struct list ids;

	if (result)
		return result;
	ids = find_and_record_writers(name, host);
	if (!ids.count)
		ids = find_revoked_hosts(name, host);
	return select_host(name, "writer", ids, &host) ?:
	       convert_to_local_error(write_attribute(get_export_dir(name), "revoke", host));
}

int cmd_readmit(struct list arguments, struct settings *)
{
	const char *name = arguments.item[0], *host = arguments.item[1];

	return check_export_attribute(name, "readmit") ?:
	       select_host(name, "revoked host", find_revoked_hosts(name, host), &host) ?:
	       convert_to_local_error(write_attribute(get_export_dir(name), "readmit", host));
}

int cmd_acknowledge(struct list arguments, struct settings *)
{
	const char *name = arguments.item[0];

	return check_export_attribute(name, "data_loss") ?:
	       convert_to_local_error(write_attribute(get_export_dir(name), "data_loss", "0"));
}

int cmd_clear_reservation(struct list arguments, struct settings *)
{
	const char *name = arguments.item[0];

	return check_export_attribute(name, "clear_reservation") ?:
	       convert_to_local_error(write_attribute(get_export_dir(name), "clear_reservation",
						      "1"));
}

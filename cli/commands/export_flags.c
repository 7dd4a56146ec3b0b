// SPDX-License-Identifier: GPL-2.0-or-later
/* An export's options shared, tcp and tls, which can change while it runs. tls implies tcp. */
#include "commands/export_flags.h"
#include "driver/module.h"
#include "driver/ports.h"
#include "driver/tls.h"
#include "util/log.h"

/* For a new export. A trs_server from before TCP may still be loaded after an upgrade. */
bool should_enable_tcp(const struct settings *requested)
{
	return !settings_get(requested, OPT_TCP) && !settings_is_enabled(requested, OPT_TLS) &&
	       !has_rdma_device() && *get_server_tcp_port();
}

/* Omits the defaults, which older modules would reject as unknown options. */
const char *format_flag_options(const struct settings *requested)
{
	return format_string("%s%s", settings_is_enabled(requested, OPT_SHARED) ? " shared=1" : "",
			     settings_is_enabled(requested, OPT_TLS) ? " tls=1" :
			     settings_is_enabled(requested, OPT_TCP) ? " tcp=1" : "");
}

static bool is_flag_different(const char *name, const struct settings *expected, enum option_id id)
{
	return settings_get(expected, id) && settings_is_enabled(expected, id) !=
		is_attribute_set(get_export_dir(name), option_types[id].name);
}

int export_set_flag(const char *name, const struct settings *requested, enum option_id id)
{
	const char *dir = get_export_dir(name), *attribute = option_types[id].name;
	int result;

	if (!is_flag_different(name, requested, id))
		return 0;
	if (!has_attribute(dir, attribute))
		return log_error(EOPNOTSUPP, "the loaded trs_server has no \"%s\" attribute; %s",
				 attribute, "see trsctl doctor");
	result = id == OPT_TLS && settings_is_enabled(requested, id) ? tls_prepare() : 0;
	return result ?: write_attribute(dir, attribute,
					 option_format_for_sysfs(id, settings_get(requested, id)));
}

/* An option that is not in @requested keeps its value. */
int export_set_flags(const char *name, const struct settings *requested)
{
	return export_set_flag(name, requested, OPT_SHARED) ?:
	       export_set_flag(name, requested, OPT_TLS) ?:
	       export_set_flag(name, requested, OPT_TCP);
}

/* A file without these options, as every file from before TCP, admits only RDMA. */
void add_flag_defaults(struct settings *config)
{
	if (!settings_get(config, OPT_SHARED))
		settings_set(config, OPT_SHARED, "no");
	if (!settings_get(config, OPT_TLS))
		settings_set(config, OPT_TLS, "no");
	if (!settings_get(config, OPT_TCP))
		settings_set(config, OPT_TCP, settings_get(config, OPT_TLS));
}

int export_compare_flags(const char *name, const struct settings *config)
{
	struct settings expected = {};
	int result = 0;

	settings_copy(&expected, config, OPTION(SHARED) | OPTION(TCP) | OPTION(TLS));
	add_flag_defaults(&expected);
	for (enum option_id id = OPT_SHARED; id <= OPT_TLS; id++)
		if (is_flag_different(name, &expected, id))
			result = log_error(EEXIST, "the export has %s = %s; see trsctl apply",
					   option_types[id].name,
					   settings_is_enabled(&expected, id) ? "no" : "yes");
	return result;
}

/* Adds no line for a default, so that an older trsctl still reads the file. */
void export_save_flags(const char *name, struct settings *config)
{
	for (enum option_id id = OPT_SHARED; id <= OPT_TLS; id++) {
		if (is_attribute_set(get_export_dir(name), option_types[id].name))
			settings_set(config, id, "yes");
		else if (settings_get(config, id))
			settings_set(config, id, "no");
	}
}

bool has_key_rule(struct list rules)
{
	for (size_t i = 0; i < rules.count; i++)
		if (skip_prefix(rules.item[i], "key:"))
			return true;
	return false;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* An export's options max-iops and max-bandwidth, which can change while it runs. */
#include "commands/export_limits.h"
#include "driver/sysfs.h"
#include "util/log.h"

static const char *get_attribute_name(enum option_id id)
{
	return id == OPT_MAX_IOPS ? "max_iops" : "max_bandwidth";
}

/* An older trs_server has no limits. */
static const char *read_limit(const char *name, enum option_id id)
{
	const char *value = read_attribute(get_export_dir(name), get_attribute_name(id));

	return *value ? value : "0";
}

/* Omits the defaults, which older modules would reject as unknown options. */
const char *format_limit_options(const struct settings *requested)
{
	const char *text = "";

	for (enum option_id id = OPT_MAX_IOPS; id <= OPT_MAX_BANDWIDTH; id++)
		if (!strings_equal(settings_get(requested, id) ?: "0", "0"))
			text = format_string("%s %s=%s", text, get_attribute_name(id),
					     settings_get(requested, id));
	return text;
}

static int set_limit(const char *name, enum option_id id, const char *value)
{
	const char *dir = get_export_dir(name), *attribute = get_attribute_name(id);

	if (!value || strings_equal(value, read_limit(name, id)))
		return 0;
	if (!has_attribute(dir, attribute))
		return log_error(EOPNOTSUPP, "the loaded trs_server has no \"%s\" attribute; %s",
				 attribute, "see trsctl doctor");
	return write_attribute(dir, attribute, value);
}

/* An option that is not in @requested keeps its value. */
int export_set_limits(const char *name, const struct settings *requested)
{
	return set_limit(name, OPT_MAX_IOPS, settings_get(requested, OPT_MAX_IOPS)) ?:
	       set_limit(name, OPT_MAX_BANDWIDTH, settings_get(requested, OPT_MAX_BANDWIDTH));
}

/* A file without a limit means unlimited. */
void add_limit_defaults(struct settings *config)
{
	for (enum option_id id = OPT_MAX_IOPS; id <= OPT_MAX_BANDWIDTH; id++)
		if (!settings_get(config, id))
			settings_set(config, id, "0");
}

int export_compare_limits(const char *name, const struct settings *config)
{
	int result = 0;

	for (enum option_id id = OPT_MAX_IOPS; id <= OPT_MAX_BANDWIDTH; id++)
		if (!strings_equal(settings_get(config, id) ?: "0", read_limit(name, id)))
			result = log_error(EEXIST, "the export has %s = %s; see trsctl apply",
					   option_types[id].name, read_limit(name, id));
	return result;
}

/* A file has no line for "unlimited", so that an older trsctl still reads it. */
static void save_limit(struct settings *config, enum option_id id, const char *limit)
{
	if (limit)
		settings_set(config, id, strings_equal(limit, "0") ? nullptr : limit);
}

/* An option that is not in @requested keeps its value. */
void copy_limits(struct settings *config, const struct settings *requested)
{
	for (enum option_id id = OPT_MAX_IOPS; id <= OPT_MAX_BANDWIDTH; id++)
		save_limit(config, id, settings_get(requested, id));
}

void export_save_limits(const char *name, struct settings *config)
{
	for (enum option_id id = OPT_MAX_IOPS; id <= OPT_MAX_BANDWIDTH; id++)
		save_limit(config, id, read_limit(name, id));
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* The configuration files under /etc/trs. */
#include <ini.h>
#include <limits.h>
#include <sys/stat.h>

#include "blkdev/mirror_label.h"
#include "config/config.h"
#include "config/value.h"
#include "util/address.h"
#include "util/file.h"
#include "util/log.h"

#define CONFIG_SUFFIX ".conf"
#define COMMENT_PREFIXES "#;"
constexpr int MAX_LINES = 2000;
constexpr size_t MAX_LINE_LENGTH = 4096;

static const char *validate_map_name(const char *name)
{
	const char *session = get_map_session(name), *export = get_map_export(name);

	/* With a noncanonical @name, a lookup of the map would not find its file. */
	if (!validate_session_name(session) || !strings_equal(name, make_map_name(session, export)))
		return nullptr;
	return validate_device_path(export);
}

static const struct {
	const char *directory, *name_format;
	const char *(*validate_name)(const char *name);
	uint64_t allowed, required;
	mode_t mode;
} kinds[] = {
	[CONFIG_SOFT_ROCE] = { "soft-roce.d", "INTERFACE", validate_interface_name, 0, 0, 0644 },
	[CONFIG_EXPORT] = { "exports.d", "EXPORT", validate_export_name,
			    EXPORT_OPTIONS | OPTION(DEVICE) | OPTION(LOOP),
			    OPTION(DEVICE) | OPTION(UUID) | OPTION(DEVICE_ID), 0644 },
	[CONFIG_MAP] = { "maps.d", "SESSION.EXPORT", validate_map_name,
			 MAP_OPTIONS | OPTION(SERVER), 0, 0644 },
	[CONFIG_KEY] = { "keys", "KEY", validate_key_name, OPTION(SECRET), OPTION(SECRET), 0600 },
	[CONFIG_SERVER] = { "", SERVER_CONFIG_NAME, validate_word, OPTION(LISTEN), 0, 0644 },
	[CONFIG_MIRROR] = { "mirrors.d", "MIRROR", validate_mirror_name,
			    MIRROR_OPTIONS | OPTION(LEG) | OPTION(UUID), OPTION(LEG), 0644 },
	[CONFIG_STARTED_MIRROR] = { "mirrors", "MIRROR", validate_mirror_name,
				    MIRROR_OPTIONS | OPTION(LEG) | OPTION(UUID), OPTION(LEG),
				    0644 },
};

static const char *replace_substring(const char *text, const char *old, const char *new)
{
	const char *result = "", *match;

	for (; (match = strstr(text, old)); text = match + strlen(old))
		result = format_string("%s%.*s%s", result, (int)(match - text), text, new);
	return format_string("%s%s", result, text);
}

/* The result is a file name, so "/" in an RNBD server's device path is percent-encoded. */
const char *make_map_name(const char *session, const char *export)
{
	return format_string("%s.%s", session,
			     replace_substring(replace_substring(export, "%", "%25"), "/", "%2F"));
}

const char *get_map_session(const char *name)
{
	return format_string("%.*s", (int)strcspn(name, "."), name);
}

const char *get_map_export(const char *name)
{
	const char *dot = strchr(name, '.');

	return dot ? replace_substring(replace_substring(dot + 1, "%2F", "/"), "%25", "%") : "";
}

static const char *get_config_directory(enum config_kind kind)
{
	const char *directory = kinds[kind].directory;

	return prefix_root(format_string("%s%s%s",
					 kind == CONFIG_STARTED_MIRROR ? "/run/trs" : CONFIG_DIR,
					 *directory ? "/" : "", directory));
}

const char *config_get_path(enum config_kind kind, const char *name)
{
	return format_string("%s/%s" CONFIG_SUFFIX, get_config_directory(kind), name);
}

bool config_exists(enum config_kind kind, const char *name)
{
	return file_exists(config_get_path(kind, name));
}

int config_list(enum config_kind kind, struct list *names)
{
	const char *directory = get_config_directory(kind);
	struct list files;

	errno = 0;
	files = list_directory(directory);
	*names = (struct list){};
	if (!files.count && errno == EACCES)
		return log_error(EACCES, "cannot read %s: %m", directory);
	for (size_t i = 0; i < files.count; i++) {
		const char *file = files.item[i], *suffix = strrchr(file, '.');

		if (strings_equal(suffix, CONFIG_SUFFIX))
			list_add(names, format_string("%.*s", (int)(suffix - file), file));
	}
	return 0;
}

struct pair {
	const char *name, *value;
};

static int handle_pair(void *user, const char *, const char *name, const char *value)
{
	struct pair *pair = user;

	pair->name = format_string("%s", name);
	pair->value = format_string("%s", strip_quotes(value));
	return 1;
}

/* Text pasted from a web page can contain no-break spaces (U+00A0). */
static const char *replace_no_break_spaces(const char *line)
{
	char *copy = format_string("%s", line), *space;

	while ((space = strstr(copy, "\xc2\xa0")))
		memset(space, ' ', 2);
	return copy;
}

/* Passes inih one line at a time, to preserve each line's number and original text. */
static int parse_line(enum config_kind kind, const char *line, const char *error_prefix,
		      struct settings *settings)
{
	struct pair pair = {};
	enum option_id id;

	if (strlen(line) > MAX_LINE_LENGTH)
		return log_error(EINVAL, "%sline length %zu exceeds the maximum of %zu bytes",
				 error_prefix, strlen(line), MAX_LINE_LENGTH);
	ini_max_line = MAX_LINE_LENGTH + 3;
	ini_inline_comment_prefixes = (char *)COMMENT_PREFIXES;
	if (ini_parse_string(replace_no_break_spaces(line), handle_pair, &pair))
		return log_error(EINVAL, "%sexpected OPTION = VALUE", error_prefix);
	if (!pair.name && memchr(line, '[', strcspn(line, COMMENT_PREFIXES)))
		return log_error(EINVAL, "%s[sections] are not supported", error_prefix);
	if (!pair.name) {
		settings_append(settings, OPT_NONE, (struct list){})->line = line;
		return 0;
	}
	id = find_option(pair.name, kinds[kind].allowed | OPTION(VERSION));
	if (!id)
		return log_error(EINVAL, "%sunknown option%s", error_prefix,
				 kind == CONFIG_KEY ? "" : format_string(" \"%.80s\"", pair.name));
	return settings_parse(settings, id, pair.value, error_prefix, line);
}

/* Logs the first error and continues parsing, so that udev still finds an export's device. */
static int parse_lines(enum config_kind kind, const char *path, char *text,
		       struct settings *settings)
{
	const char *line_end = strchr(text, '\n') ? "\n" : "\r";
	struct list errors = {}, *previous = log_redirect(&errors);
	int result = 0;

	for (int line_number = 1; text && *text; line_number++) {
		char *line = strsep(&text, line_end), *end = line + strlen(line);

		if (line_number > MAX_LINES) {
			keep_first_error(&result,
					 log_error(EINVAL, "%s exceeds the maximum of %d lines",
						   path, MAX_LINES));
			break;
		}
		if (end > line && end[-1] == '\r')
			end[-1] = 0;
		keep_first_error(&result,
				 parse_line(kind, line, format_string("%s:%d: ", path, line_number),
					    settings));
	}
	log_redirect(previous);
	return result ? log_error(-result, "%s", errors.item[0]) : 0;
}

/* Rejects options that contradict TLS. An error message starts with @error_prefix. */
int config_check_tls(enum config_kind kind, const struct settings *settings,
		     const char *error_prefix)
{
	struct list rdma_paths = filter_paths(settings_get_all(settings, OPT_PATH), "rdma");

	if (!settings_is_enabled(settings, OPT_TLS))
		return 0;
	if (strings_equal(settings_get(settings, OPT_TCP), "no"))
		return log_error(EINVAL, "%stls = yes contradicts tcp = no", error_prefix);
	if (settings_is_enabled(settings, OPT_RNBD))
		return log_error(EINVAL, "%stls = yes contradicts rnbd = yes", error_prefix);
	if (strings_equal(settings_get(settings, OPT_TRANSPORT), "rdma"))
		return log_error(EINVAL, "%stls = yes contradicts transport = rdma", error_prefix);
	if (rdma_paths.count)
		return log_error(EINVAL, "%stls = yes requires tcp: paths, but %s is an RDMA path",
				 error_prefix, strip_ip_prefixes(rdma_paths.item[0]));
	if (kind == CONFIG_MAP && !settings_get(settings, OPT_KEY))
		return log_error(EINVAL, "%stls = yes requires the option key; %s", error_prefix,
				 "see trsctl key list");
	return 0;
}

int config_check_legs(const struct settings *settings, const char *error_prefix)
{
	size_t count = settings_get_all(settings, OPT_LEG).count;

	if (count >= 2 && count <= TRS_MIRROR_MAX_LEGS)
		return 0;
	return log_error(EINVAL, "%sa mirror has 2 or %d different legs, not %zu", error_prefix,
			 TRS_MIRROR_MAX_LEGS, count);
}

/* Rejects the modes of a disk. An error message starts with @error_prefix. */
int config_check_export_mode(const struct settings *settings, const char *error_prefix)
{
	const char *mode = settings_get(settings, OPT_ACCESS_MODE) ?: "rw";

	if (strings_equal(mode, "ro") || strings_equal(mode, "rw"))
		return 0;
	return log_error(EINVAL, "%saccess-mode is %s, which is for a map; expected ro or rw%s",
			 error_prefix, mode,
			 strings_equal(mode, "shared") ? ", with the option shared" : "");
}

static int validate_config(enum config_kind kind, const char *path, const struct settings *settings)
{
	for (int id = OPT_NONE + 1; id < NR_OPTIONS; id++)
		if (is_option_in_set(kinds[kind].required, id) && !settings_get(settings, id))
			return log_error(EINVAL, "%s: missing required option %s", path,
					 option_types[id].name);
	if (kind == CONFIG_MAP && !settings_get(settings, OPT_SERVER) &&
	    !settings_get(settings, OPT_PATH))
		return log_error(EINVAL, "%s: missing required option server or path", path);
	if (kind == CONFIG_EXPORT &&
	    config_check_export_mode(settings, format_string("%s: ", path)))
		return -EINVAL;
	if (kind == CONFIG_EXPORT && *settings_get(settings, OPT_DEVICE) != '/')
		return log_error(EINVAL, "%s: device \"%s\" is not an absolute path", path,
				 settings_get(settings, OPT_DEVICE));
	if (settings_get(settings, OPT_LEG) &&
	    config_check_legs(settings, format_string("%s: ", path)))
		return -EINVAL;
	return config_check_tls(kind, settings, format_string("%s: ", path));
}

/* A second writer is admitted for one migration, and must not be admitted again at boot. */
void replace_migration_mode(struct settings *settings)
{
	if (strings_equal(settings_get(settings, OPT_ACCESS_MODE), "migration"))
		settings_set(settings, OPT_ACCESS_MODE, "rw");
}

int config_read(enum config_kind kind, const char *name, struct settings *settings)
{
	const char *path = config_get_path(kind, name);
	struct stat status;
	size_t length;
	char *text;
	int result;

	settings->first = nullptr;
	if (!kinds[kind].validate_name(name))
		return log_error(EINVAL, "%s: the file name must be %s" CONFIG_SUFFIX "%s", path,
				 kinds[kind].name_format,
				 kind == CONFIG_MAP ? ", with %2F for / and %25 for % in EXPORT" :
						      "");
	text = read_file(path, &length);
	if (!text || stat(path, &status))
		return log_error(errno == EFBIG ? EINVAL : errno, "cannot read %s: %m", path);
	if (kind == CONFIG_KEY && status.st_mode & 0077)
		return log_error(EACCES, "%s has mode %04o, which grants other users access; %s",
				 path, status.st_mode & 07777, "expected 0600");
	if (strlen(text) != length)
		return log_error(EINVAL, "%s contains NUL bytes; save it as UTF-8", path);
	result = parse_lines(kind, path, text, settings) ?: validate_config(kind, path, settings);
	replace_migration_mode(settings);
	return result;
}

/* As config_read(), but does not log errors in the file. */
int config_read_quietly(enum config_kind kind, const char *name, struct settings *settings)
{
	struct list errors = {}, *previous = log_redirect(&errors);
	int result = config_read(kind, name, settings);

	log_redirect(previous);
	return result;
}

/* For a file that is about to be written, so @name with its suffix must fit in NAME_MAX. */
int config_read_or_init(enum config_kind kind, const char *name, struct settings *settings)
{
	if (strlen(name) + strlen(CONFIG_SUFFIX) > NAME_MAX)
		return log_error(EINVAL, "cannot save: %s has %zu characters (maximum %zu)",
				 kinds[kind].name_format, strlen(name),
				 NAME_MAX - strlen(CONFIG_SUFFIX));
	if (config_exists(kind, name))
		return config_read(kind, name, settings);
	settings->first = nullptr;
	settings_set(settings, OPT_VERSION, "1");
	return 0;
}

int config_write(enum config_kind kind, const char *name, const struct settings *settings)
{
	const char *path = config_get_path(kind, name), *text;
	struct list lines = {};

	for (const struct setting *setting = settings->first; setting; setting = setting->next)
		list_add(&lines,
			 setting->line ?: format_string("%s = %s", option_types[setting->id].name,
							join_strings(setting->values, " ")));
	text = format_string("%s\n", join_strings(lines, "\n"));
	return strings_equal(text, read_file(path, nullptr)) ? 0 :
	       replace_file(path, text, kinds[kind].mode);
}

/* After an unexport or unmap: deletes the file if @delete_config, or else logs that it remains. */
int config_delete_or_warn(enum config_kind kind, const char *name, bool delete_config)
{
	if (!config_exists(kind, name))
		return 0;
	if (delete_config)
		return config_lock() ?: remove_file(config_get_path(kind, name));
	log_notice("%s remains and is applied at boot; --forget deletes it",
		   config_get_path(kind, name));
	return 0;
}

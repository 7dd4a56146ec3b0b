// SPDX-License-Identifier: GPL-2.0-or-later
/* The name, help text and value format of each option. */
#include "config/option.h"
#include "config/value.h"
#include "driver/loop.h"
#include "driver/ports.h"
#include "util/address.h"
#include "util/log.h"

#define DEFAULT_BATCH_WINDOW STRINGIFY(TRS_DEFAULT_BATCH_WINDOW)
#define DEFAULT_HEARTBEAT_TIMEOUT_MS STRINGIFY(TRS_DEFAULT_HEARTBEAT_TIMEOUT_MS)
#define PRIORITIES \
	"rdma " STRINGIFY(TRS_DEFAULT_RDMA_PRIORITY) ", tcp " STRINGIFY(TRS_DEFAULT_TCP_PRIORITY)
#define NAME_FORMAT "up to " STRINGIFY(TRS_NAME_MAX) " ASCII characters, without spaces"

static_assert(TRS_MAX_IO == 1048576 && TRS_DEFAULT_PKEY == 0xffff, "see option_types[]");
static_assert(TRS_MIN_BANDWIDTH == 4096 && TRS_MAX_BANDWIDTH == 1LL << 40, "see option_types[]");

const struct option_type option_types[NR_OPTIONS] = {
	[OPT_VERSION] = { "version", "N", .min_value = 1, .max_value = 1,
		.expected_format = "1, the only supported format version" },
	[OPT_DEVICE] = { "device", "PATH", .validate = validate_word,
		.expected_format = "an ASCII path without spaces" },
	[OPT_SERVER] = { "server", "HOST", .validate = normalize_servers,
		.expected_format = "a comma-separated list of host names or addresses" },
	[OPT_SECRET] = { "secret", "HEX", .validate = normalize_secret,
		.expected_format = STRINGIFY(TRS_MIN_SECRET_SIZE) " to "
				   STRINGIFY(TRS_MAX_SECRET_SIZE) " bytes in hexadecimal" },
	[OPT_ALLOW] = { "allow", "RULE", "allow ADDRESS[/PREFIX], key:NAME[@NETWORK] or any",
		normalize_rule, "ADDRESS[/PREFIX], gid:GID[/PREFIX], key:NAME[@NETWORK] or any",
		.repeatable = true },
	[OPT_LISTEN] = { "listen", "ADDRESS", .validate = normalize_listen_address,
		.expected_format = "any, IP, tcp:IP or gid:GID, with no wildcard or link-local IP",
		.repeatable = true },
	[OPT_HOST_DISK] = { "host-disk",
		.help = "scan for partitions and volumes; =no disables" },
	[OPT_READ_ONLY] = { "read-only", .help = "equivalent to --access-mode ro" },
	[OPT_ACCESS_MODE] = { "access-mode", "MODE", "ro, rw (default), migration or shared",
		normalize_access_mode, .expected_format = "ro, rw, migration or shared" },
	[OPT_UUID] = { "uuid", "UUID", "the export's UUID", normalize_uuid,
		.expected_format = "a nonzero UUID" },
	[OPT_DEVICE_ID] = { "device-id", "ID", "expected device identity; none disables the check",
		validate_word, .expected_format = "an ASCII string without spaces" },
	[OPT_LOOP] = { "loop", "SETTINGS", .validate = validate_loop_option,
		.expected_format = "size-limit=BYTES,block-size=BYTES,direct-io=0|1,file-id=ID" },
	[OPT_RNBD] = { "rnbd", .help = "also accept mainline RNBD clients; =no disables" },
	[OPT_SHARED] = { "shared", .help = "admit up to 64 shared writers; =no disables" },
	[OPT_TCP] = { "tcp", .help = "also accept clients over TCP; =no disables" },
	[OPT_TLS] = { "tls", .help = "use only TCP with TLS, by a key; =no disables",
		.attribute = "tls", .default_value = "no" },
	[OPT_MAX_IOPS] = { "max-iops", "N", "an export's requests per second; 0 is unlimited",
		normalize_max_iops,
		.expected_format = "0 (unlimited) or an integer up to " STRINGIFY(TRS_MAX_IOPS) },
	[OPT_MAX_BANDWIDTH] = { "max-bandwidth", "BYTES",
		"an export's bytes per second, such as 100M", normalize_max_bandwidth,
		.expected_format = "0 (unlimited) or bytes per second from 4K to 1T, as in 100M" },
	[OPT_SAVE] = { "save", .help = "save the configuration and apply it at boot" },
	[OPT_READMIT] = { "readmit", .help = "regain write access after a revoke; not saved" },
	[OPT_SESSION] = { "session", "NAME", "default: THISHOST@SERVER", validate_session_name,
		.expected_format = "a name without spaces, \"/\" or \".\"" },
	[OPT_PATH] = { "path", "[SRC@]DST", "use this path and skip discovery; repeatable",
		normalize_path, "one path: DST or SRC@DST, each an IP address, tcp:IP or gid:GID",
		.repeatable = true },
	[OPT_TRANSPORT] = { "transport", "NAME", "find only rdma or only tcp paths (default any)",
		normalize_transport, .expected_format = "rdma, tcp or any" },
	[OPT_PATH_PRIORITY] = { "path-priority", "PATH=N",
		"priority of a path, or of rdma or tcp; repeatable", normalize_path_priority,
		"PATH=N, rdma=N or tcp=N, with N from 0 to " STRINGIFY(TRS_MAX_PRIORITY),
		.repeatable = true },
	[OPT_PRIORITY] = { "priority", "N", "for add and set; the highest is used (" PRIORITIES ")",
		.max_value = TRS_MAX_PRIORITY },
	[OPT_PORT] = { "port", "N", "the server's RDMA port (default " DEFAULT_PORT ")",
		.min_value = 1, .max_value = TRS_MAX_PORT, .attribute = "dest_port",
		.default_value = DEFAULT_PORT },
	[OPT_TCP_PORT] = { "tcp-port", "N", "the server's TCP port (default " DEFAULT_TCP_PORT ")",
		.min_value = 1, .max_value = TRS_MAX_PORT, .attribute = "tcp_port",
		.default_value = DEFAULT_TCP_PORT },
	[OPT_KEY] = { "key", "NAME", "authenticate with this key", validate_key_name,
		"up to " STRINGIFY(TRS_KEY_NAME_MAX) " letters, digits, \".\", \"_\" and \"-\"",
		.attribute = "key", .default_value = "" },
	[OPT_QUEUES] = { "queues", "N", "queues per path", .min_value = 1,
		.max_value = TRS_MAX_QUEUES, .attribute = "nr_queues" },
	[OPT_POLL_QUEUES] = { "poll-queues", "N", "additional queues for polled I/O",
		.max_value = TRS_MAX_QUEUES, .attribute = "nr_poll_queues", .default_value = "0" },
	[OPT_DIGEST] = { "digest", .help = "CRC32C of payloads on TCP (default); =no disables",
		.attribute = "digest", .default_value = "yes" },
	[OPT_TOS] = { "tos", "N", "type-of-service byte, which is DSCP * 4", normalize_tos,
		"an integer from 0 to " STRINGIFY(TRS_MAX_TOS) ", or -1 for the port's setting",
		.attribute = "tos", .default_value = "-1" },
	[OPT_PKEY] = { "pkey", "N", "InfiniBand partition key (default 0xffff)", normalize_pkey,
		"a partition key from 0x0001 to 0xffff, other than 0x8000",
		.attribute = "pkey", .default_value = "0xffff" },
	[OPT_MAX_IO] = { "max-io", "BYTES", "largest read or write, such as 128K", normalize_max_io,
		"a multiple of 4K, from 4K to 1M", .attribute = "max_io",
		.default_value = "1048576" },
	[OPT_POLICY] = { "policy", "POLICY", "round-robin, min-inflight (default) or min-latency",
		normalize_policy, "round-robin, min-inflight or min-latency",
		.attribute = "mpath_policy", .default_value = "min-inflight" },
	[OPT_HEARTBEAT_TIMEOUT_MS] = { "heartbeat-timeout-ms", "N",
		"timeout for an unresponsive path (default " DEFAULT_HEARTBEAT_TIMEOUT_MS ")",
		.min_value = TRS_MIN_HEARTBEAT_TIMEOUT_MS,
		.max_value = TRS_MAX_HEARTBEAT_TIMEOUT_MS, .attribute = "heartbeat_timeout_ms",
		.default_value = DEFAULT_HEARTBEAT_TIMEOUT_MS },
	[OPT_NO_PATH_TIMEOUT] = { "no-path-timeout", "SECONDS",
		"I/O timeout with no path; -1 is unlimited", .min_value = TRS_UNLIMITED,
		.max_value = TRS_MAX_TIMEOUT,
		.attribute = "no_path_timeout", .default_value = "-1" },
	[OPT_DISK_NO_PATH_TIMEOUT] = { "disk-no-path-timeout", "SECONDS",
		"the same for this disk only; \"session\" (default) inherits it",
		normalize_disk_timeout, "an integer from -1 to " STRINGIFY(TRS_MAX_TIMEOUT)
		" (seconds), or " TRS_INHERIT_TIMEOUT_NAME },
	[OPT_MAX_RECONNECT_ATTEMPTS] = { "max-reconnect-attempts", "N",
		"reconnect attempts per path; -1 is unlimited", .min_value = TRS_UNLIMITED,
		.max_value = INT32_MAX,
		.attribute = "max_reconnect_attempts", .default_value = "-1" },
	[OPT_BATCH_WINDOW] = { "batch-window", "N",
		"unacknowledged batches per queue (default " DEFAULT_BATCH_WINDOW ")",
		.max_value = TRS_MAX_BATCH_WINDOW, .attribute = "batch_window",
		.default_value = DEFAULT_BATCH_WINDOW },
	[OPT_LEG] = { "leg", "LEG", .validate = normalize_leg, .expected_format = "SERVER/EXPORT",
		.repeatable = true },
	[OPT_SOURCE] = { "source", "LEG", "the leg whose data the mirror keeps", normalize_leg,
		.expected_format = "SERVER/EXPORT" },
	[OPT_SIZE] = { "size", "BYTES", "size of the source's data, if it is not detected",
		normalize_size, .expected_format = "a positive size, such as 20G" },
	[OPT_FORCE] = { "force", .help = "proceed even if I/O then fails or blocks" },
	[OPT_FORGET] = { "forget", .help = "also delete the saved configuration" },
	[OPT_ALL] = { "all", .help = "all failed disks, except revoked writers" },
	[OPT_JSON] = { "json", .help = "print JSON" },
	[OPT_RESET] = { "reset", .help = "reset the counters to zero" },
	[OPT_INTERVAL] = { "interval", "SECONDS", "update interval (default 1)", .min_value = 1,
		.max_value = 86400 },
	[OPT_COUNT] = { "count", "N", "stop after N updates or events", .min_value = 1,
		.max_value = INT32_MAX },
	[OPT_SOFT_ROCE] = { "soft-roce", "INTERFACE", "enable Soft-RoCE on it, now and at boot",
		validate_interface_name, .expected_format = "a network interface name" },
	[OPT_WAIT] = { "wait", .help = "retry until every file is applied" },
	[OPT_CHECK] = { "check", .help = "only validate the files" },
	[OPT_PREPARE] = { "prepare", .help = "only limit no-path-timeout" },
	[OPT_KERNEL] = { "kernel", "RELEASE", "test this kernel's modules", validate_export_name,
		.expected_format = "a kernel release" },
	[OPT_VM] = { "vm", .help = "run the tests in a virtual machine" },
	[OPT_HELP] = { "help", .help = "print this text" },
};

/* Matches @name case-insensitively, and treats "_" and a space as "-". */
enum option_id find_option(const char *name, uint64_t option_set)
{
	name = join_strings(split_string(name, "-_ "), "-");
	for (int id = OPT_NONE + 1; id < NR_OPTIONS; id++)
		if (is_option_in_set(option_set, id) && !strcasecmp(name, option_types[id].name))
			return id;
	return OPT_NONE;
}

/* Returns the canonical form of @text, or NULL if it is invalid. */
const char *option_normalize(enum option_id id, const char *text)
{
	const struct option_type *type = &option_types[id];

	if (type->validate)
		return type->validate(text);
	if (strings_equal(type->argument, "SECONDS"))
		text = convert_to_seconds(text);
	return type->argument ? normalize_integer(text, type->min_value, type->max_value) :
				normalize_boolean(text);
}

const char *option_format_for_sysfs(enum option_id id, const char *value)
{
	if (option_types[id].argument)
		return value;
	return strings_equal(value, "yes") ? "1" : "0";
}

static const char *describe_expected_format(const struct option_type *type)
{
	if (type->expected_format)
		return type->expected_format;
	if (!type->argument)
		return "yes or no";
	return format_string("an integer from %ld to %ld%s", type->min_value, type->max_value,
			     strings_equal(type->argument, "SECONDS") ? " (seconds)" : "");
}

/* In a path, a comma separates SRC from DST unless quotes or "@" show that it is a list. */
static struct list split_values(enum option_id id, const char *text)
{
	if (id == OPT_ALLOW || id == OPT_LISTEN)
		return split_quoted_list(text, ", \t");
	if (id == OPT_PATH && strpbrk(text, "\"'@"))
		return split_quoted_list(text, ",");
	return make_list(text);
}

/* Only a local first address distinguishes SRC,DST from a list of two destinations. */
static int check_path_source(const char *text, const char *path, const char *error_prefix)
{
	const char *source = get_path_source(path);

	if (!strchr(text, ',') || is_local_address(source))
		return 0;
	return log_error(EAMBIGUOUS,
			 "%spath: \"%.120s\" is parsed as SRC,DST, but %s is not a local %s",
			 error_prefix, text, strip_ip_prefixes(source),
			 "address; specify one path per destination, or SRC@DST");
}

/* Appends the values in @text to @values. An error message starts with @error_prefix. */
int option_parse(enum option_id id, const char *text, const char *error_prefix, struct list *values)
{
	const struct option_type *type = &option_types[id];
	struct list items = split_values(id, text);

	if (!items.count)
		items = make_list(text);
	for (size_t i = 0; i < items.count; i++) {
		const char *value = option_normalize(id, items.item[i]);

		if (!value && !strings_equal(items.item[i], sanitize_string(items.item[i])))
			return log_error(EINVAL, "%s%s has a character that is not printable ASCII",
					 error_prefix, type->name);
		if (!value)
			return log_error(EINVAL, "%s%s: %s is not %s", error_prefix, type->name,
					 id == OPT_SECRET ?
						 "the value" :
						 format_string("\"%.80s\"", items.item[i]),
					 describe_expected_format(type));
		if (id == OPT_PATH && check_path_source(items.item[i], value, error_prefix))
			return -EAMBIGUOUS;
		list_add_unique(values, value);
	}
	return 0;
}

int validate_name(const char *(*validate)(const char *text), const char *object_type,
		  const char *name)
{
	if (validate(name))
		return 0;
	return log_error(EINVAL, "invalid %s name \"%.80s\": expected %s", object_type, name,
			 validate == validate_key_name ?
			 option_types[OPT_KEY].expected_format :
			 validate == validate_device_path ? NAME_FORMAT :
			 NAME_FORMAT ", \"/\" or a leading \".\"");
}

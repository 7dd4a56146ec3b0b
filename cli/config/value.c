// SPDX-License-Identifier: GPL-2.0-or-later
/* Validation of option values. No value contains white space, which is a delimiter in sysfs. */
#include <ctype.h>
#include <net/if.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <uuid/uuid.h>

#include "blkdev/mirror_label.h"
#include "config/value.h"
#include "transport/constants.h"
#include "util/text.h"

#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define SIZE_UNITS \
	"1 b|1024 k kb kib|1048576 m mb mib|1073741824 g gb gib|1099511627776 t tb tib"

constexpr int MAX_IO_ALIGNMENT = 4096;

static bool contains_only(const char *text, const char *characters)
{
	return *text && !text[strspn(text, characters)];
}

/* @choices is "name alias alias|name alias". */
static const char *match_choice(const char *text, const char *choices)
{
	struct list alternatives = split_string(choices, "|");

	for (size_t i = 0; i < alternatives.count; i++) {
		struct list spellings = split_string(alternatives.item[i], " ");

		if (list_contains(spellings, convert_to_lowercase(text)))
			return spellings.item[0];
	}
	return nullptr;
}

const char *normalize_integer(const char *text, long min_value, long max_value)
{
	char *end;
	long number = strtol(text, &end, 10);

	if (end == text || *end || number < min_value || number > max_value)
		return nullptr;
	return format_string("%ld", number);
}

/* Not strtol()'s base 0, in which a leading zero means octal. Returns -1 if @text is invalid. */
static long parse_decimal_or_hex(const char *text)
{
	const char *digits = skip_prefix(text, "0x");

	if (!contains_only(digits ?: text, digits ? "0123456789abcdefABCDEF" : "0123456789"))
		return -1;
	return strtol(text, nullptr, digits ? 16 : 10);
}

const char *normalize_tos(const char *text)
{
	long tos = parse_decimal_or_hex(text);

	return normalize_integer(tos < 0 ? text : format_string("%ld", tos), TRS_DEFAULT_TOS,
				 TRS_MAX_TOS);
}

const char *normalize_pkey(const char *text)
{
	long pkey = parse_decimal_or_hex(text);

	if (pkey < 0 || pkey > 0xffff || !(pkey & TRS_PKEY_BASE_MASK))
		return nullptr;
	return format_string("0x%04lx", pkey);
}

/* @units is for match_choice(), with each factor as its name. Returns -1 if @text is invalid. */
static long long parse_quantity(const char *text, const char *units)
{
	char *suffix;
	long long number = strtoll(text, &suffix, 10), quantity;
	const char *unit = *suffix ? match_choice(trim_whitespace(suffix), units) : "1";

	if (!unit || suffix == text || number < 0 ||
	    (*suffix && !isalpha((unsigned char)*trim_whitespace(suffix))) ||
	    ckd_mul(&quantity, number, atoll(unit)))
		return -1;
	return quantity;
}

/* Returns a number of bytes. */
const char *normalize_max_io(const char *text)
{
	long long bytes = parse_quantity(text, SIZE_UNITS);

	if (bytes < MAX_IO_ALIGNMENT || bytes > TRS_MAX_IO || bytes % MAX_IO_ALIGNMENT)
		return nullptr;
	return format_string("%lld", bytes);
}

static const char *normalize_limit(const char *text, const char *units, long long min_limit,
				   long long max_limit)
{
	long long limit = match_choice(text, "unlimited none") ? 0 : parse_quantity(text, units);

	if (limit && (limit < min_limit || limit > max_limit))
		return nullptr;
	return format_string("%lld", limit);
}

const char *normalize_max_iops(const char *text)
{
	return normalize_limit(text, "1 iops|1000 k", 1, TRS_MAX_IOPS);
}

/* Returns bytes per second. "Mb" usually means megabits, and so is invalid. */
const char *normalize_max_bandwidth(const char *text)
{
	const char *slash = strchr(text, '/'), *bits = strchr(text, 'b');

	if (slash && !strcasecmp(slash, "/s"))
		text = format_string("%.*s", (int)(slash - text), text);
	if (bits && strpbrk(text, "KMGT"))
		return nullptr;
	return normalize_limit(text, SIZE_UNITS, TRS_MIN_BANDWIDTH, TRS_MAX_BANDWIDTH);
}

/* Converts a number with a unit of time to seconds. Any other text is returned as it is. */
const char *convert_to_seconds(const char *text)
{
	static const char units[] =
		"1 s sec second seconds|60 m min minute minutes|3600 h hour hours";
	char *suffix;
	long number = strtol(text, &suffix, 10);
	const char *unit = match_choice(trim_whitespace(suffix), units);
	int seconds;

	if (!unit || !isalpha((unsigned char)*trim_whitespace(suffix)) || suffix == text ||
	    number < 0 || ckd_mul(&seconds, number, atoi(unit)))
		return text;
	return format_string("%d", seconds);
}

/* Removes the brackets of an IPv6 address that is written as in a URL. */
const char *strip_brackets(const char *text)
{
	int length = strlen(text);

	if (*text != '[' || text[length - 1] != ']' || !strchr(text, ':'))
		return text;
	return format_string("%.*s", length - 2, text + 1);
}

const char *normalize_boolean(const char *text)
{
	return match_choice(text, "yes y true on 1|no n false off 0");
}

const char *normalize_uuid(const char *text)
{
	uuid_t uuid;

	return uuid_parse(text, uuid) || uuid_is_null(uuid) ? nullptr : convert_to_lowercase(text);
}

const char *generate_uuid(void)
{
	char *text = arena_alloc(UUID_STR_LEN);
	uuid_t uuid;

	uuid_generate_random(uuid);
	uuid_unparse_lower(uuid, text);
	return text;
}

const char *normalize_access_mode(const char *text)
{
	return match_choice(text, "ro read-only|rw read-write|migration|shared");
}

const char *normalize_policy(const char *text)
{
	return match_choice(text, "round-robin rr 0|min-inflight mi 1|min-latency ml 2");
}

const char *normalize_transport(const char *text)
{
	return match_choice(text, "rdma|tcp|any");
}

const char *normalize_disk_timeout(const char *text)
{
	if (!strcasecmp(text, TRS_INHERIT_TIMEOUT_NAME))
		return TRS_INHERIT_TIMEOUT_NAME;
	return normalize_integer(convert_to_seconds(text), TRS_UNLIMITED, TRS_MAX_TIMEOUT);
}

const char *normalize_secret(const char *text)
{
	size_t length = strlen(text);

	text = convert_to_lowercase(text);
	if (!contains_only(text, "0123456789abcdef") || length % 2 ||
	    length / 2 < TRS_MIN_SECRET_SIZE || length / 2 > TRS_MAX_SECRET_SIZE)
		return nullptr;
	return text;
}

const char *normalize_servers(const char *text)
{
	struct list hosts = split_quoted_list(text, ", \t");

	for (size_t i = 0; i < hosts.count; i++)
		hosts.item[i] = strip_brackets(hosts.item[i]);
	text = join_strings(hosts, ",");
	return contains_only(text, ALPHANUMERIC ",.:%_-") ? text : nullptr;
}

const char *validate_word(const char *text)
{
	return *text && !strchr(text, ' ') && strings_equal(text, sanitize_string(text)) ?
	       text : nullptr;
}

/* A map's device path is an export name, or a file path on an RNBD server. */
const char *validate_device_path(const char *text)
{
	return strlen(text) > TRS_NAME_MAX ? nullptr : validate_word(text);
}

const char *validate_export_name(const char *text)
{
	return *text == '.' || strchr(text, '/') ? nullptr : validate_device_path(text);
}

const char *validate_session_name(const char *text)
{
	return strchr(text, '.') || strings_equal(text, "ctl") ? nullptr :
								 validate_export_name(text);
}

const char *validate_key_name(const char *text)
{
	return strlen(text) <= TRS_KEY_NAME_MAX && contains_only(text, ALPHANUMERIC "._-") ?
		       validate_export_name(text) : nullptr;
}

/* The name is part of a device's name. */
const char *validate_mirror_name(const char *text)
{
	return strlen(text) <= TRS_MIRROR_NAME_MAX && contains_only(text, ALPHANUMERIC "_-") ?
		       validate_word(text) : nullptr;
}

const char *normalize_leg(const char *text)
{
	const char *slash = strchr(text, '/'), *servers;

	if (!slash || slash == text || !validate_export_name(slash + 1))
		return nullptr;
	servers = normalize_servers(format_string("%.*s", (int)(slash - text), text));
	return servers ? format_string("%s%s", servers, slash) : nullptr;
}

/* Converts a positive number with a binary unit to bytes. */
const char *normalize_size(const char *text)
{
	long long bytes = parse_quantity(text, SIZE_UNITS);

	return bytes > 0 ? format_string("%lld", bytes) : nullptr;
}

const char *validate_interface_name(const char *text)
{
	return strlen(text) < IF_NAMESIZE && !strpbrk(text, "@,") ?
	       validate_export_name(text) : nullptr;
}

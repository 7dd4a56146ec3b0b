// SPDX-License-Identifier: GPL-2.0-or-later
/* Parsing and formatting of addresses, paths and allow rules. */
#include <arpa/inet.h>
#include <net/if.h>
#include <netdb.h>
#include <stdlib.h>

#include "config/value.h"
#include "transport/constants.h"
#include "util/address.h"

struct address {
	const char *type;
	int family;
	unsigned char bytes[16];
};

/* Returns the prefix of @text without its colon, or NULL if it has none. */
static const char *get_address_type(const char *text)
{
	static const char *const types[] = { "ip", "gid", "tcp" };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (skip_prefix(trim_whitespace(text), format_string("%s:", types[i])))
			return types[i];
	return nullptr;
}

/* Returns an address or a host name without its "ip:", "gid:" or "tcp:". */
const char *strip_address_type(const char *text)
{
	return get_address_type(text) ? strchr(text, ':') + 1 : text;
}

const char *set_address_type(const char *type, const char *address)
{
	return format_string("%s:%s", type, strip_address_type(address));
}

/* Sets *@scope to the text after "%", or to NULL. */
static bool parse_address(const char *text, struct address *address, char **scope)
{
	address->type = get_address_type(text) ?: "ip";
	*scope = trim_whitespace(strip_brackets(trim_whitespace(strip_address_type(text))));
	text = strip_brackets(trim_whitespace(strsep(scope, "%")));
	address->family = strings_equal(address->type, "gid") || strchr(text, ':') ? AF_INET6 :
										     AF_INET;
	return inet_pton(address->family, text, address->bytes) == 1;
}

static const char *format_address(const struct address *address)
{
	char text[INET6_ADDRSTRLEN];

	inet_ntop(address->family, address->bytes, text, sizeof(text));
	return format_string("%s:%s", address->type, text);
}

/* Returns the interface name, since its index may differ at the next boot. */
static const char *normalize_scope(const char *scope)
{
	char name[IF_NAMESIZE];

	if (normalize_integer(scope, 1, 1 << 30) && if_indextoname(atoi(scope), name))
		return format_string("%s", name);
	return validate_interface_name(scope);
}

const char *normalize_address(const char *text)
{
	struct address address;
	const char *name;
	char *scope;

	if (!parse_address(trim_whitespace(text), &address, &scope))
		return nullptr;
	if (!scope)
		return format_address(&address);
	name = normalize_scope(scope);
	if (!name || address.family != AF_INET6 || strings_equal(address.type, "gid"))
		return nullptr;
	return format_string("%s%%%s", format_address(&address), name);
}

const char *normalize_listen_address(const char *text)
{
	static const unsigned char wildcard[16];
	struct address address = {};
	char *scope;

	if (!strcasecmp(text, "any"))
		return "any";
	if (!parse_address(text, &address, &scope) || scope ||
	    !memcmp(address.bytes, wildcard, sizeof(wildcard)))
		return nullptr;
	if (address.family == AF_INET6 && !strings_equal(address.type, "gid") &&
	    address.bytes[0] == 0xfe && (address.bytes[1] & 0xc0) == 0x80)
		return nullptr;
	return format_address(&address);
}

/* A "tcp:" on one address also applies to the other, if that has no prefix. */
const char *normalize_path(const char *text)
{
	char *destination = format_string("%s", text);
	const char *source = strsep(&destination, "@,");
	const char *first = normalize_address(source), *second;

	if (!first || !destination)
		return first;
	second = normalize_address(destination);
	if (!second)
		return nullptr;
	if (is_tcp_path(second) && !get_address_type(source))
		first = set_address_type("tcp", first);
	if (is_tcp_path(first) && !get_address_type(destination))
		second = set_address_type("tcp", second);
	return is_tcp_path(first) == is_tcp_path(second) ? format_string("%s@%s", first, second) :
							   nullptr;
}

/* For the name of a path's sysfs directory. */
const char *get_canonical_path(const char *directory)
{
	return normalize_path(directory) ?: directory;
}

/* A selector is a path, a single address or the name of a transport. */
const char *normalize_selector(const char *text)
{
	const char *transport = normalize_transport(text);

	return transport && !strings_equal(transport, "any") ? transport : normalize_path(text);
}

/* The canonical form is SELECTOR=PRIORITY. */
const char *normalize_path_priority(const char *text)
{
	struct list words = split_string(text, "= \t");
	const char *selector, *priority;

	if (words.count < 2)
		return nullptr;
	priority = normalize_integer(words.item[--words.count], 0, TRS_MAX_PRIORITY);
	selector = normalize_selector(join_strings(words, " "));
	return selector && priority ? format_string("%s=%s", selector, priority) : nullptr;
}

const char *get_priority_selector(const char *entry)
{
	return split_string(entry, "=").item[0];
}

static const char *normalize_network(const char *text)
{
	char *prefix = format_string("%s", text), *scope;
	struct address address;
	int address_bits, length;

	if (!parse_address(strsep(&prefix, "/"), &address, &scope) || scope || is_tcp_path(text))
		return nullptr;
	address_bits = address.family == AF_INET ? 32 : 128;
	if (prefix && !normalize_integer(prefix, 0, address_bits))
		return nullptr;
	length = prefix ? atoi(prefix) : address_bits;
	for (int bit = length; bit < address_bits; bit++)
		address.bytes[bit / 8] &= ~(0x80 >> bit % 8);
	return format_string("%s/%d", format_address(&address), length);
}

/* Returns NULL if @rule has no key. */
const char *get_rule_key(const char *rule)
{
	const char *key = skip_prefix(rule, "key:");

	return key ? format_string("%.*s", (int)strcspn(key, "@"), key) : nullptr;
}

const char *normalize_rule(const char *text)
{
	const char *key = get_rule_key(text), *separator = strchr(text, '@'), *network;

	if (!key)
		return strcasecmp(text, "any") ? normalize_network(text) : "any";
	if (!validate_key_name(key))
		return nullptr;
	if (!separator)
		return format_string("key:%s", key);
	network = normalize_network(separator + 1);
	return network ? format_string("key:%s@%s", key, network) : nullptr;
}

/* Returns NULL if @path has no source, in which case the routing table selects one. */
const char *get_path_source(const char *path)
{
	const char *separator = strchr(path, '@');

	return separator ? format_string("%.*s", (int)(separator - path), path) : nullptr;
}

const char *get_path_destination(const char *path)
{
	const char *separator = strchr(path, '@');

	return separator ? separator + 1 : path;
}

/* Returns whether @path matches @pattern, which may omit the source. */
bool path_matches(const char *pattern, const char *path)
{
	return strings_equal(pattern, path) || strings_equal(pattern, get_path_destination(path));
}

/* An IP address selects the paths of both transports, since it denotes a port. */
bool selector_matches(const char *selector, const char *path)
{
	const char *source = get_path_source(path);

	if (skip_prefix(selector, "ip:") && !get_path_source(selector) && is_tcp_path(path))
		selector = set_address_type("tcp", selector);
	return path_matches(selector, path) || strings_equal(selector, source) ||
	       strings_equal(selector, get_path_transport(path));
}

bool is_tcp_path(const char *path)
{
	return skip_prefix(path, "tcp:");
}

const char *get_path_transport(const char *path)
{
	return is_tcp_path(path) ? "tcp" : "rdma";
}

/* @transport is "rdma", "tcp" or "any". */
bool uses_transport(const char *path, const char *transport)
{
	return strings_equal(transport, "any") ||
	       strings_equal(transport, get_path_transport(path));
}

struct list filter_paths(struct list paths, const char *transport)
{
	struct list matches = {};

	for (size_t i = 0; i < paths.count; i++)
		if (uses_transport(paths.item[i], transport))
			list_add(&matches, paths.item[i]);
	return matches;
}

/* Returns @text without its "ip:" prefixes, for display. */
const char *strip_ip_prefixes(const char *text)
{
	const char *source = get_path_source(text);

	if (source)
		return format_string("%s@%s", strip_ip_prefixes(source),
				     strip_ip_prefixes(get_path_destination(text)));
	return skip_prefix(text, "ip:") ?: text;
}

const char *format_sockaddr(const struct sockaddr *address)
{
	char text[NI_MAXHOST] = "";

	getnameinfo(address, sizeof(struct sockaddr_in6), text, sizeof(text), nullptr, 0,
		    NI_NUMERICHOST);
	return normalize_address(text);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* The listen command, and server.conf: the addresses on which the server accepts paths. */
#include <stdio.h>

#include "commands/command.h"
#include "commands/listen.h"
#include "config/config.h"
#include "driver/module.h"
#include "driver/ports.h"
#include "util/address.h"
#include "util/file.h"
#include "util/log.h"

/* Returns an empty list for "any", and if trs_server is older or not loaded. */
struct list list_listen_addresses(void)
{
	struct list lines = split_string(read_attribute(get_control_dir(SERVER), "listen"), "\n");
	struct list addresses = {};

	for (size_t i = 0; i < lines.count; i++)
		list_merge(&addresses, make_list(normalize_address(lines.item[i])));
	return addresses;
}

static const char *format_addresses(struct list addresses, const char *separator)
{
	struct list words = {};

	for (size_t i = 0; i < addresses.count; i++)
		list_add(&words, strip_ip_prefixes(addresses.item[i]));
	return words.count ? join_strings(words, separator) : "any";
}

/* Gives the option's @values the form that list_listen_addresses() returns for them. */
static int resolve_addresses(struct list values, const char *error_prefix, struct list *addresses)
{
	*addresses = (struct list){};
	if (list_contains(values, "any"))
		return values.count == 1 ? 0 :
		       log_error(EINVAL, "%slisten: any contradicts an address", error_prefix);
	if (values.count > TRS_MAX_LISTEN_ADDRESSES)
		return log_error(EINVAL, "%slisten: %zu addresses exceed the maximum of %d",
				 error_prefix, values.count, TRS_MAX_LISTEN_ADDRESSES);
	for (size_t i = 0; i < values.count; i++)
		if (!is_tcp_path(values.item[i]) ||
		    !list_contains(values, set_address_type("ip", values.item[i])))
			list_add(addresses, values.item[i]);
	return 0;
}

static bool has_config(void)
{
	return config_exists(CONFIG_SERVER, SERVER_CONFIG_NAME);
}

static int read_saved_addresses(struct list *addresses)
{
	const char *path = config_get_path(CONFIG_SERVER, SERVER_CONFIG_NAME);
	struct settings config;

	return config_read(CONFIG_SERVER, SERVER_CONFIG_NAME, &config) ?:
	       resolve_addresses(settings_get_all(&config, OPT_LISTEN), format_string("%s: ", path),
				 addresses);
}

static bool is_running_with(struct list addresses)
{
	struct list running = list_listen_addresses();

	return running.count == addresses.count && list_contains_all(running, addresses);
}

static int set_addresses(struct list addresses)
{
	int result = driver_load(SERVER);

	if (result || is_running_with(addresses))
		return result;
	if (!has_attribute(get_control_dir(SERVER), "listen"))
		return log_error(EOPNOTSUPP, "the loaded trs_server has no \"listen\" %s",
				 "attribute; see trsctl doctor");
	return write_attribute(get_control_dir(SERVER), "listen",
			       addresses.count ? join_strings(addresses, " ") : "any");
}

int listen_validate_config(void)
{
	struct list addresses;

	return has_config() ? read_saved_addresses(&addresses) : 0;
}

/* No export may start after a failure, or the server would listen on every address. */
int listen_apply_config(void)
{
	struct list addresses = {};

	return has_config() ? read_saved_addresses(&addresses) ?: set_addresses(addresses) : 0;
}

void listen_report_problems(void)
{
	struct list running = list_listen_addresses(), saved = {};

	for (size_t i = 0; i < running.count; i++)
		if (!is_local_address(running.item[i]))
			log_notice("the server listens on %s, which is not an address of this host",
				   strip_ip_prefixes(running.item[i]));
	if (has_config() && !read_saved_addresses(&saved) && list_exports().count &&
	    !is_running_with(saved))
		log_notice("%s differs from the running state: the server listens on %s; %s",
			   config_get_path(CONFIG_SERVER, SERVER_CONFIG_NAME),
			   format_addresses(running, " "), "see trsctl apply");
}

static int print_addresses(void)
{
	struct list addresses = list_listen_addresses();
	bool is_loaded = file_exists(get_control_dir(SERVER));
	int result = !is_loaded && has_config() ? read_saved_addresses(&addresses) : 0;

	if (!result)
		puts(format_addresses(addresses, "\n"));
	return result;
}

int cmd_listen(struct list arguments, struct settings *options)
{
	bool should_save = settings_is_enabled(options, OPT_SAVE) || has_config();
	struct list values = {}, addresses = {};
	struct settings config = {};
	int result = 0;

	if (!arguments.count && settings_is_enabled(options, OPT_SAVE))
		return log_error(EINVAL, "--save needs ADDRESS or any");
	if (!arguments.count)
		return print_addresses();
	for (size_t i = 0; i < arguments.count && !result; i++)
		result = option_parse(OPT_LISTEN, arguments.item[i], "", &values);
	result = result ?: resolve_addresses(values, "", &addresses) ?: config_lock() ?:
		 config_read_or_init(CONFIG_SERVER, SERVER_CONFIG_NAME, &config) ?:
		 set_addresses(addresses);
	if (result)
		return result;
	for (size_t i = 0; i < addresses.count; i++)
		if (!is_local_address(addresses.item[i]))
			log_notice("warning: %s is not an address of this host yet",
				   strip_ip_prefixes(addresses.item[i]));
	settings_replace(&config, OPT_LISTEN, values);
	return should_save ? config_write(CONFIG_SERVER, SERVER_CONFIG_NAME, &config) : 0;
}

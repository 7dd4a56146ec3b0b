/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_CONFIG_H
#define TRSCTL_CONFIG_H

#include "config/settings.h"

/* Each configuration is NAME.conf in its kind's directory. A map's NAME is SESSION.EXPORT. */
enum config_kind {
	CONFIG_SOFT_ROCE,
	CONFIG_EXPORT,
	CONFIG_MAP,
	CONFIG_KEY,
	CONFIG_SERVER,
	CONFIG_MIRROR,
	CONFIG_STARTED_MIRROR,	/* under /run */
};

/* The only NAME of CONFIG_SERVER. */
#define SERVER_CONFIG_NAME "server"

const char *config_get_path(enum config_kind kind, const char *name);
bool config_exists(enum config_kind kind, const char *name);
int config_list(enum config_kind kind, struct list *names);
[[nodiscard]] int config_read(enum config_kind kind, const char *name, struct settings *settings);
int config_read_quietly(enum config_kind kind, const char *name, struct settings *settings);
[[nodiscard]] int config_read_or_init(enum config_kind kind, const char *name,
				      struct settings *settings);
[[nodiscard]] int config_write(enum config_kind kind, const char *name,
			       const struct settings *settings);
int config_delete_or_warn(enum config_kind kind, const char *name, bool delete_config);
[[nodiscard]] int config_check_tls(enum config_kind kind, const struct settings *settings,
				   const char *error_prefix);
[[nodiscard]] int config_check_legs(const struct settings *settings, const char *error_prefix);
[[nodiscard]] int config_check_export_mode(const struct settings *settings,
					   const char *error_prefix);
void replace_migration_mode(struct settings *settings);

const char *make_map_name(const char *session, const char *export);
const char *get_map_session(const char *name);
const char *get_map_export(const char *name);

#endif

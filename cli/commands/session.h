/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_SESSION_H
#define TRSCTL_SESSION_H

#include "config/settings.h"
#include "driver/probe.h"

struct list find_sessions(const char *text);
int session_select(const char *text, const char **session);
const char *get_requested_suffix(const struct settings *options);
const char *select_map_session(const char *export, const struct settings *options);
struct list session_list_saved_values(const char *session, enum option_id id);
int session_compare_config(const char *session, bool apply_defaults);

const char *session_get_option(const char *session, enum option_id id);
struct server_ports get_server_ports(const char *session, const struct settings *options);
const char *session_get_transport(const char *session, const struct settings *options);
int session_set_tunables(const char *session, const struct settings *requested);
int session_save_tunables(const char *session, const struct settings *options);
int session_update_configs(const char *session,
			   void (*update)(struct settings *config, const void *context),
			   const void *context);

struct list session_list_paths(const char *session);
bool path_is_connected(const char *session, const char *directory);
struct list session_list_missing_paths(const char *session, struct list requested);
int session_discover_paths(const char *session, const char *servers, const struct settings *options,
			   struct list *paths);
int session_add_paths(const char *session, struct list requested);
int session_save_paths(const char *session);

#endif

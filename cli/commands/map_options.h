/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MAP_OPTIONS_H
#define TRSCTL_MAP_OPTIONS_H

#include "config/settings.h"

[[nodiscard]] int map_resolve_options(const char *session, const char *export,
				      struct settings *requested);
void select_tls_key(const char *session, struct settings *requested);
const char *format_session_options(const struct settings *requested);

#endif

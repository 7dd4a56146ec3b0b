/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_HOST_H
#define TRSCTL_HOST_H

int get_or_create_host_id(const char **id);
int read_host_id(const char **id);
const char *get_default_session(const char *servers);
const char *get_mirror_session(const char *servers);
const char *get_session_suffix(const char *session);
bool is_session_of_server(const char *session, const char *servers);

#endif

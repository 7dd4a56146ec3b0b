/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_VALUE_H
#define TRSCTL_VALUE_H

/* normalize_*() return the canonical form of @text, validate_*() @text itself; NULL if invalid. */
const char *normalize_integer(const char *text, long min_value, long max_value);
const char *normalize_boolean(const char *text);
const char *normalize_uuid(const char *text);
const char *normalize_access_mode(const char *text);
const char *normalize_policy(const char *text);
const char *normalize_transport(const char *text);
const char *normalize_tos(const char *text);
const char *normalize_pkey(const char *text);
const char *normalize_max_io(const char *text);
const char *normalize_disk_timeout(const char *text);
const char *normalize_max_iops(const char *text);
const char *normalize_max_bandwidth(const char *text);
const char *normalize_secret(const char *text);
const char *normalize_servers(const char *text);
const char *normalize_leg(const char *text);
const char *normalize_size(const char *text);
const char *validate_mirror_name(const char *text);
const char *validate_word(const char *text);
const char *validate_device_path(const char *text);
const char *validate_export_name(const char *text);
const char *validate_session_name(const char *text);
const char *validate_key_name(const char *text);
const char *validate_interface_name(const char *text);

const char *convert_to_seconds(const char *text);
const char *strip_brackets(const char *text);
const char *generate_uuid(void);

#endif

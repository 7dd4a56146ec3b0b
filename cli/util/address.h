/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_ADDRESS_H
#define TRSCTL_ADDRESS_H

#include <sys/socket.h>

#include "util/text.h"

/* Each returns the canonical form of @text, which the driver accepts, or NULL if it is invalid. */
const char *normalize_address(const char *text);
const char *normalize_listen_address(const char *text);
const char *normalize_path(const char *text);
const char *normalize_rule(const char *text);
const char *normalize_selector(const char *text);
const char *normalize_path_priority(const char *text);

const char *get_canonical_path(const char *directory);
const char *get_rule_key(const char *rule);
const char *strip_address_type(const char *text);
const char *set_address_type(const char *type, const char *address);
const char *get_priority_selector(const char *entry);
bool selector_matches(const char *selector, const char *path);

bool is_tcp_path(const char *path);
const char *get_path_transport(const char *path);
bool uses_transport(const char *path, const char *transport);
struct list filter_paths(struct list paths, const char *transport);

const char *get_path_source(const char *path);
const char *get_path_destination(const char *path);
bool path_matches(const char *pattern, const char *path);
const char *strip_ip_prefixes(const char *text);
const char *format_sockaddr(const struct sockaddr *address);

#endif

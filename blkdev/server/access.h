/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_ACCESS_H
#define TRS_BLKDEV_SERVER_ACCESS_H

#include "types.h"

char *trs_format_rule(const struct trs_rule *rule, char *text);
void trs_rules_free(struct trs_allow_list *list);
struct trs_key *trs_find_key(const char *name);
int trs_add_rule(struct trs_export *export, const char *text, struct trs_error *error);
void trs_set_tcp_access(struct trs_export *export, bool admits_tcp);
void trs_set_tls_requirement(struct trs_export *export, bool requires_tls);
int trs_remove_rule(struct trs_export *export, const char *text, struct trs_error *error);

#endif

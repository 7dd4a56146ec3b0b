# SPDX-License-Identifier: GPL-2.0-or-later
# A rule with a key ignores its network.
# file: blkdev/server/rules.c
# fails: access:a_rule_requires_a_key_and_a_network succeeded, expected EACCES
s/return !rule->prefix.addr.kind \|\|/& rule->key ||/

# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/rules.c
# fails: access:every_path_must_match_an_address_rule succeeded, expected EACCES
s/trs_prefix_matches_origin\(&rule->prefix, credentials->origin\)/true/

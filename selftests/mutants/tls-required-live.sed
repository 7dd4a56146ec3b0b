# SPDX-License-Identifier: GPL-2.0-or-later
# Requiring TLS leaves the open handles of other sessions.
# file: blkdev/server/access.c
# fails: tls:requiring_tls_ends_access_without_it trs1/trs/state closed
/allow_list.tcp, true\)/,/enforce_rules/s/trs_enforce_rules/if (false) &/

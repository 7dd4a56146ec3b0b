# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/access.c
# fails: tcp-access:turning_tcp_off_ends_access_before_it_returns expected .\* away
/allow_list.tcp, admits_tcp\)/,/enforce_rules/s/trs_enforce_rules/if (admits_tcp) &/

# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/rules.c
# fails: tcp-access:a_map_over_tcp_needs_tcp_and_a_rule succeeded, expected EACCES
s/if \(!trs_allow_list_admits_transport\(list, credentials->origin->transport\)\)/if (false)/

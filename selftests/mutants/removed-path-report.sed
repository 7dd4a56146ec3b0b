# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/client/reconnect.c
# fails: events:the_server_reports_a_lost_path_but_not_a_removed_one lost_path_count 0' became false
s/if \(err != TRS_LOCAL_CLOSE && trs_path_is_enabled\(path\)\)/if (err)/

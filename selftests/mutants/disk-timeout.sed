# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/client/fence.c
# fails: disk-timeout:a_failed_write_cannot_overtake_the_next_over_tcp ended with that of trs0
s/session_disk && session_disk->is_failfast/!session->min_no_path_timeout/

# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/client/monitor.c
# lab: --cpus 2
# fails: selective-loss:the_loss_of_one_queue_pair_stalls_io_briefly timed out .*(has_completed_writes|reconnects)|latency: assertion failed
s/if \((trs_get_queue_overdue_ms\(path->link\) >=)/if (false \&\& \1/

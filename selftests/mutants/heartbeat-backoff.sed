# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/client/decisions/progress.c
# lab: --rdma siw
# fails: slow-network:a_write_slower_than_the_heartbeat_timeout_completes write of .*: Input/output error
s/^(#define MAX_BACKOFF_SHIFT\s+)4/\10/

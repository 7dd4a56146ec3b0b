# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/tcp/listen.c
# lab: --rdma none
# fails: tcp-idle-peers:sockets_without_a_request expected at most 128
s/if \(pending_count == MAX_PENDING\)/if (false)/

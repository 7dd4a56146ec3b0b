# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/client/reconnect.c
# lab: --cpus 2
# fails: selective-loss:a_link_that_loses_large_packets_to_the_server_stays_down timed out .*/(last_error|state)
s/ \|\| trs_link_test_mtu\(link\)//

# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/tcp/server.c
# file: transport/tcp/client.c
# lab: --rdma none
# fails: protocol-violations:violations_by_the_client after data-with-other-tag
# fails: protocol-violations:violations_by_the_server after write-early-response
s/op->tag != le64_to_cpu\(pdu->tag\) \|\| //
s/state == REQUEST_SENT && trs_op_is_bulk/false \&\& trs_op_is_bulk/

# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/tcp/pdu.c
# lab: --rdma none
# fails: tcp-digest:a_corrupt_write_payload wrong data
# fails: tcp-digest:a_corrupt_read_payload wrong data
s/return parser->trailer == /return true || parser->trailer == /

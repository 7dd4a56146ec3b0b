# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/tcp/pdu.c
# lab: --rdma none
# fails: tcp-digest:a_corrupt_write_header wrong data
s/if \(parser->has_digests && header->digest/if (false \&\& header->digest/

# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/rdma/native/bulk.c
# lab: --rdma siw
# fails: zero-copy:large_reads_on_a_delayed_link_return_their_own_data wrong data
s/native->link->retains_pages &&/false \&\&/

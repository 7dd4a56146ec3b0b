# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/link.h
# lab: --rdma siw
# fails: zero-copy:a_failed_write_cannot_deliver_later_contents_of_its_pages wrong data
s/return link->retains_pages &&/return false \&\&/

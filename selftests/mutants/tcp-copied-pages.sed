# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/tcp/encode.c
# lab: --rdma none
# fails: tcp-sockets:a_failed_write_cannot_deliver_later_contents_of_its_pages wrong data.*pattern B
s/msg_flags = MSG_DONTWAIT/& | MSG_SPLICE_PAGES/
# Packets then refer to the staging page too, so each message needs a new one.
s/sender->nr_segments = 0;/& put_page(sender->staging[0]); sender->staging[0] = alloc_page(GFP_NOIO);/

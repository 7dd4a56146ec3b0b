# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/payload.c
# lab: --rdma none
# fails: tcp-sockets:delayed_reads_return_their_own_data wrong data
s/page_count\(sg_page\(&payload->sg\[i\]\)\) > 1/false/

# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/client/queue.c
# lab: --rdma strict:mlx5 --append swiotlb=force
# fails: dma:a_full_pool_on_the_server timed out .*has_exited
s/&& trs_op_is_bulk\(op\)\)/\&\& false)/

# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/rdma/deferred.h
# lab: --rdma strict:mlx5 --append swiotlb=force
# fails: dma:no_dma_mapping_with_interrupts_off irqs_off_
s/return in_hardirq\(\) \|\| irqs_disabled\(\)/return false/

# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/rdma/dma.c
# lab: --rdma strict:mlx5 --append swiotlb=force
# fails: dma:segments_above_the_mapping_limit retries is [1-9]
s/&& !stage_data/\&\& false &/

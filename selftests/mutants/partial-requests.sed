# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/client/login.c
# lab: --rdma strict:mlx5
# fails: mixed-adapters:a_smaller_adapter_joins_a_mapped_disk path max_io
s/min_t\(u32, session->max_io, TRS_MAX_BLOCK\)/session->max_io/

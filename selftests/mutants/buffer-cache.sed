# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/rdma/native/buffers.c
# fails: memory-budget:every_path_returns_after_an_outage_with_fragmented_memory reconnect failed|failed.*dmesg
s/if \(base_bytes <= trs_budget_get_reserved\(\).*/if (false)/

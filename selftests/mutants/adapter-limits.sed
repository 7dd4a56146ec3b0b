# SPDX-License-Identifier: GPL-2.0-or-later
# Three mistakes that plain Soft-RoCE accepts, each on one profile, so that they share a boot.
# file: transport/rdma/conn.c
# file: transport/rdma/dma.c
# lab: --rdma strict:mlx5
# fails: profiles:bnxt_re strict device r0: num_sge is
# fails: profiles:x722 strict device r0: send queue depth is
# fails: profiles:cxgb4 strict device r0: [0-9]+ bytes are still mapped
s/^\tattr.cap.max_recv_wr \+= TRS_DRAIN_WRS;/& if (trs_link_device(link)->attrs.max_send_sge == 6) attr.cap.max_send_sge--;/
s/^\tattr.cap.max_send_wr \+= TRS_DRAIN_WRS;/& if (trs_link_device(link)->attrs.max_send_sge == 3) attr.cap.max_send_wr = 4;/
s/^\t\tib_dma_unmap_sg\(trs_conn_device\(conn\), trs_op_get_mapped_sg/\t\tif (trs_conn_device(conn)->attrs.max_send_sge != 17) &/

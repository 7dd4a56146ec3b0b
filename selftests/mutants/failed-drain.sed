# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/rdma/close.c
# lab: --cpus 2 --rdma strict:mlx5
# fails: failed-verbs:a_failed_drain_keeps_the_buffers_of_bulk_io kernel log has a warning
s/^\t\tdestroy_qp\(conn\);/\t\treturn;/

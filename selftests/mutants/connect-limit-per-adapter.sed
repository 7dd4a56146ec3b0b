# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/client/reconnect.c
# lab: --cpus 2 --rdma strict:mlx5
# fails: failed-verbs:a_client_that_hangs_in_alloc_pd_reconnects_on_another_adapter timed out .*reconnects
s/return !strcmp\(path->hca_name, other->hca_name\);/return true;/

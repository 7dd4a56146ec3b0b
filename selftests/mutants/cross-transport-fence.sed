# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/server/fence.c
# fails: mixed-fence:rdma_fences_a_tcp_write_on_the_wire wrong data
# fails: mixed-fence:tcp_fences_an_rdma_write_on_the_wire wrong data
s/if \(trs_server_path_is_live\(path\) &&/& target->link.transport == path->link.transport \&\&/

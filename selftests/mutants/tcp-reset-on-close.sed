# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/tcp/socket.c
# lab: --rdma none
# fails: tcp-sockets:a_closed_socket_retransmits_nothing can still retransmit
/sock_no_linger/d

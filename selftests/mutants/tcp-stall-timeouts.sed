# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/tcp/socket.h
# lab: --rdma none
# fails: tcp-idle-peers:a_client_that_never_reads_or_withholds_its_data still connected after a stall
s/(define TRS_TCP_STALL_SECONDS\s+)15/\11500/

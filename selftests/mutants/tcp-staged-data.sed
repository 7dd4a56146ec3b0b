# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/tcp/encode.c
# lab: --rdma none
# fails: tcp-digest:a_buffer_that_changes_during_io_causes_no_reconnect digest_errors is [1-9]
s/sender->stages_data = /&false \&\& /

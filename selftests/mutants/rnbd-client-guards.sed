# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/rdma/rtrs/ops.c
# file: transport/rdma/rtrs/server.c
# file: blkdev/server/writer_table.c
# fails: rnbd-client:late_write_on_a_silent_path wrong data
# fails: rnbd-client:a_retry_waits_for_its_original wrong data
# fails: rnbd-client:a_revoked_writer_cannot_reopen timed out .*kernel_log_matches
/\.failover_timeout/d
s/!trs_chunk_set_owner\(link_state, chunk\)/false/
s/!trs_chunk_begin_request\(link_state, chunk\)/false/
s/next->revoked_sessions\[0\] = writer->session;//

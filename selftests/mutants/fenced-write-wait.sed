# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/io_policy.h
# fails: failover:late_write_in_the_backing_device wrong data
# fails: files:a_write_in_the_file_system_is_fenced wrong data
# fails: outages:a_write_that_timed_out_cannot_overtake_the_next wrong data
# fails: outages:a_write_of_an_unmapped_writer_cannot_overtake_the_next_writer wrong data
# fails: shared:a_revoke_fences_one_host wrong data
# fails: shared:a_rebooted_host_replaces_only_its_own_slot wrong data
s/unlikely\(io->is_export_blocked\)/false/

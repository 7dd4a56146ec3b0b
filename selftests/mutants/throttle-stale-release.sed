# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/handle.c
# fails: tenants:a_throttled_write_delays_no_revoke_and_never_lands timed out.*has_exited
s/trs_export_release_stale_ops\(handle->export\);//

# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/client/failover.c
# lab: --cpus 2
# fails: selective-loss:no_path_timeout_expires_for_a_write_that_every_path_loses timed out .*has_exited
s/return !request->op.admin_cmd &&/return false \&\&/

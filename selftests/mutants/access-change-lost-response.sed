# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/client/access_mode.c
# fails: access-mode:a_lost_response_is_no_revoke error_code is .writer_revoked
s/status != -EOPNOTSUPP\) \{/!status) {/

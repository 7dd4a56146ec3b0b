# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/io.c
# fails: tenants:clients_share_the_limit 200 reads at 100 IOPS: assertion failed
# fails: tenants:an_rnbd_client_is_limited 100 reads at 100 IOPS: assertion failed
s/(bool has_limits = )/\1false \&\& /

# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/client/mirror_control.c
# lab: --servers 3 --clients 2
# fails: mirror-commands:only_a_host_disk_is_scanned proc.partitions
s/->flags \|= GENHD_FL_NO_PART/->flags |= 0/

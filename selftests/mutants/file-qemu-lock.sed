# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/claim.c
# fails: files:qemu_and_an_export_exclude_each_other qemu-io .* exited with 0
s/F_RDLCK, QEMU_DENIES_WRITES/F_UNLCK, QEMU_DENIES_WRITES/

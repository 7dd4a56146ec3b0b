# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/metadata.c
# fails: metadata:metadata_of_version_1_is_migrated the slots of crashed differ
s/^\ttrs_metadata_repair\(export\);//

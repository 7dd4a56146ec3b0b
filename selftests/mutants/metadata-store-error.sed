# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/metadata.c
# fails: metadata:a_read_only_state_dir_is_reported succeeded, expected EIO
s/err = (store_metadata\(export, \&image, error\));/\1; err = 0;/

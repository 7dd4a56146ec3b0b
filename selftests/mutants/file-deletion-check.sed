# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/file_types.h
# fails: files:a_replaced_file_fails_its_disk deleted file succeeded
s/return !READ_ONCE/return false \&\& !READ_ONCE/

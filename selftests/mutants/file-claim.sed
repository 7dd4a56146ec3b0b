# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/claim.c
# fails: files:a_file_cannot_be_exported_twice expected it to contain .export vol has the same
s/^\tif \(other\)$/\tif (false \&\& other)/

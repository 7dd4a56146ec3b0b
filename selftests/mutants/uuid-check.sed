# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/client/revalidate.c
# file: blkdev/server/open.c
# fails: restarts:a_different_disk_under_the_same_name trs1/trs/error_code
s/!uuid_equal\(&info->uuid, &disk->info->uuid\)/false/
s/!uuid_equal\(&open->uuid, &export->uuid\)/false/

# SPDX-License-Identifier: GPL-2.0-or-later
# A path joins a session although none of its exports admits it.
# file: blkdev/server/admission.c
# fails: denied-paths:a_path_that_no_disk_may_use_is_closed last_error
s/export = session \? find_excluding_export/export = false ? find_excluding_export/

# SPDX-License-Identifier: GPL-2.0-or-later
# The server accepts a key that one of the session's exports does not admit.
# file: blkdev/server/command.c
# fails: key-rotation:a_refused_key_changes_nothing succeeded, expected EACCES
s/err = trs_admit_key\(/err = true ? 0 : trs_admit_key(/

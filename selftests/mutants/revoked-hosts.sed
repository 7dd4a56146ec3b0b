# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/grant.c
# fails: barrier:a_revoked_host_requires_readmission succeeded, expected EPERM
s/!\(open->flags & TRS_OPEN_READMIT\)/false/

# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/device.c
# fails: backing:growth_reaches_every_client timed out .*trs0/size
s/^\ttrs_handles_notify\(export\);//

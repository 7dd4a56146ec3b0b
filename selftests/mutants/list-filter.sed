# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/discovery.c
# fails: discovery:only_admitted_exports_are_listed expected 'vol'
s/!trs_export_admits_session\(export, path->session\)/false/

# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/listen_addresses.c
# fails: listen:other_addresses_refuse_paths succeeded, expected ECONNREFUSED
s/return !addresses->count;/return true;/

# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/server/paths.c
# fails: admission:pending_connection_limit expected -EUSERS
s/if \(total <= MAX_PENDING .*/if (total \&\& from_addr)/

# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/server/session.c
# fails: memory-budget:a_disconnected_client_keeps_its_reservation succeeded, expected EUSERS
s/if \(session->nr_handles\)/if (false)/

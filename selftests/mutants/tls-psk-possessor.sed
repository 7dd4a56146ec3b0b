# SPDX-License-Identifier: GPL-2.0-or-later
# A process that possesses a PSK can read it.
# file: transport/psk.c
# fails: tls:a_psk_is_private_and_ends_with_its_last_rule root and nobody read
s/KEY_USR_READ \| KEY_USR_SEARCH/& | KEY_POS_SEARCH/

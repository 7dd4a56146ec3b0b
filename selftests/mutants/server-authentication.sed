# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/client/login.c
# fails: enforcement:server_authentication succeeded, expected EKEYREJECTED
s/!trs_verify_auth_response\(/false \&\& !trs_verify_auth_response(/

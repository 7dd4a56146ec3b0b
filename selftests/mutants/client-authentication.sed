# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/server/login.c
# fails: access:a_wrong_key_is_rejected failed on the server: kernel_log_matches
s/if \(!trs_verify_auth_response\(/if (false \&\& !trs_verify_auth_response(/

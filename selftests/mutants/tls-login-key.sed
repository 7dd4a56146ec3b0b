# SPDX-License-Identifier: GPL-2.0-or-later
# A login may name another key than its TLS handshake.
# file: multipath/server/login.c
# fails: tls:the_login_must_have_the_key_of_the_handshake accepted with TLS
s/if \(trs_origin_has_tls\(origin\) &&/if (false \&\&/

# SPDX-License-Identifier: GPL-2.0-or-later
# A session with TLS takes an RDMA path.
# file: multipath/client/path_control.c
# fails: tls:a_tls_session_has_no_other_path expected EINVAL
s/if \(session->link_settings.tls_key &&/if (false \&\&/

# SPDX-License-Identifier: GPL-2.0-or-later
# file: transport/heartbeat.c
# fails: lost-heartbeat:an_idle_path_survives_a_lost_ping_and_a_lost_pong no activity for
s/if \(start_ping\(conn\) \|\| READ_ONCE\(conn->is_ping_repeated\)\)/if (start_ping(conn) || link)/

# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/stats.c
# fails: tenants:each_client_has_its_own_counters_across_reconnects lacks writes=3
s/if \(uuid_equal\(&client->host_id/if (client->handle_count \&\& uuid_equal(\&client->host_id/

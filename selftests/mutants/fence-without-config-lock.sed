# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/server/fence.c
# fails: failover:a_fence_does_not_wait_for_the_config_lock is_blocked_or_done
s/trs_assert_config_unlocked\(\);/trs_config_lock(); trs_config_unlock();/

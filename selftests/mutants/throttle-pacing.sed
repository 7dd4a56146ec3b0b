# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/client/queue.c
# fails: tenants:a_deep_queue_waits_in_its_own_disk timed out.*throttled_requests
s/unlikely\(trs_throttle_is_enabled\(&disk->throttle\)\)/false/

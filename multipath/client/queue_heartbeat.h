/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_QUEUE_HEARTBEAT_H
#define TRS_CLIENT_QUEUE_HEARTBEAT_H

#include "types.h"

void trs_update_queue_heartbeats(struct trs_path *path, unsigned int elapsed_ms);
unsigned int trs_find_most_overdue_queue(const struct trs_path_link *plink);
unsigned int trs_get_queue_overdue_ms(const struct trs_path_link *plink);
void trs_ping_silent_queues(struct trs_path_link *plink);

#endif

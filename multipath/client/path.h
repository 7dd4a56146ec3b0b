/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_PATH_H
#define TRS_CLIENT_PATH_H

#include "types.h"

void trs_path_put(struct trs_path *path);
struct trs_path *trs_path_alloc(struct trs_session *session, const struct trs_route *route);
int trs_path_reserve_memory(struct trs_path *path, struct trs_error *error);
void trs_path_release_memory(struct trs_path *path);
void trs_link_get_load(const struct trs_path_link *plink, unsigned int *requests, u64 *bytes);
unsigned int trs_path_count_inflight(struct trs_path *path);
enum trs_health trs_path_get_health(const struct trs_path *path);
bool trs_path_is_standby(const struct trs_path *path);
u32 trs_path_get_reference_latency_us(const struct trs_path *path);
bool trs_path_lacks_protocol(const struct trs_path *path);
bool trs_path_should_retry(const struct trs_path *path);

static inline bool trs_paths_compete(const struct trs_path *a, const struct trs_path *b)
{
	return a->route.transport == b->route.transport && a->priority == b->priority;
}

#endif

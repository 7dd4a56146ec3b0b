/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The host's memory budget, which its client and its server share.
 *
 * A path reserves the minimum that its links need, and keeps it across reconnects. Buffers that
 * only add throughput are charged to a separate part of the budget, so no load can prevent a path
 * from connecting.
 */
#ifndef TRS_BUDGET_H
#define TRS_BUDGET_H

#include "error.h"

/* Zero for half of the host's memory. */
extern unsigned int trs_memory_limit_mb;

int trs_budget_reserve(size_t bytes, size_t owner_bytes, bool is_replacement,
		       struct trs_error *error);
void trs_budget_release(size_t bytes);
size_t trs_budget_get_reserved(void);

unsigned int trs_budget_charge_optional(unsigned int nr_conns, size_t conn_bytes);
void trs_budget_uncharge_optional(size_t bytes);
size_t trs_budget_get_optional(void);
bool trs_budget_charge(size_t bytes, bool force);
void trs_budget_uncharge(size_t bytes);
size_t trs_budget_get_charged(void);

#endif

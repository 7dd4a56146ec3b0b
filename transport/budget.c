// SPDX-License-Identifier: GPL-2.0-or-later
/* The accounting of the memory budget. */
#include <linux/mm.h>
#include <linux/sizes.h>

#include "budget.h"
#include "optional_conns.h"
#include "registry.h"

/* Parts of the limit, in eighths. Replacements are brief, and displace only charged buffers. */
#define RESERVED_EIGHTHS	6
#define REPLACEMENT_EIGHTHS	7
#define CHARGED_EIGHTHS		2
#define OPTIONAL_EIGHTHS	1	/* within the charged part */
#define ALL_EIGHTHS		8

/* An owner may hold this many times what it leaves free: two thirds, if it is alone. */
#define OWNER_RATIO		2

unsigned int trs_memory_limit_mb;

static atomic_long_t reserved_bytes, charged_bytes, optional_bytes;

static u64 get_limit(unsigned int eighths)
{
	u64 limit = (u64)READ_ONCE(trs_memory_limit_mb) * SZ_1M;

	return (limit ?: (u64)totalram_pages() * PAGE_SIZE / 2) / ALL_EIGHTHS * eighths;
}

/**
 * trs_budget_reserve() - reserve the memory of a path
 * @bytes: the amount
 * @owner_bytes: the total that the path's owner would then hold, or zero for its only path
 * @is_replacement: for a link that replaces one which is still open
 * @error: receives the error message
 *
 * Context: Any.
 * Return: 0, or -EUSERS if @bytes exceed the budget.
 */
int trs_budget_reserve(size_t bytes, size_t owner_bytes, bool is_replacement,
		       struct trs_error *error)
{
	u64 limit = get_limit(is_replacement ? REPLACEMENT_EIGHTHS : RESERVED_EIGHTHS);
	long reserved = atomic_long_read(&reserved_bytes);

	do {
		if (reserved + bytes > limit)
			return trs_set_error(error, -EUSERS,
					     "memory budget is full: the path needs %zu KiB, and %lu of %llu KiB for paths are reserved (memory_limit_mb)",
					     bytes / SZ_1K, reserved / SZ_1K, limit / SZ_1K);
		if (!is_replacement && owner_bytes > OWNER_RATIO * (limit - reserved - bytes))
			return trs_set_error(error, -EUSERS,
					     "memory budget limits one owner: its paths would hold %zu KiB and leave only %llu KiB (memory_limit_mb)",
					     owner_bytes / SZ_1K,
					     (limit - reserved - bytes) / SZ_1K);
	} while (!atomic_long_try_cmpxchg(&reserved_bytes, &reserved, reserved + bytes));
	return 0;
}
EXPORT_SYMBOL_GPL(trs_budget_reserve);

static void trim_buffers(void)
{
	const struct trs_transport_ops *transport;
	unsigned int type;

	for (type = 0; type < TRS_NR_TRANSPORTS; type++) {
		transport = trs_get_loaded_transport(type);
		if (transport && transport->trim_buffers)
			transport->trim_buffers();
	}
}

/**
 * trs_budget_release() - undo trs_budget_reserve(), and free the buffers cached for it
 * @bytes: the amount
 *
 * Context: Any.
 */
void trs_budget_release(size_t bytes)
{
	atomic_long_sub(bytes, &reserved_bytes);
	trim_buffers();
}
EXPORT_SYMBOL_GPL(trs_budget_release);

/**
 * trs_budget_get_reserved() - get the total of all reservations
 *
 * Context: Any.
 * Return: The size in bytes.
 */
size_t trs_budget_get_reserved(void)
{
	return atomic_long_read(&reserved_bytes);
}
EXPORT_SYMBOL_GPL(trs_budget_get_reserved);

/*
 * Returns how many of @nr_conns optional connections it has charged. They take nothing from the
 * reserved part, so they cause no other path to be rejected.
 */
unsigned int trs_budget_charge_optional(unsigned int nr_conns, size_t conn_bytes)
{
	size_t limit = min_t(u64, get_limit(OPTIONAL_EIGHTHS), LONG_MAX);
	long used = atomic_long_read(&optional_bytes);
	unsigned int count;

	do
		count = trs_fit_conns_to_memory(nr_conns, conn_bytes, used, limit);
	while (!atomic_long_try_cmpxchg(&optional_bytes, &used, used + count * conn_bytes));
	atomic_long_add(count * conn_bytes, &charged_bytes);
	return count;
}

void trs_budget_uncharge_optional(size_t bytes)
{
	atomic_long_sub(bytes, &charged_bytes);
	atomic_long_sub(bytes, &optional_bytes);
	trim_buffers();
}

/**
 * trs_budget_get_optional() - get the memory of all optional connections
 *
 * Context: Any.
 * Return: The size in bytes, which trs_budget_get_charged() includes.
 */
size_t trs_budget_get_optional(void)
{
	return atomic_long_read(&optional_bytes);
}
EXPORT_SYMBOL_GPL(trs_budget_get_optional);

static bool can_charge(u64 total)
{
	return total <= get_limit(CHARGED_EIGHTHS) &&
	       total + trs_budget_get_reserved() <= get_limit(ALL_EIGHTHS);
}

/**
 * trs_budget_charge() - account for a buffer that grows with the load
 * @bytes: its size
 * @force: exceed the limit, because forward progress requires the buffer
 *
 * Context: Any.
 * Return: true if the buffer may be allocated.
 */
bool trs_budget_charge(size_t bytes, bool force)
{
	long charged = atomic_long_read(&charged_bytes);

	do {
		if (!force && !can_charge(charged + bytes))
			return false;
	} while (!atomic_long_try_cmpxchg(&charged_bytes, &charged, charged + bytes));
	return true;
}
EXPORT_SYMBOL_GPL(trs_budget_charge);

/**
 * trs_budget_uncharge() - undo trs_budget_charge()
 * @bytes: the size of the buffer
 *
 * Context: Any.
 */
void trs_budget_uncharge(size_t bytes)
{
	atomic_long_sub(bytes, &charged_bytes);
}
EXPORT_SYMBOL_GPL(trs_budget_uncharge);

/**
 * trs_budget_get_charged() - get the total of all charged buffers
 *
 * Context: Any.
 * Return: The size in bytes.
 */
size_t trs_budget_get_charged(void)
{
	return atomic_long_read(&charged_bytes);
}

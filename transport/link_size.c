// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The optional connections of a link.
 *
 * A link begins with as many as its client asks for. While the first connection is set up, each end
 * removes those for which it has no memory or use, and the accept gives the result.
 */
#include <linux/export.h>

#include "budget.h"
#include "link_size.h"

/* Once link->ops is set. */
void trs_link_charge_optional_conns(struct trs_link *link)
{
	if (!link->nr_optional)
		return;
	link->nr_charged = trs_budget_charge_optional(link->nr_optional, link->ops->conn_bytes);
	trs_link_limit_optional_conns(link, link->nr_charged);
}

void trs_link_uncharge_optional_conns(struct trs_link *link, unsigned int nr_remaining)
{
	if (link->nr_charged <= nr_remaining)
		return;
	trs_budget_uncharge_optional((link->nr_charged - nr_remaining) * link->ops->conn_bytes);
	link->nr_charged = nr_remaining;
}

/**
 * trs_link_limit_optional_conns() - remove a link's optional connections beyond a number
 * @link: has no connection but its first
 * @limit: the number
 *
 * Context: Any.
 */
void trs_link_limit_optional_conns(struct trs_link *link, unsigned int limit)
{
	if (link->nr_optional <= limit)
		return;
	trs_link_uncharge_optional_conns(link, limit);
	WRITE_ONCE(link->nr_conns, trs_link_count_required_conns(link) + limit);
	link->nr_optional = limit;
}
EXPORT_SYMBOL_GPL(trs_link_limit_optional_conns);

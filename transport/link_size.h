/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The optional connections of a link. */
#ifndef TRS_LINK_SIZE_H
#define TRS_LINK_SIZE_H

#include "link_types.h"

void trs_link_charge_optional_conns(struct trs_link *link);
void trs_link_uncharge_optional_conns(struct trs_link *link, unsigned int nr_remaining);
void trs_link_limit_optional_conns(struct trs_link *link, unsigned int limit);

#endif

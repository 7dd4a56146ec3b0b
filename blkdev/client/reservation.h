/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_RESERVATION_H
#define TRS_DISK_RESERVATION_H

#include "types.h"

extern const struct pr_ops trs_pr_ops;

#endif

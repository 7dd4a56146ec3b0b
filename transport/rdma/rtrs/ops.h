/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The RTRS protocol and its link operations. */
#ifndef TRS_RTRS_OPS_H
#define TRS_RTRS_OPS_H

#include "types.h"

extern const struct trs_protocol trs_rtrs_protocol;
extern const struct trs_rdma_link_ops trs_rtrs_ops;

#endif

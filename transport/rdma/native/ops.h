/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The native protocol on RDMA. */
#ifndef TRS_NATIVE_OPS_H
#define TRS_NATIVE_OPS_H

#include "types.h"

extern const struct trs_rdma_link_ops trs_native_ops;

#endif

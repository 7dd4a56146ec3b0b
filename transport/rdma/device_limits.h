/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The limits of an RDMA device, and its file trs_limits. */
#ifndef TRS_RDMA_DEVICE_LIMITS_H
#define TRS_RDMA_DEVICE_LIMITS_H

#include <rdma/ib_verbs.h>

#include "adapter.h"

struct trs_adapter_config trs_get_adapter_config(struct ib_device *ib);
int trs_add_limits_file(struct ib_device *ib);
void trs_remove_limits_file(struct ib_device *ib);

#endif

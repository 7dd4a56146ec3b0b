/* SPDX-License-Identifier: GPL-2.0-or-later */
/* RDMA devices and their links. */
#ifndef TRS_RDMA_DEVICE_H
#define TRS_RDMA_DEVICE_H

#include "infiniband.h"
#include "types.h"

int trs_device_attach(struct trs_link *link, struct rdma_cm_id *cm_id);
void trs_device_trim_vectors(struct trs_link *link);
unsigned int trs_device_get_vector(const struct trs_conn *conn);
struct workqueue_struct *trs_device_get_connect_wq(const struct trs_link *link);
void trs_device_detach(struct trs_link *link);
bool trs_device_is_accepting_path(const struct trs_link *link);
void trs_devices_find_ib_source(struct trs_ib_source *source);
int trs_devices_init(void);
void trs_devices_exit(void);

#endif

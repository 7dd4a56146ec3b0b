/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_LISTENERS_H
#define TRS_BLKDEV_SERVER_LISTENERS_H

#include "../../transport/listen_addresses.h"
#include "types.h"

int trs_start_listeners(const struct trs_export *export, struct trs_error *error);
void trs_stop_unused_listeners(void);
int trs_export_set_tcp(struct trs_export *export, bool admits_tcp, struct trs_error *error);
int trs_export_set_tls(struct trs_export *export, bool requires_tls, struct trs_error *error);
int trs_set_listen_addresses(const struct trs_listen_addresses *addresses, struct trs_error *error);
void trs_get_listen_addresses(struct trs_listen_addresses *addresses);

#endif

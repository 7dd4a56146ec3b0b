/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The registry of transports. */
#ifndef TRS_REGISTRY_H
#define TRS_REGISTRY_H

#include "ops.h"

void trs_register_transport(const struct trs_transport_ops *transport);
void trs_unregister_transport(const struct trs_transport_ops *transport);

const char *trs_get_transport_name(enum trs_transport_type type);
void trs_transports_get(void);
void trs_transports_put(void);
const struct trs_transport_ops *trs_load_transport(enum trs_transport_type type);
const struct trs_transport_ops *trs_get_loaded_transport(enum trs_transport_type type);

#endif

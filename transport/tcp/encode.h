/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_TCP_ENCODE_H
#define TRS_TCP_ENCODE_H

#include "types.h"

int trs_staging_alloc(struct trs_tcp_conn *tcp);
void trs_staging_free(struct trs_tcp_conn *tcp);
void trs_encode_pdus(struct trs_tcp_conn *tcp);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* TLS pre-shared keys, derived from trs keys and passed to tlshd as kernel keys. */
#ifndef TRS_PSK_H
#define TRS_PSK_H

#include <linux/key.h>

#include "key.h"

int trs_check_tls_support(const char *role, struct trs_error *error);

struct key *trs_psk_create_for_client(const struct trs_key *key);

int trs_psk_add_server_key(struct trs_key *key);
void trs_psk_remove_server_key(const struct trs_key *key);
int trs_psk_publish_server_keys(struct trs_error *error);
int trs_psk_get_key_name(key_serial_t serial, char *name);

void trs_psk_attach_tlshd(void);
bool trs_psk_is_tlshd_attached(void);

#endif

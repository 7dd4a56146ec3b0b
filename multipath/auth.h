/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Host identity, and authentication with a shared key. */
#ifndef TRS_AUTH_H
#define TRS_AUTH_H

#include "../transport/key.h"
#include "../transport/link.h"

enum trs_auth_role {
	TRS_AUTH_CLIENT = 1,
	TRS_AUTH_SERVER = 2,
};

/* The HMAC input. The addresses bind an auth response to one path, so it cannot be relayed. */
struct trs_transcript {
	__le16 role;
	__le16 generation;
	uuid_t session;
	uuid_t path;
	u8 client_addr[16];
	u8 server_addr[16];
	uuid_t client_host;
	uuid_t server_host;
	u8 client_nonce[TRS_NONCE_SIZE];
	u8 server_nonce[TRS_NONCE_SIZE];
};

int trs_compute_auth_response(const struct trs_key *key, enum trs_auth_role role,
			      const struct trs_link *link, const struct trs_login_request *login,
			      const struct trs_login_response *login_response, u8 *mac);
bool trs_verify_auth_response(const struct trs_key *key, enum trs_auth_role role,
			      const struct trs_link *link, const struct trs_login_request *login,
			      const struct trs_login_response *login_response, const u8 *mac);

void trs_get_hostname(char *name);
void trs_get_default_host_id(uuid_t *id);

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
/* Shares no code with the driver, so it also shows that the response is plain HMAC-SHA-256. */
#include <openssl/hmac.h>

#include "mock.h"

static u8 *append_address(u8 *end, const struct sockaddr *address)
{
	if (address->sa_family == AF_INET6)
		return mempcpy(end, &((struct sockaddr_in6 *)address)->sin6_addr, 16);
	end = mempcpy(end, "\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);
	return mempcpy(end, &((struct sockaddr_in *)address)->sin_addr, 4);
}

void compute_auth_response(const struct auth_input *auth_input, u8 *mac)
{
	u8 text[164] = { auth_input->by_server ? 2 : 1 }, *end = text + 2;

	end = mempcpy(end, &auth_input->request->generation, sizeof(__le16));
	end = mempcpy(end, &auth_input->request->session, sizeof(uuid_t));
	end = mempcpy(end, &auth_input->request->path, sizeof(uuid_t));
	end = append_address(end, auth_input->client_address);
	end = append_address(end, auth_input->server_address);
	end = mempcpy(end, &auth_input->login_request->host_id, sizeof(uuid_t));
	end = mempcpy(end, &auth_input->login_response->host_id, sizeof(uuid_t));
	end = mempcpy(end, auth_input->login_request->nonce, TRS_NONCE_SIZE);
	end = mempcpy(end, auth_input->login_response->nonce, TRS_NONCE_SIZE);
	mac = HMAC(EVP_sha256(), auth_input->secret, strlen(auth_input->secret), text, end - text,
		   mac, nullptr);
	require(mac, "HMAC-SHA-256 failed");
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Host identity, and authentication with a shared key. */
#include <crypto/algapi.h>
#include <crypto/hash.h>
#include <crypto/sha2.h>
#include <linux/dmi.h>
#include <linux/utsname.h>

#include "auth.h"

static_assert(sizeof(struct trs_transcript) == 164);

/**
 * trs_compute_auth_response() - compute the HMAC of a login
 * @key: the shared key
 * @role: the end that authenticates
 * @link: gives the name and the addresses
 * @login: the login request
 * @login_response: its response
 * @mac: receives %TRS_MAC_SIZE bytes
 *
 * Context: Any.
 * Return: 0 or the hash's errno.
 */
int trs_compute_auth_response(const struct trs_key *key, enum trs_auth_role role,
			      const struct trs_link *link, const struct trs_login_request *login,
			      const struct trs_login_response *login_response, u8 *mac)
{
	struct trs_transcript transcript = {
		.role = cpu_to_le16(role),
		.generation = cpu_to_le16(link->name.generation),
		.session = link->name.session,
		.path = link->name.path,
		.client_host = login->host_id,
		.server_host = login_response->host_id,
	};

	memcpy(transcript.client_addr, link->route.src.bytes, sizeof(transcript.client_addr));
	memcpy(transcript.server_addr, link->route.dst.bytes, sizeof(transcript.server_addr));
	memcpy(transcript.client_nonce, login->nonce, TRS_NONCE_SIZE);
	memcpy(transcript.server_nonce, login_response->nonce, TRS_NONCE_SIZE);
	return crypto_shash_tfm_digest(key->hmac, (u8 *)&transcript, sizeof(transcript), mac);
}
EXPORT_SYMBOL_GPL(trs_compute_auth_response);

/**
 * trs_verify_auth_response() - check the remote end's HMAC, in constant time
 * @key: the shared key
 * @role: the end that authenticates
 * @link: gives the name and the addresses
 * @login: the login request
 * @login_response: its response
 * @mac: the received %TRS_MAC_SIZE bytes
 *
 * Context: Any.
 * Return: true if @mac is correct.
 */
bool trs_verify_auth_response(const struct trs_key *key, enum trs_auth_role role,
			      const struct trs_link *link, const struct trs_login_request *login,
			      const struct trs_login_response *login_response, const u8 *mac)
{
	u8 expected[TRS_MAC_SIZE];

	return !trs_compute_auth_response(key, role, link, login, login_response, expected) &&
	       !crypto_memneq(expected, mac, sizeof(expected));
}
EXPORT_SYMBOL_GPL(trs_verify_auth_response);

/**
 * trs_get_hostname() - get the host name, as printable text with no space
 * @name: %TRS_HOSTNAME_SIZE bytes
 *
 * Context: Any.
 */
void trs_get_hostname(char *name)
{
	strscpy_pad(name, init_utsname()->nodename, TRS_HOSTNAME_SIZE);
	trs_sanitize_string(name, TRS_HOSTNAME_SIZE);
	strreplace(name, ' ', '_');
}
EXPORT_SYMBOL_GPL(trs_get_hostname);

/**
 * trs_get_default_host_id() - derive a host ID from the host name and the DMI UUID
 * @id: receives the result
 *
 * It survives a reboot without stored state.
 *
 * Context: Any.
 */
void trs_get_default_host_id(uuid_t *id)
{
	char text[TRS_HOSTNAME_SIZE + UUID_STRING_LEN + 1];
	u8 digest[SHA256_DIGEST_SIZE];

	trs_get_hostname(text);
	strlcat(text, dmi_get_system_info(DMI_PRODUCT_UUID) ?: "", sizeof(text));
	sha256(text, strlen(text), digest);
	import_uuid(id, digest);
}
EXPORT_SYMBOL_GPL(trs_get_default_host_id);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Login and authentication of a new path. */
#include <linux/random.h>

#include "../../transport/listen.h"
#include "lock.h"
#include "login.h"
#include "ops.h"
#include "session.h"
#include "state.h"

static uuid_t host_id, boot_id;

void trs_login_init(void)
{
	trs_get_default_host_id(&host_id);
	uuid_gen(&boot_id);
}

static int handle_login_request(struct trs_server_path *path, const struct trs_login_request *login,
				struct trs_error *error)
{
	const struct trs_origin *origin = &path->link.origin;

	path->login = *login;
	path->login_response.host_id = host_id;
	path->login_response.boot_id = boot_id;
	if (trs_origin_has_tls(origin) && strcmp(login->key, origin->tls_key))
		return trs_set_error(error, -EACCES,
				     "the login has key \"%s\", and the TLS handshake had key \"%s\"",
				     login->key, origin->tls_key);
	if (!login->key[0])
		return trs_join_session(path, error);

	path->key = trs_key_get(trs_server_events->find_key(login->key));
	if (!path->key)
		return trs_set_error(error, -EACCES, "key %s is not in any export's allow list",
				     login->key);
	get_random_bytes(path->login_response.nonce, sizeof(path->login_response.nonce));
	trs_server_path_set_state(path, TRS_SERVER_PATH_AUTHENTICATING);
	return 0;
}

/* The client authenticates first, so an unauthenticated one gets no HMAC to attack offline. */
static int handle_auth_request(struct trs_server_path *path, const u8 *mac, struct trs_error *error)
{
	struct trs_link *link = &path->link;

	if (!trs_verify_auth_response(path->key, TRS_AUTH_CLIENT, link, &path->login,
				      &path->login_response, mac))
		return trs_set_error(error, -EKEYREJECTED,
				     "authentication failed: key %s has different secrets on the client and the server",
				     path->key->name);
	return trs_compute_auth_response(path->key, TRS_AUTH_SERVER, link, &path->login,
					 &path->login_response, path->login_response.mac) ?:
	       trs_join_session(path, error);
}

/* Handles TRS_LOGIN and TRS_AUTH. A rejected path is closed within a second. */
int trs_handle_login(struct trs_server_path *path, struct trs_op *op, struct trs_error *error)
{
	bool complete = trs_link_is_complete(&path->link), is_auth = op->cmd.code == TRS_AUTH;
	enum trs_server_path_state expected_state =
		is_auth ? TRS_SERVER_PATH_AUTHENTICATING : TRS_SERVER_PATH_CONNECTED;
	int err;

	trs_config_lock();
	if (!complete || READ_ONCE(path->state) != expected_state)
		err = trs_link_fail(&path->link, -EPROTO, "unexpected %s in path state %d",
				    is_auth ? "AUTH" : "LOGIN", READ_ONCE(path->state));
	else if (is_auth)
		err = handle_auth_request(path, op->admin_cmd->request.mac, error);
	else
		err = handle_login_request(path, &op->admin_cmd->request.login, error);
	if (err && err != -EPROTO && !path->session)
		trs_server_path_set_state(path, TRS_SERVER_PATH_REJECTED);
	if (!err) {
		path->login_response.state = cpu_to_le64(path->session ? path->session->state : 0);
		op->admin_cmd->response.login = path->login_response;
	}
	if (!err && path->session && path->session->keeps_denied_paths)
		op->admin_cmd->response.admission =
			(struct trs_link_admission) { path->index, path->was_denied };
	trs_config_unlock();
	return err;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Login of a new link, and verification of the server's identity. */
#include <linux/random.h>

#include "../../transport/handshake.h"
#include "denial.h"
#include "login.h"
#include "request.h"
#include "state.h"

#define PING_DELAY		(HZ / 2)
#define RESPONSE_TIMEOUT	(5 * HZ)

static void login_cmd_done(struct trs_session_admin_cmd *admin_cmd)
{
	struct trs_path_link *plink = container_of(admin_cmd, struct trs_path_link, admin_cmd);

	/* Pairs with execute_login_cmd(). */
	smp_store_release(&plink->has_response, true);
	wake_up_all(&plink->link.wait);
}

static bool wait_for_response(struct trs_path_link *plink, unsigned long timeout)
{
	/* Pairs with login_cmd_done(). */
	return wait_event_timeout(plink->link.wait, smp_load_acquire(&plink->has_response) ||
				  trs_link_error(&plink->link), timeout);
}

/* On an error the link has failed, and closing it completes the command. */
static int execute_login_cmd(struct trs_path_link *plink, u8 code)
{
	struct trs_session_admin_cmd *admin_cmd = &plink->admin_cmd;
	struct trs_link *link = &plink->link;
	struct trs_op *op = &admin_cmd->request.op;

	op->cmd.code = code;
	admin_cmd->done = login_cmd_done;
	plink->has_response = false;
	trs_send_admin_cmd(plink, admin_cmd);
	/* Soft-iWARP does not process data that arrives during its accept until more arrives. */
	if (!wait_for_response(plink, PING_DELAY))
		trs_link_ping(link);
	if (!wait_for_response(plink, RESPONSE_TIMEOUT))
		return trs_link_fail(link, -ETIMEDOUT, "no response to %s within %u ms",
				     code == TRS_LOGIN ? "LOGIN" : "AUTH",
				     jiffies_to_msecs(PING_DELAY + RESPONSE_TIMEOUT));
	if (trs_link_error(link) || !op->status)
		return trs_link_error(link);
	trs_sanitize_string(admin_cmd->payload.response.error_message,
			    sizeof(admin_cmd->payload.response.error_message));
	return trs_link_fail(link, op->status, "%s", admin_cmd->payload.response.error_message);
}

static int authenticate_link(struct trs_path_link *plink, const struct trs_login_request *login)
{
	const struct trs_key *key = plink->key;
	struct trs_admin_cmd *admin_cmd = &plink->admin_cmd.payload;
	struct trs_link *link = &plink->link;
	int err;

	memset(&admin_cmd->request, 0, sizeof(admin_cmd->request));
	err = trs_compute_auth_response(key, TRS_AUTH_CLIENT, link, login, &plink->login_response,
					admin_cmd->request.mac);
	if (err)
		return trs_link_fail(link, err, "cannot compute the HMAC with key %s: %pe",
				     key->name, ERR_PTR(err));
	err = execute_login_cmd(plink, TRS_AUTH);
	if (err)
		return err;
	if (!trs_verify_auth_response(key, TRS_AUTH_SERVER, link, login, &plink->login_response,
				      admin_cmd->response.login.mac))
		return trs_link_fail(link, -EKEYREJECTED,
				     "server authentication failed: its HMAC does not match key %s",
				     key->name);
	plink->login_response.state = admin_cmd->response.login.state;
	return 0;
}

int trs_send_login(struct trs_path_link *plink)
{
	struct trs_session *session = plink->path->session;
	struct trs_login_request login = session->login;
	int err;

	strscpy_pad(login.key, plink->key ? plink->key->name : "", sizeof(login.key));
	get_random_bytes(login.nonce, sizeof(login.nonce));
	plink->admin_cmd.payload.request.login = login;
	err = execute_login_cmd(plink, TRS_LOGIN);
	if (err)
		return err;
	plink->login_response = plink->admin_cmd.payload.response.login;
	err = plink->key ? authenticate_link(plink, &login) : 0;
	if (!err && (plink->link.features & TRS_FEATURE_PATH_DENIAL))
		plink->admission = plink->admin_cmd.payload.response.admission;
	return err;
}

/*
 * For a server that rejected the protocol of @link. Returns whether @session now uses the fallback
 * protocol, which it never does if it has had a path up, or has a key that the protocol cannot use.
 */
bool trs_use_fallback_protocol(struct trs_session *session, const struct trs_link *link)
{
	const struct trs_protocol *protocol = trs_link_get_fallback_protocol(link);
	bool uses_fallback;
	void *state;

	if (!protocol || (session->key && !trs_protocol_has(protocol, TRS_CAP_AUTH)))
		return false;
	state = protocol->session_alloc();
	if (!state)
		return false;
	spin_lock_irq(&session->lock);
	if (!session->max_io && !session->protocol_state) {
		swap(session->protocol_state, state);
		WRITE_ONCE(session->protocol, protocol);
	}
	uses_fallback = session->protocol == protocol;
	spin_unlock_irq(&session->lock);
	if (state)
		protocol->session_free(state);
	return uses_fallback;
}

/* Checks that @plink may join its session, and if so stores the server's identity and limits. */
int trs_check_server(struct trs_path_link *plink, struct trs_error *error)
{
	const struct trs_login_response *login_response = &plink->login_response;
	struct trs_session *session = plink->path->session;
	u32 min_max_io = min_t(u32, session->max_io, TRS_MAX_BLOCK);
	bool is_first_link = !session->max_io;

	lockdep_assert_held(&session->lock);
	if (plink->link.protocol != session->protocol)
		return trs_set_error(error, -EXDEV,
				     "server dialect (%s) differs from session dialect (%s)",
				     plink->link.protocol->name, session->protocol->name);
	/*
	 * RTRS servers send no host ID. If the server accepted TRS_RTRS_MUST_JOIN, it has this
	 * session's UUID, so reuse session->server as its identity.
	 */
	if (!is_first_link && plink->link.must_join &&
	    !trs_protocol_has(session->protocol, TRS_CAP_SERVER_IDENTITY))
		login_response = &session->server;
	/* Accept a restarted server (new boot_id) only when no link to its previous boot is up. */
	if (!is_first_link && !uuid_equal(&login_response->boot_id, &session->server.boot_id) &&
	    (session->nr_up || (!plink->path->was_up &&
				!uuid_equal(&login_response->host_id, &session->server.host_id)))) {
		session->suspect_at = jiffies;
		return trs_set_error(error, -EXDEV,
				     "server boot_id (%pUb) differs from that of the session's server (%pUb)",
				     &login_response->boot_id, &session->server.boot_id);
	}
	/* A disk sends a larger request in parts, but cannot divide a logical block. */
	if (plink->link.max_io < min_max_io)
		return trs_set_error(error, -EMSGSIZE,
				     "path max_io (%u bytes) is less than the session's minimum (%u bytes); map with a lower max_io",
				     plink->link.max_io, min_max_io);
	WRITE_ONCE(session->max_io,
		   min(plink->link.max_io, session->max_io ?: session->max_io_limit));
	if (is_first_link)
		WRITE_ONCE(session->nr_queues, trs_link_count_unpolled_conns(&plink->link));
	if (!is_first_link && !uuid_equal(&login_response->boot_id, &session->server.boot_id))
		WRITE_ONCE(session->server_restart_count, session->server_restart_count + 1);
	if (login_response->state != session->server.state || plink->admission.is_denied) {
		trs_deny_link_until_queried(plink, login_response->state != session->server.state);
		trs_notify_disks(session, 0);
	}
	session->server = *login_response;
	return 0;
}

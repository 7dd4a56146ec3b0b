// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Applies the allow lists: who may connect, and which paths may carry an export's commands.
 *
 * A session with keeps_denied_paths has each path that at least one of its exports admits, and each
 * handle lists the paths that its export denies. Any other session has only the paths that all of
 * its open exports admit. Every function here requires the config lock.
 */
#include "../../multipath/server/lock.h"
#include "../../multipath/server/session.h"
#include "../../multipath/server/state.h"
#include "../../transport/listen.h"
#include "admission.h"
#include "handle.h"
#include "registry.h"
#include "state.h"

struct trs_listen_addresses trs_listen_addresses;

static bool is_allowed(const struct trs_export *export, const struct trs_origin *origin,
		       const struct trs_protocol *protocol, u64 key_mask, bool has_tls)
{
	struct trs_credentials credentials = {
		.origin = origin,
		.requires_rnbd = !trs_protocol_has(protocol, TRS_CAP_DEFAULT_ACCESS),
		.key_mask = key_mask,
		.has_tls = has_tls,
	};

	trs_assert_config_locked();
	return trs_export_is_active(export) &&
	       trs_allow_list_admits(&export->allow_list, &credentials);
}

static u64 get_key_mask(const struct trs_export *export, const struct trs_key *key)
{
	unsigned int index;
	u64 key_mask = 0;

	for (index = 0; key && index < export->allow_list.nr_rules; index++) {
		if (trs_key_equal(export->allow_list.rules[index].key, key))
			key_mask |= BIT_ULL(index);
	}
	return key_mask;
}

static bool is_allowed_with_key(const struct trs_export *export, const struct trs_server_path *path,
				const struct trs_key *key)
{
	return is_allowed(export, &path->link.origin, path->link.protocol,
			  get_key_mask(export, key), trs_origin_has_tls(&path->link.origin));
}

static bool is_path_allowed(const struct trs_export *export, const struct trs_server_path *path)
{
	return is_allowed_with_key(export, path, path->key);
}

/* For a denied @path. */
static bool lacks_only_tls(const struct trs_export *export, const struct trs_server_path *path)
{
	return is_allowed(export, &path->link.origin, path->link.protocol,
			  get_key_mask(export, path->key), true);
}

static bool is_path_allowed_by_any_export(const struct trs_server_path *path)
{
	struct trs_export *export;

	list_for_each_entry(export, &trs_exports, node) {
		if (is_path_allowed(export, path))
			return true;
	}
	return false;
}

/* Whether @export admits at least one live path of @session. */
bool trs_export_admits_session(const struct trs_export *export,
			       const struct trs_server_session *session)
{
	struct trs_server_path *path;

	list_for_each_entry(path, &session->paths, node) {
		if (trs_server_path_is_live(path) && is_path_allowed(export, path))
			return true;
	}
	return false;
}

static int check_destination(const struct trs_route *route, struct trs_error *error)
{
	char text[TRS_ADDR_TEXT_SIZE];

	if (trs_listen_addresses_accept(&trs_listen_addresses, route))
		return 0;
	return trs_set_error(error, -ECONNREFUSED, "the server does not listen on %s",
			     trs_format_endpoint(route->transport, &route->dst, text));
}

/*
 * Returns 0 if a login could succeed, with any key if the protocol supports keys. TLS is checked at
 * the login, whose response can name the cause.
 */
int trs_may_connect(const struct trs_link_request *request, struct trs_error *error)
{
	u64 key_mask = trs_protocol_has(request->protocol, TRS_CAP_AUTH) ? U64_MAX : 0;
	struct trs_export *export;
	int err = check_destination(&request->route, error);

	if (err)
		return err;
	list_for_each_entry(export, &trs_exports, node) {
		if (is_allowed(export, &request->origin, request->protocol, key_mask, true))
			return 0;
	}
	return trs_set_error(error, -EACCES, "the address is not in %s",
			     request->origin.transport == TRS_TRANSPORT_TCP ?
			     "the allow list of any export with tcp=1" : "any allow list");
}

static int reject_path(const struct trs_export *export, const struct trs_server_path *path,
		       struct trs_error *error)
{
	char text[TRS_ORIGIN_TEXT_SIZE];

	trs_format_origin(&path->link.origin, text);
	if (lacks_only_tls(export, path))
		return trs_set_error(error, -EACCES,
				     "export %.128s requires TLS: map it with tls=1 and tcp: paths",
				     export->name);
	if (!trs_allow_list_admits_transport(&export->allow_list, path->link.origin.transport))
		return trs_set_error(error, -EACCES,
				     "export %.128s lacks tcp=1, and does not admit %s",
				     export->name, text);
	return trs_set_error(error, -EACCES, "the allow list of export %.128s does not admit %s",
			     export->name, text);
}

static int reject_login(const struct trs_server_path *path, struct trs_error *error)
{
	struct trs_export *export;

	list_for_each_entry(export, &trs_exports, node) {
		if (lacks_only_tls(export, path))
			return reject_path(export, path, error);
	}
	return trs_set_error(error, -EACCES,
			     "no export's allow list admits this path's address or key");
}

/* An export that the session has been refused may admit only paths that it does not have yet. */
static bool is_allowed_by_requested_export(struct trs_server_session *session,
					   const struct trs_server_path *path)
{
	unsigned long id;
	void *unused;

	xa_for_each(&session->requested_exports, id, unused) {
		struct trs_export *export = trs_export_find_by_id(id);

		if (export && is_path_allowed(export, path))
			return true;
	}
	return false;
}

/* Returns NULL if @session may have @path, and otherwise an open export that denies it. */
static struct trs_export *find_excluding_export(struct trs_server_session *session,
						const struct trs_server_path *path)
{
	struct trs_export *export = NULL;
	struct trs_handle *handle;
	unsigned long id;

	xa_for_each(&session->handles, id, handle) {
		if (!is_path_allowed(handle->export, path))
			export = handle->export;
		else if (session->keeps_denied_paths)
			return NULL;
	}
	return export && !is_allowed_by_requested_export(session, path) ? export : NULL;
}

int trs_may_join(struct trs_server_session *session, const struct trs_server_path *path,
		 struct trs_error *error)
{
	struct trs_export *export;

	/* The addresses may have changed since the connect. */
	if (check_destination(&path->link.route, error))
		return -EACCES;
	if (!is_path_allowed_by_any_export(path))
		return reject_login(path, error);
	export = session ? find_excluding_export(session, path) : NULL;
	return export ? reject_path(export, path, error) : 0;
}

/* Returns whether the bit of @path has changed. */
static bool update_denied_path(struct trs_handle *handle, const struct trs_server_path *path)
{
	if (is_path_allowed(handle->export, path))
		return test_and_clear_bit(path->index, handle->denied_paths);
	return !test_and_set_bit(path->index, handle->denied_paths);
}

/* The bit of a path that has left stays set until here, since its client still has it. */
static bool update_denied_paths(struct trs_handle *handle)
{
	const unsigned long *indexes = handle->session->path_indexes;
	bool has_changed = !bitmap_subset(handle->denied_paths, indexes, TRS_MAX_LINKS);
	struct trs_server_path *path;

	bitmap_and(handle->denied_paths, handle->denied_paths, indexes, TRS_MAX_LINKS);
	list_for_each_entry(path, &handle->session->paths, node)
		has_changed |= update_denied_path(handle, path);
	return has_changed;
}

/* For a path that has its index and is not yet live. Its login response has the new state. */
void trs_admit_path(struct trs_server_session *session, struct trs_server_path *path)
{
	struct trs_handle *handle;
	unsigned long id;

	xa_for_each(&session->handles, id, handle) {
		session->state += update_denied_path(handle, path);
		path->was_denied |= test_bit(path->index, handle->denied_paths);
	}
}

/* Returns %TRS_PATH_DENIED if the client should send a command of @export on another path. */
int trs_admit_command(const struct trs_export *export, const struct trs_server_path *path,
		      struct trs_error *error)
{
	if (is_path_allowed(export, path))
		return 0;
	reject_path(export, path, error);
	return trs_export_admits_session(export, path->session) ? TRS_PATH_DENIED : -EACCES;
}

static void disconnect_excluded_paths(struct trs_server_session *session)
{
	struct trs_server_path *path, *next;

	list_for_each_entry_safe(path, next, &session->paths, node) {
		if (!trs_listen_addresses_accept(&trs_listen_addresses, &path->link.route))
			trs_disconnect_path(path, "the server no longer listens on its address");
		else if (!is_path_allowed_by_any_export(path))
			trs_disconnect_path(path, "denied by every allow list");
		else if (find_excluding_export(session, path))
			trs_disconnect_path(path, "denied by the allow list of an open export");
	}
}

/* Without keeps_denied_paths. With @may_disconnect, one allowed path is enough. */
static int admit_all_paths(struct trs_export *export, struct trs_server_session *session,
			   bool may_disconnect, struct trs_error *error)
{
	struct trs_server_path *path, *denied_path = NULL;
	unsigned int nr_allowed = 0, nr_denied = 0;

	list_for_each_entry(path, &session->paths, node) {
		if (!trs_server_path_is_live(path))
			continue;
		if (is_path_allowed(export, path)) {
			nr_allowed++;
		} else {
			nr_denied++;
			denied_path = path;
		}
	}
	switch (trs_decide_session_admission(nr_allowed, nr_denied, may_disconnect)) {
	case TRS_SESSION_REJECT:
		return reject_path(export, denied_path, error);
	case TRS_SESSION_DISCONNECT_DENIED_PATHS:
		list_for_each_entry_safe(path, denied_path, &session->paths, node) {
			if (!is_path_allowed(export, path))
				trs_disconnect_path(path, "denied by the allow list of an export");
		}
		return 0;
	default:
		return 0;
	}
}

/* For an OPEN that arrived on @path, which may be disconnected afterwards. */
int trs_admit_open(struct trs_export *export, struct trs_server_path *path,
		   const struct trs_open *open, struct trs_error *error)
{
	struct trs_server_session *session = path->session;
	int err;

	/* A new mapping must not disconnect a path that the session's other disks use. */
	if (!session->keeps_denied_paths)
		return admit_all_paths(export, session, !session->nr_handles || open->epoch, error);
	err = trs_admit_command(export, path, error);
	if (err != -EACCES)
		return err;
	/* The last path that the export admits has failed, so a writer is away. */
	trs_handles_end_mapping(export, session, open->mapping_id);
	return xa_err(xa_store(&session->requested_exports, export->id, xa_mk_value(0),
			       GFP_KERNEL)) ?: err;
}

/* As trs_handle_insert(), for a handle whose OPEN has passed trs_admit_open(). */
int trs_admit_handle(struct trs_handle *handle)
{
	bool has_denied_path = update_denied_paths(handle);
	int err = trs_handle_insert(handle);

	if (err)
		return err;
	xa_erase(&handle->session->requested_exports, handle->export->id);
	if (has_denied_path)
		disconnect_excluded_paths(handle->session);
	return 0;
}

/* Fails if @key would take a path from one of the exports that @session has open. */
int trs_admit_key(struct trs_server_session *session, const struct trs_key *key,
		  struct trs_error *error)
{
	char text[TRS_ORIGIN_TEXT_SIZE];
	struct trs_server_path *path;
	struct trs_handle *handle;
	unsigned long id;

	xa_for_each(&session->handles, id, handle) {
		list_for_each_entry(path, &session->paths, node) {
			if (is_path_allowed(handle->export, path) &&
			    !is_allowed_with_key(handle->export, path, key))
				return trs_set_error(error, -EACCES,
						     "the allow list of export %.100s does not admit key %s from %s",
						     handle->export->name, key->name,
						     trs_format_origin(&path->link.origin, text));
		}
	}
	return 0;
}

/* After any change of the allow list of @export. */
void trs_update_handles(struct trs_export *export)
{
	struct trs_handle *handle, *next;

	list_for_each_entry_safe(handle, next, &export->handles, node) {
		if (!trs_export_admits_session(export, handle->session))
			trs_handle_end(handle, true);
		else if (update_denied_paths(handle))
			trs_send_async_event(handle->session, handle->id);
	}
}

void trs_disconnect_excluded_paths(void)
{
	struct trs_server_session *session, *next;

	list_for_each_entry_safe(session, next, &trs_server_sessions, node)
		disconnect_excluded_paths(session);
}

/* After a change that may deny a path. */
void trs_enforce_rules(struct trs_export *export)
{
	trs_update_handles(export);
	trs_disconnect_excluded_paths();
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* The server listens on a transport while an active export admits it. */
#include <linux/mutex.h>

#include "../../multipath/server/lock.h"
#include "../../multipath/server/paths.h"
#include "../../transport/listen.h"
#include "../../transport/psk.h"
#include "../../transport/registry.h"
#include "access.h"
#include "admission.h"
#include "listeners.h"
#include "registry.h"
#include "state.h"

/* Protects is_listening, and serializes changes of tcp, tls and the addresses. */
static DEFINE_MUTEX(listeners_lock);
static bool is_listening[TRS_NR_TRANSPORTS];

static bool is_transport_in_use(enum trs_transport_type transport)
{
	struct trs_export *export;
	bool is_in_use = false;

	trs_config_lock();
	/* In reverse, since trs_exports_stop() removes the first export first. */
	list_for_each_entry_reverse(export, &trs_exports, node) {
		is_in_use = trs_export_is_active(export) &&
			    trs_allow_list_admits_transport(&export->allow_list, transport);
		if (is_in_use)
			break;
	}
	trs_config_unlock();
	return is_in_use;
}

static int listen_on(enum trs_transport_type transport,
		     const struct trs_listen_addresses *addresses, struct trs_error *error)
{
	u16 port = trs_server->ports[transport];
	int err;

	lockdep_assert_held(&listeners_lock);
	err = is_listening[transport] ? 0 : trs_server_listen(transport, port, addresses);
	is_listening[transport] = !err;
	if (!err)
		return 0;
	if (err == -ENOPKG)
		return trs_set_error(error, err, "cannot load the module trs_%s",
				     trs_get_transport_name(transport));
	return trs_set_error(error, err, "cannot listen on %s %u: %pe%s",
			     transport == TRS_TRANSPORT_TCP ? "tcp_port" : "port", port,
			     ERR_PTR(err), err == -EADDRINUSE ? " (the port is in use)" : "");
}

static int start_listener(enum trs_transport_type transport, struct trs_error *error)
{
	return listen_on(transport, &trs_listen_addresses, error);
}

static void stop_listener(enum trs_transport_type transport)
{
	lockdep_assert_held(&listeners_lock);
	trs_stop_listening(transport);
	is_listening[transport] = false;
}

static void stop_unused_listeners(void)
{
	enum trs_transport_type transport;

	lockdep_assert_held(&listeners_lock);
	for (transport = 0; transport < TRS_NR_TRANSPORTS; transport++) {
		if (is_listening[transport] && !is_transport_in_use(transport))
			stop_listener(transport);
	}
}

/* For an active @export. If it admits TCP, the host may lack the RDMA stack. */
int trs_start_listeners(const struct trs_export *export, struct trs_error *error)
{
	int err;

	mutex_lock(&listeners_lock);
	err = start_listener(TRS_TRANSPORT_RDMA, error);
	if (export->allow_list.tcp && (!err || err == -ENOPKG)) {
		error->text[0] = '\0';
		err = start_listener(TRS_TRANSPORT_TCP, error);
	}
	mutex_unlock(&listeners_lock);
	return err;
}

void trs_stop_unused_listeners(void)
{
	mutex_lock(&listeners_lock);
	stop_unused_listeners();
	mutex_unlock(&listeners_lock);
}

/**
 * trs_export_set_tcp() - admit TCP paths to an export, or end their access
 * @export: the export
 * @admits_tcp: the new value of its tcp
 * @error: receives the message of a failure
 *
 * Context: Process context.
 * Return: 0, or with @export unchanged -EINVAL or the listener's errno.
 */
int trs_export_set_tcp(struct trs_export *export, bool admits_tcp, struct trs_error *error)
{
	int err = 0;

	mutex_lock(&listeners_lock);
	if (admits_tcp)
		err = start_listener(TRS_TRANSPORT_TCP, error);
	else if (export->allow_list.tls)
		err = trs_set_error(error, -EINVAL, "export %.128s has tls=1, which requires tcp=1",
				    export->name);
	if (!err)
		trs_set_tcp_access(export, admits_tcp);
	stop_unused_listeners();
	mutex_unlock(&listeners_lock);
	return err;
}

/**
 * trs_export_set_tls() - require TLS of an export's clients, or stop requiring it
 * @export: the export
 * @requires_tls: the new value of its tls. If true, its tcp becomes true too
 * @error: receives the message of a failure
 *
 * Context: Process context.
 * Return: 0, or with @export unchanged -EOPNOTSUPP or the listener's errno.
 */
int trs_export_set_tls(struct trs_export *export, bool requires_tls, struct trs_error *error)
{
	int err = 0;

	mutex_lock(&listeners_lock);
	if (requires_tls)
		err = trs_check_tls_support("server", error) ?:
		      start_listener(TRS_TRANSPORT_TCP, error);
	if (!err)
		trs_set_tls_requirement(export, requires_tls);
	stop_unused_listeners();
	mutex_unlock(&listeners_lock);
	return err;
}

/* The new listeners may overlap the old ones, so those close first. Their links stay open. */
static int restart_listeners(const bool *transports, const struct trs_listen_addresses *addresses,
			     struct trs_error *error)
{
	enum trs_transport_type transport;
	int err = 0;

	for (transport = 0; !err && transport < TRS_NR_TRANSPORTS; transport++) {
		if (is_listening[transport])
			stop_listener(transport);
		if (transports[transport])
			err = listen_on(transport, addresses, error);
	}
	return err;
}

/**
 * trs_set_listen_addresses() - listen only on these addresses, and close the paths to others
 * @addresses: need not be assigned to this host yet. Empty for every address
 * @error: receives the message of a failure
 *
 * Context: Process context.
 * Return: 0, or with the addresses unchanged the listener's errno.
 */
int trs_set_listen_addresses(const struct trs_listen_addresses *addresses, struct trs_error *error)
{
	bool was_listening[TRS_NR_TRANSPORTS];
	struct trs_error restore_error;
	int err;

	mutex_lock(&listeners_lock);
	memcpy(was_listening, is_listening, sizeof(was_listening));
	err = restart_listeners(was_listening, addresses, error);
	if (err && restart_listeners(was_listening, &trs_listen_addresses, &restore_error))
		pr_err("%s\n", restore_error.text);
	if (!err) {
		trs_config_lock();
		trs_listen_addresses = *addresses;
		trs_disconnect_excluded_paths();
		trs_config_unlock();
	}
	mutex_unlock(&listeners_lock);
	return err;
}

/**
 * trs_get_listen_addresses() - get the addresses that the server listens on
 * @addresses: receives them
 *
 * Context: Process context.
 */
void trs_get_listen_addresses(struct trs_listen_addresses *addresses)
{
	mutex_lock(&listeners_lock);
	*addresses = trs_listen_addresses;
	mutex_unlock(&listeners_lock);
}

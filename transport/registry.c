// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The registry of transports.
 *
 * trs_client and trs_server are its users. A transport is loaded on demand, and its module then
 * stays pinned until the last user has left. That covers every link and listener, a path between
 * two links, and a session's pointer to a protocol, none of which needs a reference of its own.
 */
#include <linux/kmod.h>
#include <linux/module.h>
#include <linux/mutex.h>

#include "registry.h"

/* The module of each declares the alias "trs-transport-NAME". */
static const char *const transport_names[TRS_NR_TRANSPORTS] = {
	[TRS_TRANSPORT_RDMA] = "rdma",
	[TRS_TRANSPORT_TCP] = "tcp",
};

static DEFINE_MUTEX(registry_lock);	/* all below; pinned is also read without it */
static const struct trs_transport_ops *registered[TRS_NR_TRANSPORTS];
static const struct trs_transport_ops *pinned[TRS_NR_TRANSPORTS];
static unsigned int user_count;

/**
 * trs_get_transport_name() - name a transport
 * @type: the transport
 *
 * Context: Any.
 * Return: A constant string.
 */
const char *trs_get_transport_name(enum trs_transport_type type)
{
	return transport_names[type];
}
EXPORT_SYMBOL_GPL(trs_get_transport_name);

static void set_registered(enum trs_transport_type type, const struct trs_transport_ops *transport)
{
	mutex_lock(&registry_lock);
	registered[type] = transport;
	mutex_unlock(&registry_lock);
}

/**
 * trs_register_transport() - make a transport available
 * @transport: its operations
 *
 * Context: The last step of the init function of @transport's module.
 */
void trs_register_transport(const struct trs_transport_ops *transport)
{
	set_registered(transport->type, transport);
}
EXPORT_SYMBOL_GPL(trs_register_transport);

/**
 * trs_unregister_transport() - undo trs_register_transport()
 * @transport: its operations
 *
 * Context: The first step of the exit function of @transport's module.
 */
void trs_unregister_transport(const struct trs_transport_ops *transport)
{
	set_registered(transport->type, NULL);
}
EXPORT_SYMBOL_GPL(trs_unregister_transport);

static const struct trs_transport_ops *pin_transport(enum trs_transport_type type)
{
	mutex_lock(&registry_lock);
	if (!pinned[type] && registered[type] && try_module_get(registered[type]->owner))
		/* Pairs with trs_get_loaded_transport(). */
		smp_store_release(&pinned[type], registered[type]);
	mutex_unlock(&registry_lock);
	return trs_get_loaded_transport(type);
}

/* Returns NULL if the transport's module cannot be loaded. May sleep. */
const struct trs_transport_ops *trs_load_transport(enum trs_transport_type type)
{
	const struct trs_transport_ops *transport = pin_transport(type);

	if (transport)
		return transport;
	request_module("trs-transport-%s", transport_names[type]);
	transport = pin_transport(type);
	if (!transport)
		pr_warn_ratelimited("cannot load the module trs_%s\n", transport_names[type]);
	return transport;
}

/**
 * trs_get_loaded_transport() - get the operations of a transport
 * @type: the transport
 *
 * Context: Any.
 * Return: NULL unless trs_load_transport() has succeeded for @type.
 */
const struct trs_transport_ops *trs_get_loaded_transport(enum trs_transport_type type)
{
	/* Pairs with pin_transport(). */
	return smp_load_acquire(&pinned[type]);
}
EXPORT_SYMBOL_GPL(trs_get_loaded_transport);

/**
 * trs_transports_get() - become a user of transports, and load the default one
 *
 * If that transport cannot be loaded, the first path or listener tries again and reports it.
 *
 * Context: A module's init function.
 */
void trs_transports_get(void)
{
	mutex_lock(&registry_lock);
	user_count++;
	mutex_unlock(&registry_lock);
	trs_load_transport(TRS_TRANSPORT_RDMA);
}
EXPORT_SYMBOL_GPL(trs_transports_get);

/**
 * trs_transports_put() - undo trs_transports_get()
 *
 * Context: May sleep. The caller's links are freed, and its memory reservations released.
 */
void trs_transports_put(void)
{
	unsigned int type;

	mutex_lock(&registry_lock);
	user_count--;
	for (type = 0; !user_count && type < TRS_NR_TRANSPORTS; type++) {
		if (pinned[type])
			module_put(pinned[type]->owner);
		WRITE_ONCE(pinned[type], NULL);
	}
	mutex_unlock(&registry_lock);
}
EXPORT_SYMBOL_GPL(trs_transports_put);

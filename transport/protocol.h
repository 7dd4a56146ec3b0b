/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A wire protocol: what all links of a session share, on any transport. */
#ifndef TRS_PROTOCOL_H
#define TRS_PROTOCOL_H

#include <linux/bits.h>
#include <linux/types.h>

/**
 * enum trs_capability - a property of a protocol that the upper layers depend on
 * @TRS_CAP_BATCHING: sends many ops as one message, and reports acked()
 * @TRS_CAP_AUTH: can authenticate with a key
 * @TRS_CAP_ASYNC_EVENTS: the server can report a change, which the client answers with a QUERY
 * @TRS_CAP_EPOCHS: an OPEN carries an epoch, and the client chooses its handles. Otherwise an OPEN
 *	may repeat an earlier one, and a CLOSE carries only the handle
 * @TRS_CAP_SERVER_IDENTITY: the login response identifies the server's host and boot
 * @TRS_CAP_DEFERRED_BUFFERS: a server's queues hold no buffers until the login
 * @TRS_CAP_DEFAULT_ACCESS: every export accepts the protocol. Otherwise only those with rnbd=1 do
 */
enum trs_capability {
	TRS_CAP_BATCHING		= BIT(0),
	TRS_CAP_AUTH			= BIT(1),
	TRS_CAP_ASYNC_EVENTS		= BIT(2),
	TRS_CAP_EPOCHS			= BIT(3),
	TRS_CAP_SERVER_IDENTITY		= BIT(4),
	TRS_CAP_DEFERRED_BUFFERS	= BIT(5),
	TRS_CAP_DEFAULT_ACCESS		= BIT(6),
};

/**
 * struct trs_protocol - the properties of a wire protocol
 * @name: the value of a session's dialect file
 * @capabilities: a mask of &enum trs_capability
 * @max_paths: of one session
 * @ping_interval: jiffies of inactivity before a server pings
 * @heartbeat_timeout: jiffies of inactivity before a server fails a link
 * @failover_timeout: if not zero, that timeout while another path of the session responds
 * @joined_bytes: memory that a server's link adds when it joins a session
 * @session_alloc: client, optional. Returns the state that a session's links share, or NULL
 * @session_free: frees that state
 * @get_export_handle: server, only without %TRS_CAP_EPOCHS. Returns the handle and the mapping_id
 *	that clients use for an export
 *
 * Context: @session_alloc and @session_free may sleep.
 */
struct trs_protocol {
	const char *name;
	unsigned int capabilities;
	unsigned int max_paths;
	unsigned int ping_interval;
	unsigned int heartbeat_timeout;
	unsigned int failover_timeout;
	size_t joined_bytes;

	void *(*session_alloc)(void);
	void (*session_free)(void *state);
	u32 (*get_export_handle)(const char *export);
};

/* Every transport carries it, and every session starts with it. */
extern const struct trs_protocol trs_native_protocol;

static inline bool trs_protocol_has(const struct trs_protocol *protocol,
				    enum trs_capability capability)
{
	return protocol->capabilities & capability;
}

#endif

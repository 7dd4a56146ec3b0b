/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Either end of a native link with one connection. Everything received is audited. */
#ifndef MOCK_NATIVE_H
#define MOCK_NATIVE_H

#include "conn.h"
#include "transport/native/wire.h"
#include "transport/tcp/pdu.h"

constexpr u32 INLINE_MAX = 16 * 1024;
#define MOCK_LINK_PARAMS	((struct trs_link_params){ TRS_NATIVE_VERSION, \
	RECEIVE_SIZE / TRS_WIRE_PAGE, INLINE_MAX / TRS_WIRE_PAGE, INLINE_MAX / TRS_WIRE_PAGE, \
	cpu_to_le32(TRS_SIGNATURE) })

/* A request or a response with its payload. TCP translates the descriptor to a header. */
struct item {
	struct trs_descriptor descriptor;
	union {
		u8 data[BULK_SIZE];
		union trs_admin_request admin_request;
		struct trs_admin_response admin_response;
	};
	struct item *next;
};

struct link {
	struct conn conn;
	bool is_server;
	bool has_received_pong;
	u64 last_tag;
	struct item *received_items;
	struct link *healthy_link;	/* a long violation must send heartbeats on it */

	/* TCP. */
	struct trs_pdu last_write;
	bool has_received_data, has_received_digest_error;

	/* RDMA. */
	bool is_pong_pending;
	int credits;
	int credits_to_grant;
	/* Of the message that link_compose() last built. */
	struct trs_descriptor *descriptor;
	struct trs_header *header;
};

struct link_addresses {
	struct sockaddr_storage local, peer;
};

struct transport {
	u16 features;
	const struct violation *violations;

	/* @src may be nullptr. Stores conn.reply, and returns whether the server accepted. */
	bool (*connect)(struct conn *conn, const char *src, const char *dst, const void *request,
			size_t len);
	void (*listen)(const char *address, const char *port);
	/* Stores conn.request. */
	void (*wait_for_request)(struct conn *conn);
	void (*accept)(struct conn *conn, const struct trs_connect_reply *reply, size_t len);
	void (*start)(struct link *link);
	void (*close)(struct conn *conn);
	struct link_addresses (*get_addresses)(struct conn *conn);

	/* @invalidate is an RDMA key, or nullptr. */
	void (*send)(struct link *link, const struct item *item, const u32 *invalidate);
	void (*send_ping)(struct link *link);
	/* Handles one message or PDU. Returns false on disconnect or timeout. */
	bool (*process_input)(struct link *link, long deadline);
	bool (*wait_for_disconnect)(struct conn *conn, long deadline);
	/* Client, optional: gives the server access to memory->bulk. */
	void (*expose_bulk)(struct link *link, struct trs_descriptor *request);
	/* Server: transfers the data of a bulk request to or from memory->bulk. */
	bool (*transfer_bulk)(struct link *link, const struct trs_descriptor *request);
};

extern const struct transport rdma_transport, tcp_transport;
/* The one that the command line has selected. */
extern const struct transport *transport;

void link_start(struct link *link, bool is_server);
void link_close(struct link *link);
void link_send(struct link *link, const struct item *item, const u32 *invalidate);

/* For a transport: audits a received item, and keeps it for link_receive(). */
void link_enqueue_item(struct link *link, const struct trs_descriptor *descriptor,
		       const void *payload, u32 payload_len);

/* RDMA: consumes a credit and builds a message, which the caller may corrupt before link_post(). */
void link_compose(struct link *link, const struct item *item);
void link_post(struct link *link, const u32 *invalidate);

/* These respond to heartbeats while they wait. */
bool link_receive(struct link *link, struct item *item, long deadline);
bool link_ping(struct link *link);
bool link_wait_for_disconnect(struct link *link, long deadline);

/* audit.c: these exit unless every unused byte is zero. */
void audit_zero(const void *bytes, size_t len, const char *what);
void audit_item(const struct item *item, bool is_response);

/* A protocol violation, derived from a valid request or response. */
struct violation {
	const char *name;
	void (*inject)(struct link *link, struct item *item);
};

/* Each list ends with an empty entry. */
extern const struct violation rdma_violations[], tcp_violations[];
/* Also searches the transport's list, and those that every role can inject on every transport. */
const struct violation *find_violation(const struct violation *role_violations, const char *name);

#endif

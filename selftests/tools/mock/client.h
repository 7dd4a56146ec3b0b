/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A conforming native client, with one request at a time. */
#ifndef MOCK_CLIENT_H
#define MOCK_CLIENT_H

#include "native.h"

/* The result of a request whose link was disconnected before the response. */
constexpr int NO_RESPONSE = 1;

struct session {
	uuid_t uuid;
	struct trs_login_request login_request;
	u32 last_handle;
};

struct client {
	struct link link;
	struct session *session;
	struct trs_connect_request request;
	struct item response; /* the latest */
};

void session_init(struct session *session, const char *key);

/* Prepares the connect request, which the caller may modify before client_send_connect(). */
void client_init(struct client *client, struct session *session);
/* Returns 0, or the reject's errno. */
int client_send_connect(struct client *client, const char *src, const char *dst);
/* Both of the above, followed by link_start(). */
void client_connect(struct client *client, struct session *session, const char *dst);
void client_connect_and_login(struct client *client, struct session *session, const char *dst);

/* Starts the link's next request. */
void client_prepare(struct client *client, struct item *item, u8 code, u32 handle);
void client_prepare_login(struct client *client, struct item *item);
void client_prepare_open(struct client *client, struct item *item, const char *name, u8 access);
/* @fill is each byte of a write. Above INLINE_MAX, the data is in memory->bulk. */
void client_prepare_io(struct client *client, struct item *item, const struct trs_cmd *cmd,
		       u8 fill);

/* These return 0, a negative errno or NO_RESPONSE. */
int client_exchange(struct client *client, const struct item *item);
int client_login(struct client *client);
int client_open(struct client *client, const char *name, u8 access);
int client_io(struct client *client, u8 code, u32 handle, u64 offset, u32 len, u8 fill);

/* These exit if they fail. The first returns the handle. */
u32 client_require_open(struct client *client, const char *name, u8 access);
void client_write(struct client *client, u32 handle, u64 offset, u32 len, u8 fill);
void client_check(struct client *client, u32 handle, u64 offset, u32 len, u8 fill);
void client_require_disconnect(struct client *client, const char *after);

#endif

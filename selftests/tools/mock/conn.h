/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One reliable connection, independent of the protocol. Every function is synchronous. */
#ifndef MOCK_CONN_H
#define MOCK_CONN_H

#include <err.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <rdma/rdma_cma.h>

#include "transport/handshake.h"

constexpr int NR_RECEIVES = 16;
constexpr int RECEIVE_SIZE = 32 * 1024;
constexpr u32 BULK_SIZE = 128 * 1024;

/* Less than the server's login and heartbeat timeouts, so neither can cause a disconnect. */
constexpr int TIMEOUT_MS = 8000;

#define check(call)		((call) ? err(1, "%s", #call) : (void)0)
#define require(condition, ...)	((condition) ? (void)0 : errx(1, __VA_ARGS__))

struct conn_memory {
	u8 bulk[BULK_SIZE];
	u8 send[2 * RECEIVE_SIZE];
	u8 receives[NR_RECEIVES][RECEIVE_SIZE];
};

/* On TCP, only tcp_link.c operates on it. */
struct conn {
	int socket;			/* TCP */
	struct rdma_cm_id *id;
	struct conn_memory *memory;
	struct ibv_mr *mr;
	struct ibv_mw *window;
	bool is_disconnected;		/* by the peer */
	bool has_failed;		/* a work request failed */
	u32 immediate;			/* of the last message, or zero */
	/* The private data of the peer's request, accept or reject. */
	union {
		struct trs_connect_request request;
		struct trs_connect_reply reply;
	};
};

long get_time_ms(void);
/* @port may be nullptr. Returns @result. */
struct sockaddr *parse_address(const char *address, const char *port,
			       struct sockaddr_storage *result);

/* @src may be nullptr. Returns whether the server accepted. */
bool conn_connect(struct conn *conn, const char *src, const char *dst, const void *request,
		  size_t len);

struct rdma_cm_id *conn_listen(const char *address, const char *port);
void conn_wait_for_request(struct conn *conn, struct rdma_cm_id *listener);
void conn_accept(struct conn *conn, const struct trs_connect_reply *reply, size_t len);

/* Allocates and registers conn->memory, and posts all receives. */
void conn_alloc_buffers(struct conn *conn);
void conn_close(struct conn *conn);

/* Grants remote access to memory->bulk, and returns a key that the peer can invalidate. */
u32 conn_bind_bulk_window(struct conn *conn);

/* Sends from memory->send. These two return whether the peer's adapter acknowledged it. */
bool conn_send(struct conn *conn, u32 len, const u32 *invalidate);
/* Between memory->bulk and the peer's memory. */
bool conn_rdma(struct conn *conn, enum ibv_wr_opcode opcode, u64 addr, u32 key, u32 len);
bool conn_write_immediate(struct conn *conn, u64 addr, u32 key, u32 len, u32 immediate);

/* Copies the next message to @message. Returns its length, or -1 on disconnect or timeout. */
int conn_receive(struct conn *conn, void *message, long deadline);
bool conn_wait_for_disconnect(struct conn *conn, long deadline);

#endif

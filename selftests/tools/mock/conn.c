// SPDX-License-Identifier: GPL-2.0-or-later
#include <netdb.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>
#include <rdma/rdma_verbs.h>

#include "conn.h"

long get_time_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct sockaddr *parse_address(const char *address, const char *port,
			       struct sockaddr_storage *result)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV }, *found;

	require(!getaddrinfo(address, port, &hints, &found), "%s is not a numeric IP address",
		address);
	memcpy(result, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
	return (struct sockaddr *)result;
}

static struct rdma_event_channel *create_channel(void)
{
	struct rdma_event_channel *channel = rdma_create_event_channel();

	check(!channel);
	return channel;
}

static enum rdma_cm_event_type get_next_event(struct conn *conn, struct rdma_event_channel *channel)
{
	enum rdma_cm_event_type type;
	struct rdma_cm_event *event;
	size_t len;

	check(rdma_get_cm_event(channel, &event));
	type = event->event;
	len = event->param.conn.private_data_len;
	if (len && (type != RDMA_CM_EVENT_ESTABLISHED || !conn->request.magic))
		memcpy(&conn->reply, event->param.conn.private_data,
		       len < sizeof(conn->reply) ? len : sizeof(conn->reply));
	conn->id = event->id;
	conn->is_disconnected |=
		type == RDMA_CM_EVENT_DISCONNECTED || type == RDMA_CM_EVENT_REJECTED;
	rdma_ack_cm_event(event);
	return type;
}

static void require_event(struct conn *conn, enum rdma_cm_event_type expected)
{
	enum rdma_cm_event_type type = get_next_event(conn, conn->id->channel);

	require(type == expected, "received %s, expected %s", rdma_event_str(type),
		rdma_event_str(expected));
}

static int create_queue_pair(struct conn *conn)
{
	struct ibv_qp_init_attr attr = {
		.cap = { 1, NR_RECEIVES, 1, 1, 0 },
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = 1,
	};

	return rdma_create_qp(conn->id, nullptr, &attr);
}

/* With no retries on receiver-not-ready, a message that has no credit fails the connection. */
static struct rdma_conn_param *get_conn_param(const void *data, size_t len)
{
	static struct rdma_conn_param param = {
		.responder_resources = 1, .initiator_depth = 1, .retry_count = 7,
	};

	param.private_data = data;
	param.private_data_len = len;
	return &param;
}

bool conn_connect(struct conn *conn, const char *src, const char *dst, const void *request,
		  size_t len)
{
	struct sockaddr_storage from, to;

	memset(conn, 0, sizeof(*conn));
	check(rdma_create_id(create_channel(), &conn->id, nullptr, RDMA_PS_TCP));
	check(rdma_resolve_addr(conn->id, src ? parse_address(src, nullptr, &from) : nullptr,
				parse_address(dst, "1234", &to), TIMEOUT_MS));
	require_event(conn, RDMA_CM_EVENT_ADDR_RESOLVED);
	check(rdma_resolve_route(conn->id, TIMEOUT_MS));
	require_event(conn, RDMA_CM_EVENT_ROUTE_RESOLVED);
	check(create_queue_pair(conn));
	check(rdma_connect(conn->id, get_conn_param(request, len)));
	return get_next_event(conn, conn->id->channel) == RDMA_CM_EVENT_ESTABLISHED;
}

struct rdma_cm_id *conn_listen(const char *address, const char *port)
{
	struct sockaddr_storage storage;
	struct rdma_cm_id *listener;

	check(rdma_create_id(create_channel(), &listener, nullptr, RDMA_PS_TCP));
	check(rdma_bind_addr(listener, parse_address(address, port, &storage)));
	check(rdma_listen(listener, 8));
	return listener;
}

void conn_wait_for_request(struct conn *conn, struct rdma_cm_id *listener)
{
	for (;;) {
		memset(conn, 0, sizeof(*conn));
		if (get_next_event(conn, listener->channel) != RDMA_CM_EVENT_CONNECT_REQUEST)
			continue;
		check(rdma_migrate_id(conn->id, create_channel()));
		if (!create_queue_pair(conn))
			return;
		/* The client has aborted this connect. */
		conn_close(conn);
	}
}

void conn_accept(struct conn *conn, const struct trs_connect_reply *reply, size_t len)
{
	conn->is_disconnected =
		rdma_accept(conn->id, get_conn_param(reply, len)) ||
		get_next_event(conn, conn->id->channel) != RDMA_CM_EVENT_ESTABLISHED;
}

static void post_receive(struct conn *conn, void *buffer)
{
	conn->has_failed |= rdma_post_recv(conn->id, buffer, buffer, RECEIVE_SIZE, conn->mr) != 0;
}

void conn_alloc_buffers(struct conn *conn)
{
	int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND;

	conn->memory = calloc(1, sizeof(*conn->memory));
	check(!conn->memory);
	conn->mr = ibv_reg_mr(conn->id->pd, conn->memory, sizeof(*conn->memory), access);
	check(!conn->mr);
	for (int i = 0; i < NR_RECEIVES; i++)
		post_receive(conn, conn->memory->receives[i]);
}

void conn_close(struct conn *conn)
{
	struct rdma_event_channel *channel = conn->id->channel;

	rdma_disconnect(conn->id);
	if (conn->window)
		ibv_dealloc_mw(conn->window);
	if (conn->id->qp)
		rdma_destroy_qp(conn->id);
	if (conn->mr)
		ibv_dereg_mr(conn->mr);
	free(conn->memory);
	rdma_destroy_id(conn->id);
	rdma_destroy_event_channel(channel);
}

/* Waits for an event of the connection or of @cq, which may be nullptr. False on timeout. */
static bool wait_for_event(struct conn *conn, struct ibv_cq *cq, long deadline)
{
	struct pollfd fds[] = {
		{ .fd = conn->id->channel->fd, .events = POLLIN },
		{ .fd = cq ? cq->channel->fd : -1, .events = POLLIN },
	};
	long remaining_ms = deadline - get_time_ms();
	void *context;

	if (poll(fds, 2, remaining_ms > 0 ? remaining_ms : 0) <= 0)
		return false;
	if (!fds[1].revents) {
		get_next_event(conn, conn->id->channel);
		return true;
	}
	check(ibv_get_cq_event(cq->channel, &cq, &context));
	ibv_ack_cq_events(cq, 1);
	return true;
}

static bool wait_for_completion(struct conn *conn, struct ibv_cq *cq, struct ibv_wc *wc,
				long deadline)
{
	for (;;) {
		check(ibv_req_notify_cq(cq, 0));
		if (ibv_poll_cq(cq, 1, wc) == 1)
			break;
		if (conn->is_disconnected || conn->has_failed ||
		    !wait_for_event(conn, cq, deadline))
			return false;
	}
	conn->has_failed |= wc->status != IBV_WC_SUCCESS;
	return wc->status == IBV_WC_SUCCESS;
}

static bool execute_wr(struct conn *conn, struct ibv_send_wr *wr, void *buffer, u32 len)
{
	struct ibv_sge sge = { (uintptr_t)buffer, len, conn->mr->lkey };
	struct ibv_send_wr *bad;
	struct ibv_wc wc;

	wr->sg_list = &sge;
	wr->num_sge = !!len;
	return !conn->is_disconnected && !conn->has_failed &&
	       !ibv_post_send(conn->id->qp, wr, &bad) &&
	       wait_for_completion(conn, conn->id->send_cq, &wc, get_time_ms() + TIMEOUT_MS);
}

/* User space cannot make a region that a SEND may invalidate, but it can make such a window. */
u32 conn_bind_bulk_window(struct conn *conn)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_BIND_MW };

	if (conn->window)
		ibv_dealloc_mw(conn->window);
	conn->window = ibv_alloc_mw(conn->id->pd, IBV_MW_TYPE_2);
	check(!conn->window);
	wr.bind_mw.mw = conn->window;
	wr.bind_mw.rkey = ibv_inc_rkey(conn->window->rkey);
	wr.bind_mw.bind_info = (struct ibv_mw_bind_info) {
		conn->mr, (uintptr_t)conn->memory->bulk, BULK_SIZE,
		IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE
	};
	require(execute_wr(conn, &wr, nullptr, 0), "cannot bind a memory window");
	return wr.bind_mw.rkey;
}

bool conn_send(struct conn *conn, u32 len, const u32 *invalidate)
{
	struct ibv_send_wr wr = {
		.opcode = invalidate ? IBV_WR_SEND_WITH_INV : IBV_WR_SEND,
		.invalidate_rkey = invalidate ? *invalidate : 0,
	};

	return execute_wr(conn, &wr, conn->memory->send, len);
}

bool conn_rdma(struct conn *conn, enum ibv_wr_opcode opcode, u64 addr, u32 key, u32 len)
{
	struct ibv_send_wr wr = { .opcode = opcode, .wr.rdma = { addr, key } };

	return execute_wr(conn, &wr, conn->memory->bulk, len);
}

bool conn_write_immediate(struct conn *conn, u64 addr, u32 key, u32 len, u32 immediate)
{
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_RDMA_WRITE_WITH_IMM,
		.imm_data = htobe32(immediate),
		.wr.rdma = { addr, key },
	};

	return execute_wr(conn, &wr, conn->memory->bulk, len);
}

int conn_receive(struct conn *conn, void *message, long deadline)
{
	struct ibv_wc wc;

	if (!wait_for_completion(conn, conn->id->recv_cq, &wc, deadline))
		return -1;
	conn->immediate = wc.wc_flags & IBV_WC_WITH_IMM ? be32toh(wc.imm_data) : 0;
	memcpy(message, (void *)(uintptr_t)wc.wr_id, wc.byte_len);
	post_receive(conn, (void *)(uintptr_t)wc.wr_id);
	return wc.byte_len;
}

bool conn_wait_for_disconnect(struct conn *conn, long deadline)
{
	while (!conn->is_disconnected && wait_for_event(conn, nullptr, deadline))
		;
	return conn->is_disconnected;
}

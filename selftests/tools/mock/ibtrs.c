// SPDX-License-Identifier: GPL-2.0-or-later
/* A client with the IBTRS handshake of 2019: no may-create flag, and no new keys. */
#include <sys/random.h>

#include "mock.h"
#include "transport/rdma/rtrs/rnbd.h"

constexpr int BLOCK_BYTES = 4096;

struct ibtrs {
	struct conn conn;
	struct trs_rtrs_geometry geometry;
	struct trs_rtrs_remote chunk;
	u32 device;
};

alignas(8) static u8 message[RECEIVE_SIZE];

static void connect_and_login(struct ibtrs *peer, const char *address)
{
	struct trs_connect_request request = {
		.magic = cpu_to_le16(TRS_MAGIC),
		.version = cpu_to_le16(TRS_RTRS_VERSION),
		.nr_conns = cpu_to_le16(1),
	};
	struct trs_rtrs_info_request info = { .sessname = "ibtrs" };
	struct conn *conn = &peer->conn;
	const char *error_message;
	int len;

	require(getrandom(&request.path, sizeof(uuid_t), 0) > 0, "getrandom: %m");
	require(getrandom(&request.session, sizeof(uuid_t), 0) > 0, "getrandom: %m");
	require(conn_connect(conn, nullptr, address, &request, sizeof(request)),
		"the connect was rejected");
	require(!conn->reply.flags && !trs_has_native_signature(&conn->reply.params),
		"the accept has flags or parameters that IBTRS lacks");
	error_message = trs_rtrs_decode_accept(&conn->reply, &peer->geometry);
	require(!error_message && peer->geometry.depth <= 4096, "invalid accept: %s",
		error_message ?: "queue depth above 4096");
	conn_alloc_buffers(conn);
	memcpy(conn->memory->send, &info, sizeof(info));
	require(conn_send(conn, sizeof(info), nullptr), "cannot send the info request");
	len = conn_receive(conn, message, get_time_ms() + TIMEOUT_MS);
	require(len > 0, "no info response");
	error_message = trs_rtrs_decode_info_response((void *)message, len, &peer->geometry,
						      &peer->chunk, 1);
	require(!error_message, "invalid info response: %s", error_message);
}

/* Uses chunk 0. The data is in memory->bulk, where a reply arrives too. */
static void post_request(struct ibtrs *peer, const void *rnbd, struct trs_rtrs_request *request)
{
	struct conn *conn = &peer->conn;
	u32 offset = request->data_len + request->message_len;

	if (request->is_read && request->data_len) {
		request->reply.addr = (uintptr_t)conn->memory->bulk;
		request->reply.key = conn_bind_bulk_window(conn);
		request->reply_len = request->data_len;
		request->invalidate = true;
	}
	memcpy(conn->memory->bulk + request->data_len, rnbd, request->message_len);
	require(conn_write_immediate(conn, peer->chunk.addr, peer->chunk.key, offset +
				     trs_rtrs_encode_header(request, conn->memory->bulk + offset),
				     offset), "cannot send a request");
}

static int wait_for_response(struct ibtrs *peer)
{
	long deadline = get_time_ms() + TIMEOUT_MS;
	u32 signal, chunk;
	int status;

	do {
		require(conn_receive(&peer->conn, message, deadline) == 0,
			"expected a response without a payload");
		signal = peer->conn.immediate >> TRS_RTRS_PAYLOAD_BITS;
	} while (signal != TRS_RTRS_RESPONSE && signal != TRS_RTRS_RESPONSE_INV);
	status = trs_rtrs_decode_response(peer->conn.immediate, &chunk);
	require(!chunk, "a response for chunk %u, expected 0", chunk);
	return status;
}

static void open_disk(struct ibtrs *peer, const char *name, enum trs_access access)
{
	struct trs_open open = { .access = access };
	struct trs_rtrs_request request;
	union trs_rnbd_message rnbd;
	struct trs_disk_info info;

	snprintf(open.name, sizeof(open.name), "%s", name);
	trs_rnbd_encode_admin_cmd(TRS_RNBD_OPEN, &open, 0, &rnbd, &request);
	post_request(peer, &rnbd, &request);
	require(!wait_for_response(peer), "cannot open %s", name);
	peer->device = trs_rnbd_decode_open_reply((void *)peer->conn.memory->bulk, &info);
	require(!trs_check_disk_info(&info), "invalid open reply");
}

static void post_io(struct ibtrs *peer, u8 code, u64 offset, u8 fill)
{
	struct trs_cmd cmd = { .code = code, .offset = offset, .len = BLOCK_BYTES };
	struct trs_rtrs_request request;
	struct trs_rnbd_io io;

	memset(peer->conn.memory->bulk, fill, BLOCK_BYTES);
	trs_rnbd_encode_io(&cmd, peer->device, &io, &request);
	post_request(peer, &io, &request);
}

static void require_io_status(struct ibtrs *peer, u8 code, u64 offset, int expected)
{
	int status;

	post_io(peer, code, offset, 'x');
	status = wait_for_response(peer);
	require(status == expected, "code %u at offset %llu returned %d, expected %d", code, offset,
		status, expected);
}

/* The caller holds the write in the device, and then closes standard input. */
static void overwrite_chunk_during_write(struct ibtrs *peer)
{
	struct conn *conn = &peer->conn;

	post_io(peer, TRS_WRITE, 0, 'A');
	getchar();
	memset(conn->memory->bulk, 'B', BLOCK_BYTES);
	require(conn_rdma(conn, IBV_WR_RDMA_WRITE, peer->chunk.addr, peer->chunk.key, BLOCK_BYTES),
		"cannot write to the chunk");
	puts("overwritten");
	require(!wait_for_response(peer), "the write failed");
	require_io_status(peer, TRS_READ, 0, 0);
	for (int i = 0; i < BLOCK_BYTES; i++)
		require(conn->memory->bulk[i] == 'A', "wrong data: the bio used the chunk");
}

static void require_disconnect(const char *address, const char *what, u32 immediate, u8 fill)
{
	struct ibtrs peer;

	connect_and_login(&peer, address);
	memset(peer.conn.memory->bulk, fill, BLOCK_BYTES);
	conn_write_immediate(&peer.conn, peer.chunk.addr, peer.chunk.key, BLOCK_BYTES, immediate);
	require(conn_wait_for_disconnect(&peer.conn, get_time_ms() + TIMEOUT_MS),
		"the link is still connected after %s", what);
	conn_close(&peer.conn);
}

void run_ibtrs_checks(char **args)
{
	struct ibtrs peer;

	connect_and_login(&peer, args[0]);
	open_disk(&peer, args[1], TRS_ACCESS_RW);
	overwrite_chunk_during_write(&peer);
	require_io_status(&peer, TRS_WRITE, 1ULL << 50, -EINVAL);
	peer.device++;
	require_io_status(&peer, TRS_READ, 0, -ESTALE);
	open_disk(&peer, args[2], TRS_ACCESS_RO);
	require_io_status(&peer, TRS_WRITE, 0, -EROFS);
	conn_close(&peer.conn);

	require_disconnect(args[0], "an unknown header", 64, 0);
	require_disconnect(args[0], "a message outside its chunk", 64, 0xff);
	require_disconnect(args[0], "a header outside its chunk", peer.geometry.chunk_size, 0);
	require_disconnect(args[0], "an unknown immediate", trs_rtrs_make_immediate(5, 0), 0);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A command in the transport, on either end. */
#ifndef TRS_OP_H
#define TRS_OP_H

#include <linux/list.h>
#include <linux/scatterlist.h>

#include "command.h"

/* Statuses of a client's op that no native server can send. */
#define TRS_UNSENT	(-ENOTCONN)	/* the link ended before the op was sent */
#define TRS_LOST	(-ECONNRESET)	/* the link ended; the server may still run the op */
/* From an RTRS server, which drops a handle only with the session or on a forced close. */
#define TRS_HANDLE_CLOSED	(-EBADF)

struct trs_conn;

/* How the data of a read or a write travels. */
enum trs_data_mode {
	TRS_DATA_INLINE,	/* inside the message of the request or the response */
	TRS_DATA_FRAGMENTED,	/* a write, inside several messages */
	TRS_DATA_BULK,		/* in a transfer that the server starts */
};

/*
 * The sizes of transport_data, in units of u64. They are fixed because an op is embedded in a
 * blk-mq request, which may be retried on any transport. Each transport asserts that it fits.
 */
#define TRS_OP_DATA_WORDS		7
#define TRS_SERVER_OP_DATA_WORDS	36

struct trs_op {
	struct list_head node;			/* for whichever layer holds the op */
	struct trs_cmd cmd;
	int status;
	int nents;
	struct scatterlist *sg;			/* cmd.len bytes, for a read or a write */
	struct trs_admin_cmd *admin_cmd;	/* for an admin command */

	/* The rest is the transport's. */
	u64 tag;
	enum trs_data_mode data_mode;
	struct trs_conn *conn;			/* server */
	u64 transport_data[TRS_OP_DATA_WORDS];
};

/* Every op that a server's alloc_op() returns is embedded in this. */
struct trs_server_op {
	struct trs_op op;
	u64 transport_data[TRS_SERVER_OP_DATA_WORDS];
};

static inline bool trs_op_is_bulk(const struct trs_op *op)
{
	return op->data_mode == TRS_DATA_BULK;
}

static inline bool trs_op_is_fragmented(const struct trs_op *op)
{
	return op->data_mode == TRS_DATA_FRAGMENTED;
}

#endif

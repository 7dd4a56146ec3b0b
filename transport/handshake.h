/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The first exchange on a connection, as RDMA CM private data. The layout is that of RTRS 2.0. If
 * both ends put TRS_SIGNATURE in its last reserved bytes, they use the native protocol.
 */
#ifndef TRS_HANDSHAKE_H
#define TRS_HANDSHAKE_H

#include <linux/kernel.h>

#include "command.h"

#define TRS_MAGIC		0x1bbd
#define TRS_RTRS_VERSION	0x0200
#define TRS_SIGNATURE		0x21737274	/* "trs!" */
#define TRS_NATIVE_VERSION	1
#define TRS_MAY_CREATE		0x01
#define TRS_OPTIONAL_SHIFT	2		/* see trs_get_optional_conns() */
#define TRS_MAX_CONNS		512		/* queue pairs of one path */

/* The optional features of the native protocol. An end uses one only if link->features has it. */
#define TRS_FEATURE_DIGEST	0x0001	/* TCP: CRC32C of headers and payloads */
#define TRS_FEATURE_TLS		0x0002	/* TCP */
#define TRS_FEATURE_SHARED	0x0004	/* TRS_ACCESS_SHARED and TRS_SET_ACCESS */
#define TRS_FEATURE_RESERVATIONS	0x0008	/* TRS_RESERVATION */
#define TRS_FEATURE_LIST	0x0010	/* TRS_LIST */
#define TRS_FEATURE_PATH_DENIAL	0x0020	/* an export may deny some links of its session */
#define TRS_FEATURE_KEY_CHANGE	0x0040	/* TRS_CHANGE_KEY */
#define TRS_FEATURE_THROTTLE	0x0080	/* the client paces its I/O, and takes TRS_THROTTLED */
#define TRS_FEATURE_LABEL	0x0100	/* TRS_LABEL */
#define TRS_FEATURE_PATH_REPORT	0x0200	/* TRS_REPORT_PATHS */

/* Those that this build implements on every transport. */
#define TRS_SUPPORTED_FEATURES	(TRS_FEATURE_THROTTLE | TRS_FEATURE_PATH_REPORT | \
				 TRS_FEATURE_PATH_DENIAL | TRS_FEATURE_LIST | \
				 TRS_FEATURE_KEY_CHANGE | TRS_FEATURE_RESERVATIONS | \
				 TRS_FEATURE_SHARED | TRS_FEATURE_LABEL)

/* The limits of a native end. The accept holds the minimum of both ends. */
struct trs_link_params {
	u8 version;
	u8 message_pages;	/* all three in units of 4 KiB */
	u8 inline_read_pages;
	u8 inline_write_pages;
	__le32 signature;
};

struct trs_connect_request {
	u8 cm_header[2];	/* read by the CM with GID addressing */
	__le16 magic;
	__le16 version;
	__le16 conn;
	__le16 nr_conns;
	__le16 generation;
	uuid_t path;
	uuid_t session;
	u8 flags;
	u8 tos;			/* TCP: for the server's packets */
	__le16 features;	/* native: those that the client supports */
	struct trs_link_params params;
};

/* An accept or a reject. */
struct trs_connect_reply {
	__le16 magic;
	__le16 version;
	__le16 error;		/* negative errno, as x86 numbers it */
	__le16 queue_depth;	/* this, max_header and flags are for RTRS only */
	__le32 max_io;
	__le32 max_header;
	__le32 flags;
	u8 reserved[25];
	u8 nr_optional_conns;	/* native: those that the server grants */
	__le16 features;	/* native: those that both ends support */
	struct trs_link_params params;
};

/* An accept if @err is zero. */
static inline struct trs_connect_reply trs_make_connect_reply(int err)
{
	return (struct trs_connect_reply) {
		.magic = cpu_to_le16(TRS_MAGIC),
		.version = cpu_to_le16(TRS_RTRS_VERSION),
		.error = cpu_to_le16(err),
	};
}

static inline bool trs_has_native_signature(const struct trs_link_params *params)
{
	return params->signature == cpu_to_le32(TRS_SIGNATURE);
}

/* The connections that a native client asks for beyond nr_conns. */
static inline unsigned int trs_get_optional_conns(const struct trs_connect_request *request)
{
	return trs_has_native_signature(&request->params) ?
	       request->flags >> TRS_OPTIONAL_SHIFT : 0;
}

const char *trs_check_connect_request(const void *data, size_t len);
const char *trs_check_connect_reply(const void *data, size_t len);
const char *trs_negotiate_features(u16 *features, u16 remote_features, bool is_server,
				   bool is_first_conn);

#endif

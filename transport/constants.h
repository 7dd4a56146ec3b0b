/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Limits and defaults that the modules and trsctl share.
 *
 * This header includes nothing. A limit that users see is a plain decimal number, so that a
 * message can stringify it. A _SIZE of text includes the terminating NUL.
 */
#ifndef TRS_CONSTANTS_H
#define TRS_CONSTANTS_H

#define TRS_DEFAULT_PORT		1234
#define TRS_DEFAULT_TCP_PORT		1236
#define TRS_MAX_PORT			65535

/* A session. */
#define TRS_MAX_PATHS			128
#define TRS_MAX_LINKS			256	/* on a server: the paths and their replacements */
#define TRS_MAX_QUEUES			32	/* each for nr_queues and nr_poll_queues */
#define TRS_DEFAULT_BATCH_WINDOW	1
#define TRS_MAX_BATCH_WINDOW		64
#define TRS_MAX_TIMEOUT			1000000	/* no_path_timeout, in seconds */
#define TRS_UNLIMITED			(-1)	/* no timeout, or no limit on attempts */
#define TRS_INHERIT_TIMEOUT		(-2)	/* a disk uses its session's no_path_timeout */
#define TRS_INHERIT_TIMEOUT_NAME	"session"

#define TRS_DEFAULT_TOS			(-1)	/* the port's own setting applies */
#define TRS_MAX_TOS			255
#define TRS_DEFAULT_PKEY		65535
#define TRS_PKEY_BASE_MASK		0x7fff	/* the other bit is full membership */

/* A path. I/O uses the healthy paths that have the highest priority. */
#define TRS_MAX_PRIORITY		100
#define TRS_DEFAULT_RDMA_PRIORITY	50
#define TRS_DEFAULT_TCP_PRIORITY	10

#define TRS_MIN_HEARTBEAT_TIMEOUT_MS		50
#define TRS_DEFAULT_HEARTBEAT_TIMEOUT_MS	150
#define TRS_MAX_HEARTBEAT_TIMEOUT_MS		5000

/* A server. */
#define TRS_MAX_LISTEN_ADDRESSES	64

/* An export. */
#define TRS_MAX_RULES			48
#define TRS_MAX_IOPS			1000000000
#define TRS_MIN_BANDWIDTH		4096	/* bytes per second */
#define TRS_MAX_BANDWIDTH		1099511627776

/* Text. */
#define TRS_NAME_MAX			254	/* characters of a session's or an export's name */
#define TRS_NAME_SIZE			256
#define TRS_HOSTNAME_SIZE		72
#define TRS_KEY_NAME_MAX		63
#define TRS_KEY_NAME_SIZE		(TRS_KEY_NAME_MAX + 1)
#define TRS_DEVICE_NAME_SIZE		64	/* of a path's network adapter */
#define TRS_ERROR_SIZE			256

/* Authentication, in bytes. */
#define TRS_MIN_SECRET_SIZE		16
#define TRS_MAX_SECRET_SIZE		64	/* that trsctl stores */
#define TRS_NONCE_SIZE			32
#define TRS_MAC_SIZE			32

/* I/O, in bytes. */
#define TRS_SECTOR			512
#define TRS_MAX_IO			0x100000U	/* one read or write */
#define TRS_MAX_RANGE			0x40000000U	/* one discard, erase or zeroing */

#endif

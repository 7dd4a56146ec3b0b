/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The credits of one end of a queue pair. A credit is a posted receive of the remote end.
 *
 * The last credit is only for a message that grants a credit, or both ends could be left with none.
 * These functions are pure, and inline because each message uses them.
 */
#ifndef TRS_NATIVE_CREDITS_H
#define TRS_NATIVE_CREDITS_H

#include "../../native/wire.h"

#define TRS_MAX_WINDOW		16U	/* posted receives */

struct trs_credits {
	unsigned int available;		/* messages that this end may send */
	unsigned int granted;		/* that the remote end holds, or has used in flight */
	unsigned int ungranted;		/* receives that are posted, but not yet granted */
	unsigned int window;		/* receives to keep posted */
};

enum trs_send_permission {
	TRS_SEND_NOTHING,
	TRS_SEND_HEADER,		/* only a message with no descriptors */
	TRS_SEND_ANY,
};

/* Once the first window is posted. A client starts with the server's, and a server with none. */
static inline void trs_credits_start(struct trs_credits *credits, bool is_server)
{
	if (is_server) {
		credits->granted = credits->ungranted;
		credits->ungranted = 0;
	} else {
		credits->available = TRS_INITIAL_CREDITS;
	}
}

/* If so, the caller posts a receive and increments ungranted. */
static inline bool trs_credits_need_receive(const struct trs_credits *credits)
{
	return credits->granted + credits->ungranted < credits->window;
}

/* If so, a message that only grants credits is worth sending. */
static inline bool trs_credits_is_peer_low(const struct trs_credits *credits)
{
	return credits->granted <= credits->window / 4;
}

static inline bool trs_credits_need_update(const struct trs_credits *credits)
{
	return trs_credits_is_peer_low(credits) && credits->ungranted;
}

static inline bool trs_credits_allow_descriptors(const struct trs_credits *credits)
{
	return credits->available > 1;
}

static inline enum trs_send_permission trs_credits_get_permission(const struct trs_credits *credits)
{
	if (trs_credits_allow_descriptors(credits))
		return TRS_SEND_ANY;
	return credits->available && credits->ungranted ? TRS_SEND_HEADER : TRS_SEND_NOTHING;
}

/* Accounts for a message that is sent. Returns the credits that its header grants. */
static inline unsigned int trs_credits_account_send(struct trs_credits *credits)
{
	unsigned int grant = credits->ungranted;

	credits->available--;
	credits->granted += grant;
	credits->ungranted = 0;
	return grant;
}

/* Accounts for a received message. Returns NULL, or an error message with @credits unchanged. */
static inline const char *trs_credits_account_receive(struct trs_credits *credits,
						      const struct trs_message *msg)
{
	if (credits->granted < (msg->nr_descriptors ? 2 : 1))
		return "sent without a credit";
	if (credits->available + msg->credits > TRS_MAX_CREDITS)
		return "too many credits (maximum 255)";
	credits->granted--;
	credits->available += msg->credits;
	return NULL;
}

/* After a message with descriptors: the remote end cannot send another, so grow the window. */
static inline bool trs_credits_is_peer_starved(const struct trs_credits *credits)
{
	return credits->granted == 1;
}

static inline unsigned int trs_get_next_window(unsigned int window)
{
	return window < TRS_MAX_WINDOW / 2 ? 2 * window : TRS_MAX_WINDOW;
}

/* Returns whether to send a ping: a posted receive cannot be cancelled, but a pong consumes one. */
static inline bool trs_credits_reset_window(struct trs_credits *credits)
{
	credits->window = TRS_INITIAL_CREDITS;
	return credits->granted > credits->window;
}

#endif

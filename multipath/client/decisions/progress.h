/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_DECISIONS_PROGRESS_H
#define TRS_CLIENT_DECISIONS_PROGRESS_H

#include <linux/types.h>

#include "../states.h"

/* What a session's state depends on. */
struct trs_session_status {
	enum trs_session_state state;
	bool has_active_path;
	bool has_unfenced_failed_write;
};

/* A request's history of link failures. All points in time in this file are in jiffies. */
struct trs_losses {
	unsigned long stall_start;	/* its last progress */
	u8 timeout_count;		/* links that lost it by a heartbeat timeout */
	bool any;
	bool stalled;			/* no path is likely to deliver it */
};

enum trs_loss_cause {
	TRS_LOSS_LOCAL,			/* this host closed the link deliberately */
	TRS_LOSS_TIMEOUT,
	TRS_LOSS_ERROR,
};

/* One failure of a link with the request in flight. */
struct trs_loss {
	enum trs_loss_cause cause;
	unsigned long sent_at;
	unsigned long last_activity;	/* of the request's queue pair */
	unsigned long oldest_up_at;	/* of the failed link and all live ones */
};

bool trs_has_timeout_expired(int no_path_timeout, unsigned long since, unsigned long now);
int trs_select_timeout(int disk_timeout, int session_timeout);
int trs_get_shorter_timeout(int first, int second);
enum trs_session_state trs_decide_session_state(const struct trs_session_status *status);
void trs_losses_record(struct trs_losses *losses, const struct trs_loss *loss);
bool trs_losses_have_timed_out(const struct trs_losses *losses, int no_path_timeout,
			       unsigned long now);

#endif

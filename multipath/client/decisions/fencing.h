/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_DECISIONS_FENCING_H
#define TRS_CLIENT_DECISIONS_FENCING_H

#include <linux/types.h>

enum trs_loss_action {
	TRS_RETRY,
	TRS_RETRY_AND_FENCE,	/* the retry does not wait for the fence */
	TRS_FENCE_THEN_RETRY,
};

/* A request that waits for the fence of its closed link. Times are in jiffies. */
struct trs_held_request {
	unsigned long closed_at;
	unsigned long server_timeout;	/* after which the server closes an inactive link */
	bool is_admin_cmd;
	bool is_disk_dying;
	bool multi_writer;
	bool retains_pages;		/* the network stack may still send its pages */
	bool has_timed_out;		/* see trs_losses_have_timed_out() */
	bool is_disk_failfast;
	bool has_live_path;
};

enum trs_loss_action trs_decide_loss_action(u8 code);
bool trs_must_fail_held_request(const struct trs_held_request *request, unsigned long now);

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
/* Which requests wait for a fence, and for how long. Pure: also compiled in user space. */
#include <linux/jiffies.h>

#include "../../../transport/command.h"
#include "fencing.h"

/* Added to the server's heartbeat timeout, for its close of the link. */
#define SERVER_MARGIN	(5 * HZ)
/* A failed write blocks all the session's I/O, so a fence that can succeed gets this long. */
#define FENCE_TIMEOUT	HZ

/* For a command with @code that the server may still run after its link has failed. */
enum trs_loss_action trs_decide_loss_action(u8 code)
{
	if (trs_changes_disk(code) || code == TRS_OPEN || code == TRS_CLOSE ||
	    code == TRS_RESERVATION || code == TRS_SET_ACCESS)
		return TRS_FENCE_THEN_RETRY;
	/* Reads do not wait, but the fence frees their buffers on the server. */
	return trs_is_admin_cmd(code) ? TRS_RETRY : TRS_RETRY_AND_FENCE;
}

/*
 * Whether the server must have closed the link by itself before the request may fail. This host's
 * fences do not block a second writer. And if TCP still references the request's pages, it would
 * deliver whatever their next owner stores.
 */
static bool needs_server_timeout(const struct trs_held_request *request)
{
	return request->multi_writer || request->retains_pages;
}

/* Whether to fail @request now, without its fence. */
bool trs_must_fail_held_request(const struct trs_held_request *request, unsigned long now)
{
	if (request->is_admin_cmd)
		return request->is_disk_dying;
	if (needs_server_timeout(request) &&
	    time_before(now, request->closed_at + request->server_timeout + SERVER_MARGIN))
		return false;
	if (request->is_disk_failfast)
		return true;
	if (!request->is_disk_dying && !request->has_timed_out)
		return false;
	return !request->has_live_path || time_after(now, request->closed_at + FENCE_TIMEOUT);
}

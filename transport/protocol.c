// SPDX-License-Identifier: GPL-2.0-or-later
/* The properties of the native protocol. */
#include <linux/export.h>
#include <linux/jiffies.h>

#include "constants.h"
#include "protocol.h"

const struct trs_protocol trs_native_protocol = {
	.name = "native",
	.capabilities = TRS_CAP_BATCHING | TRS_CAP_AUTH | TRS_CAP_ASYNC_EVENTS | TRS_CAP_EPOCHS |
			TRS_CAP_SERVER_IDENTITY | TRS_CAP_DEFAULT_ACCESS,
	.max_paths = TRS_MAX_PATHS,
	.ping_interval = 10 * HZ,
	.heartbeat_timeout = 15 * HZ,
};
EXPORT_SYMBOL_GPL(trs_native_protocol);

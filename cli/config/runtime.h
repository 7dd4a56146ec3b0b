/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_RUNTIME_H
#define TRSCTL_RUNTIME_H

#include "util/text.h"

enum runtime_kind {
	RUNTIME_DEVICE,		/* by export: dev_t of the device that it opened */
	RUNTIME_CLIENTS,	/* by export: its clients at the time of removal */
	RUNTIME_UNRELEASED,	/* by export: its removal did not release the device */
	RUNTIME_HOSTNAME,	/* by host ID: host name of a revoked writer */
	RUNTIME_SERVER_SECRET,	/* by key: the secret passed to trs_server */
	RUNTIME_SESSION_SECRET,	/* by session: the secret passed to trs_client */
	RUNTIME_MIRROR_NOTE,	/* by mirror: why it does not run */
	RUNTIME_LEG_REASON,	/* by mirror and leg: why it could not be restored */
	RUNTIME_HOST_MIRROR,	/* by array: empty; lets udev scan it */
	RUNTIME_HINTS,		/* "udev": the export of each device, as last seen */
};

const char *runtime_read(enum runtime_kind kind, const char *name);
int runtime_write(enum runtime_kind kind, const char *name, const char *text);
struct list runtime_list(enum runtime_kind kind);

#endif

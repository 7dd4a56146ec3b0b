/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_SERVICE_H
#define TRSCTL_MIRROR_SERVICE_H

#define SERVICE_MISSING_MESSAGE \
	"nothing restores failed legs; start trs-mirrors.service, or trsctl mirror daemon"

[[nodiscard]] int service_lock(void);
bool is_service_missing(void);
void start_service(void);

#endif

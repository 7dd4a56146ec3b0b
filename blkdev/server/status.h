/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_STATUS_H
#define TRS_BLKDEV_SERVER_STATUS_H

#include "types.h"

struct trs_export_client {
	const uuid_t *host_id;
	const char *hostname;
	const char *sessname;
	enum trs_access access;		/* never TRS_ACCESS_MIGRATION */
	bool is_connected;		/* has a handle */
};

void trs_export_list_rules(struct trs_export *export,
			   void (*visit)(void *context, const char *rule), void *context);
void trs_export_list_clients(struct trs_export *export,
			     void (*visit)(void *context, const struct trs_export_client *client),
			     void *context);
void trs_export_list_revoked_hosts(struct trs_export *export,
				   void (*visit)(void *context, const uuid_t *host_id),
				   void *context);
bool trs_is_writer_connected(struct trs_export *export, const struct trs_writer *writer);

#endif

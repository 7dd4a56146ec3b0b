/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_WRITER_TABLE_H
#define TRS_BLKDEV_SERVER_WRITER_TABLE_H

#include "../metadata_format.h"

/* Identifies one disk of one client, across reopens. */
struct trs_mapping {
	const struct trs_login_request *login;
	const uuid_t *session;
	__le32 id;
};

const struct trs_writer *trs_find_writer(const struct trs_export_metadata *metadata,
					 const struct trs_mapping *mapping);
const struct trs_writer *trs_find_writer_by_epoch(const struct trs_export_metadata *metadata,
						  __le64 epoch);
int trs_find_revoked_session(const struct trs_export_metadata *metadata, const uuid_t *session);
void trs_displace_writer(struct trs_export_metadata *next, unsigned int index);
void trs_remove_writer(struct trs_export_metadata *next, const struct trs_mapping *mapping,
		       bool is_reopened);
int trs_revoke_writers(struct trs_export_metadata *next, const uuid_t *host_id);
int trs_readmit_hosts(struct trs_export_metadata *next, const uuid_t *host_id);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_WRITERS_H
#define TRS_BLKDEV_SERVER_WRITERS_H

#include "types.h"

int trs_writers_commit(struct trs_export *export, struct trs_export_metadata *next,
		       struct trs_error *error);
bool trs_writer_try_resume(struct trs_export *export, struct trs_server_session *session,
			   const struct trs_open *open);
int trs_writer_grant(struct trs_export *export, struct trs_server_session *session,
		     const struct trs_open *open, bool is_access_change, __le64 *epoch,
		     struct trs_error *error);
int trs_writer_release(struct trs_export *export, struct trs_server_session *session,
		       __le32 mapping_id, struct trs_error *error);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_HANDLE_H
#define TRS_BLKDEV_SERVER_HANDLE_H

#include "types.h"

int trs_handle_insert(struct trs_handle *handle);
void trs_handle_end(struct trs_handle *handle, bool send_event);
void trs_handle_set_epoch(struct trs_handle *handle, __le64 epoch);
void trs_handles_fence(struct trs_server_session *session);
void trs_handles_end_session(struct trs_server_session *session);
void trs_handles_end_export(struct trs_export *export);
void trs_handles_end_mapping(struct trs_export *export, struct trs_server_session *session,
			     __le32 mapping_id);
void trs_handles_notify(struct trs_export *export);
void trs_handles_apply_reservation(struct trs_export *export, const uuid_t *preemptor);
struct trs_handle *trs_find_writer_handle(struct trs_export *export,
					  const struct trs_writer *writer);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_RESERVATION_RULES_H
#define TRS_BLKDEV_SERVER_RESERVATION_RULES_H

#include "../../transport/error.h"
#include "../metadata_format.h"
#include "../reservation_format.h"

const char *trs_get_reservation_type_name(u32 type);
bool trs_is_holder(const struct trs_reservation_state *state, const uuid_t *host_id);
u16 trs_get_reservation_flags(const struct trs_reservation_state *state, const uuid_t *host_id);
bool trs_is_host_fenced(const struct trs_reservation_state *state, const uuid_t *host_id);
void trs_report_reservation(const struct trs_reservation_state *state, unsigned int first_key_index,
			    struct trs_reservation_report *report);

int trs_apply_reservation_request(struct trs_reservation_state *state, const uuid_t *host_id,
				  const struct trs_reservation_request *request,
				  struct trs_error *error);
void trs_clear_reservation(struct trs_reservation_state *state);

bool trs_has_reservation_receipt(const struct trs_reservation_state *state, __le64 command_id);
void trs_add_reservation_receipt(struct trs_export_metadata *next, __le64 epoch, __le64 command_id);

#endif

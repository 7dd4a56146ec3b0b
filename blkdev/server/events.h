/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SERVER_EVENTS_H
#define TRS_SERVER_EVENTS_H

#include "types.h"

void trs_export_emit_failure(const struct trs_export *export, const char *cause,
			     const char *message);
void trs_export_emit_resized(const struct trs_export *export, u64 old_size, u64 size);
void trs_export_emit_writer_changes(const struct trs_export *export,
				    const struct trs_export_metadata *next);

#endif

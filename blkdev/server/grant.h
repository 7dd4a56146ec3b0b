/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_GRANT_H
#define TRS_BLKDEV_SERVER_GRANT_H

#include "writer_table.h"

enum trs_liveness {
	TRS_LIVENESS_UNKNOWN,
	TRS_LIVENESS_ALIVE,
	TRS_LIVENESS_DEAD,
};

struct trs_grant_request {
	struct trs_mapping mapping;
	const struct trs_open *open;
	bool is_access_change;		/* a SET_ACCESS, with no epoch and no flags in open */
	bool supports_epochs;		/* the client's protocol */
	bool has_write_cache;		/* the export's device */
	bool is_export_shared;
	enum trs_liveness liveness[TRS_MAX_WRITERS];	/* results of probes, for each slot */
};

/**
 * enum trs_grant_action - what the caller of trs_decide_grant() must do
 * @TRS_GRANT_PROBE_WRITER: probe the slot's writer, set its liveness, and call again
 * @TRS_GRANT_NEW: store the metadata, which has a new writer in the slot
 * @TRS_GRANT_CHANGE_SHARING: store the metadata, in which the slot's writer has another mode
 * @TRS_GRANT_RESUME: nothing; the mapping is the slot's writer already
 * @TRS_GRANT_RESUME_ACCEPT_LOSS: resume only after storing the metadata
 * @TRS_GRANT_RESUME_DISPROVE_LOSS: resume, and try to store the metadata
 * @TRS_GRANT_REJECT_REVOKED: the grant that the mapping had has ended
 * @TRS_GRANT_REJECT_NOT_READMITTED: the host is in revoked_hosts
 * @TRS_GRANT_REJECT_BUSY: the slot's writer excludes the mapping
 * @TRS_GRANT_REJECT_NOT_SHARED: the export admits no shared writer
 * @TRS_GRANT_REJECT_FULL: the export has TRS_MAX_WRITERS
 * @TRS_GRANT_REJECT_LOSS: writes may be lost, and the client cannot detect that
 */
enum trs_grant_action {
	TRS_GRANT_PROBE_WRITER,
	TRS_GRANT_NEW,
	TRS_GRANT_CHANGE_SHARING,
	TRS_GRANT_RESUME,
	TRS_GRANT_RESUME_ACCEPT_LOSS,
	TRS_GRANT_RESUME_DISPROVE_LOSS,
	TRS_GRANT_REJECT_REVOKED,
	TRS_GRANT_REJECT_NOT_READMITTED,
	TRS_GRANT_REJECT_BUSY,
	TRS_GRANT_REJECT_NOT_SHARED,
	TRS_GRANT_REJECT_FULL,
	TRS_GRANT_REJECT_LOSS,
};

struct trs_grant {
	enum trs_grant_action action;
	unsigned int slot;		/* index into writers */
	bool needs_barrier;		/* a previous writer was displaced */
};

bool trs_can_resume_grant(const struct trs_export_metadata *metadata, __le64 cache_losses,
			  const struct trs_mapping *mapping, const struct trs_open *open);
struct trs_grant trs_decide_grant(struct trs_export_metadata *next,
				  const struct trs_grant_request *request);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_ADMISSION_H
#define TRS_BLKDEV_SERVER_ADMISSION_H

#include "../../transport/listen_addresses.h"
#include "types.h"

/* Changes under both listeners_lock and the config lock. */
extern struct trs_listen_addresses trs_listen_addresses;

bool trs_export_admits_session(const struct trs_export *export,
			       const struct trs_server_session *session);
int trs_may_connect(const struct trs_link_request *request, struct trs_error *error);
int trs_may_join(struct trs_server_session *session, const struct trs_server_path *path,
		 struct trs_error *error);
void trs_admit_path(struct trs_server_session *session, struct trs_server_path *path);
int trs_admit_command(const struct trs_export *export, const struct trs_server_path *path,
		      struct trs_error *error);
int trs_admit_open(struct trs_export *export, struct trs_server_path *path,
		   const struct trs_open *open, struct trs_error *error);
int trs_admit_handle(struct trs_handle *handle);
int trs_admit_key(struct trs_server_session *session, const struct trs_key *key,
		  struct trs_error *error);
void trs_disconnect_excluded_paths(void);
void trs_update_handles(struct trs_export *export);
void trs_enforce_rules(struct trs_export *export);

#endif

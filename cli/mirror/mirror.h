/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_MIRROR_H
#define TRSCTL_MIRROR_MIRROR_H

#include "blkdev/mirror_label.h"
#include "config/settings.h"

/* A leg, with its state at the last mirror_refresh(). */
struct leg {
	const char *name;	/* SERVER/EXPORT */
	const char *disk;	/* NULL unless it is mapped */
	const char *state;	/* mirror/leg_state, or "" */
	const char *md_state;	/* md's state of the member, or "" */
	const char *other_mirror;	/* that has the export attached, or NULL */
};

struct mirror {
	const char *name;
	struct settings config;
	size_t leg_count;
	struct leg legs[TRS_MIRROR_MAX_LEGS + 1];	/* ends with a NULL name */
	const char *driver_state;	/* mirror/state, or "" with no attached leg */
};

enum mirror_lock { LOCK_WAIT_EXCLUSIVE, LOCK_TRY_EXCLUSIVE, LOCK_TRY_SHARED };

struct list list_mirrors(void);
bool mirror_exists(const char *name);
[[nodiscard]] int mirror_load(struct mirror *mirror, const char *name);
void mirror_init(struct mirror *mirror, const char *name, struct settings config);
void mirror_refresh(struct mirror *mirror);
[[nodiscard]] int mirror_store(const struct mirror *mirror, bool should_save);
[[nodiscard]] int mirror_forget(const struct mirror *mirror);
[[nodiscard]] int mirror_lock(const char *name, enum mirror_lock mode);
void mirror_unlock(void);
[[nodiscard]] int mirror_find_leg(struct mirror *mirror, const char *text, struct leg **leg);
struct leg *mirror_find_leg_in_state(struct mirror *mirror, const char *state);

/* Why a mirror does not run. */
struct mirror_note {
	const char *state, *reason;
};

struct mirror_note mirror_read_note(const char *name);
int mirror_write_note(const char *name, const char *state, const char *reason);
bool mirror_is_stopped(const char *name);
const char *leg_read_reason(const struct mirror *mirror, const struct leg *leg);
int leg_write_reason(const struct mirror *mirror, const struct leg *leg, const char *reason);

const char *get_leg_server(const char *leg_name);
const char *get_leg_export(const char *leg_name);
const char *get_leg_dir(const char *disk);
bool is_mirror_leg(const char *disk);
bool leg_has_state(const struct leg *leg, const char *state);
bool leg_is_open(const struct leg *leg);
bool leg_is_attached(const struct leg *leg);
unsigned int leg_get_index(const struct leg *leg);
bool leg_has_data_loss(const struct leg *leg);
[[nodiscard]] int leg_control(const struct leg *leg, const char *command);

#endif

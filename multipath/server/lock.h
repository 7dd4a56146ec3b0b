/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_MULTIPATH_SERVER_LOCK_H
#define TRS_MULTIPATH_SERVER_LOCK_H

#include <linux/types.h>

void trs_config_lock(void);
void trs_config_unlock(void);
void trs_assert_config_locked(void);
void trs_assert_config_unlocked(void);
void trs_config_wake_waiters(void);
bool trs_config_wait_until(bool (*condition)(void *context), void *context, unsigned long deadline);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_COMPAT_FILE_LOCK_H
#define TRS_COMPAT_FILE_LOCK_H

#include <linux/fs.h>

#include "trs_features.h"

#ifdef TRS_HAVE_FILELOCK_HEADER
#include <linux/filelock.h>
#endif

#ifdef TRS_HAVE_FILE_LOCK_CORE
#define trs_lock_member(lock, name)	((lock)->c.flc_##name)
#else
#define trs_lock_member(lock, name)	((lock)->fl_##name)
#endif

#endif

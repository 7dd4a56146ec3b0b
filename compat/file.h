/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_COMPAT_FILE_H
#define TRS_COMPAT_FILE_H

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/fs_struct.h>
#include <linux/sched.h>

#include "trs_features.h"

/* Opens @path in the host's root from any thread. Newer kernels give kthreads an empty root. */
static inline struct file *trs_open_file(const char *path, int flags, umode_t mode)
{
	struct file *file = ERR_PTR(-ENOENT);

#ifdef TRS_HAVE_INIT_FS_SCOPE
	scoped_with_init_fs()
#endif
		file = filp_open(path, flags, mode);
	return file;
}

/*
 * Closes @file before a kthread continues, or a system call returns. In Linux 6.1 only a kthread
 * may call __fput_sync().
 */
static inline void trs_close_file(struct file *file)
{
	if (current->flags & PF_KTHREAD)
		__fput_sync(file);
	else
		fput(file);
}

#endif

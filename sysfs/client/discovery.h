/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_CLIENT_DISCOVERY_H
#define TRS_SYSFS_CLIENT_DISCOVERY_H

#include "../../compat/sysfs.h"
#include "../../multipath/client/types.h"

/* The lines of one list. */
struct trs_export_list {
	const struct file *file;	/* that asked for it; only compared */
	loff_t start;			/* the file position of its first byte */
	size_t len, capacity;
	char *text;			/* NULL once it has been read */
};

int trs_export_list_fetch(struct trs_export_list *list, struct trs_session_config *config,
			  struct trs_error *error);
void trs_export_list_forget(const struct file *file);
ssize_t trs_export_list_read(struct file *file, struct kobject *kobj,
			     TRS_BIN_CONST struct bin_attribute *attr, char *buffer, loff_t offset,
			     size_t size);
void trs_export_lists_free(void);

#endif

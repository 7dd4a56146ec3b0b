/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_BACKING_H
#define TRSCTL_BACKING_H

#include <libudev.h>
#include <sys/types.h>

#include "util/text.h"

struct backing {
	dev_t number;		/* 0 for a file */
	const char *key;	/* see get_backing_key() */
	const char *stable_name;
	const char *identity;	/* NULL if the device has none */
	const char *duplicate;	/* another disk with the same serial number or WWID, or NULL */
};

int backing_inspect(const char *path, struct backing *backing);
const char *backing_get_identity(struct udev_device *device);

struct list list_device_links(struct udev_device *device);
const char *get_loop_identity(const char *syspath);
const char *get_backing_key(const char *path);
dev_t get_device_number(const char *path);
const char *get_device_syspath(dev_t number);
bool is_port_link(const char *path);
void backing_clear_cache(void);

#endif

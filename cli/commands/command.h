/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_COMMAND_H
#define TRSCTL_COMMAND_H

#include "config/settings.h"

/* Each returns 0 or a negative errno. main.c has validated arguments.count. */
int cmd_export(struct list arguments, struct settings *options);
int cmd_unexport(struct list arguments, struct settings *options);
int cmd_allow(struct list arguments, struct settings *options);
int cmd_deny(struct list arguments, struct settings *options);
int cmd_listen(struct list arguments, struct settings *options);
int cmd_revoke(struct list arguments, struct settings *options);
int cmd_readmit(struct list arguments, struct settings *options);
int cmd_acknowledge(struct list arguments, struct settings *options);
int cmd_clear_reservation(struct list arguments, struct settings *options);
int cmd_key(struct list arguments, struct settings *options);
int cmd_map(struct list arguments, struct settings *options);
int cmd_list(struct list arguments, struct settings *options);
int cmd_unmap(struct list arguments, struct settings *options);
int cmd_remap(struct list arguments, struct settings *options);
int cmd_mirror(struct list arguments, struct settings *options);
int cmd_path(struct list arguments, struct settings *options);
int cmd_policy(struct list arguments, struct settings *options);
int cmd_set(struct list arguments, struct settings *options);
int cmd_status(struct list arguments, struct settings *options);
int cmd_stats(struct list arguments, struct settings *options);
int cmd_top(struct list arguments, struct settings *options);
int cmd_monitor(struct list arguments, struct settings *options);
int cmd_metrics(struct list arguments, struct settings *options);
int cmd_doctor(struct list arguments, struct settings *options);
int cmd_selftest(struct list arguments, struct settings *options);
int cmd_check_hardware(struct list arguments, struct settings *options);
int cmd_apply(struct list arguments, struct settings *options);
int cmd_stop(struct list arguments, struct settings *options);
int cmd_udev(struct list arguments, struct settings *options);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_KEY_ROTATION_H
#define TRSCTL_KEY_ROTATION_H

int key_rotate(const char *old_key, const char *new_key);
int key_retire(const char *name, bool is_forced);

#endif

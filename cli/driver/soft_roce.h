/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_SOFT_ROCE_H
#define TRSCTL_SOFT_ROCE_H

int soft_roce_apply(const char *interface);
int soft_roce_set_up(const char *interface);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_LISTEN_H
#define TRSCTL_LISTEN_H

#include "util/text.h"

struct list list_listen_addresses(void);
[[nodiscard]] int listen_validate_config(void);
[[nodiscard]] int listen_apply_config(void);
void listen_report_problems(void);

#endif

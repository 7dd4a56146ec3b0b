/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An error message, returned to the caller beside its errno. */
#ifndef TRS_ERROR_H
#define TRS_ERROR_H

#include "command.h"

struct trs_error {
	char text[TRS_ERROR_SIZE];
};

__printf(3, 4) int trs_set_error(struct trs_error *error, int err, const char *format, ...);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_TEMPORARY_H
#define TRS_CLIENT_TEMPORARY_H

#include "types.h"

struct trs_session *trs_session_open_temporary(struct trs_session_config *config,
					       struct trs_error *error);

#endif

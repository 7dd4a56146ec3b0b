// SPDX-License-Identifier: GPL-2.0-or-later
/* Defines the tracepoints of the server's paths and fences. */

/* sparse cannot follow the code that the tracepoint macros generate. */
#ifndef __CHECKER__
#define CREATE_TRACE_POINTS
#include "trace.h"
#endif

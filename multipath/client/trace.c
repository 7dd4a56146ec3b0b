// SPDX-License-Identifier: GPL-2.0-or-later
/* Defines the tracepoints of the client's sessions, paths and requests. */

/* sparse cannot follow the code that the tracepoint macros generate. */
#ifndef __CHECKER__
#define CREATE_TRACE_POINTS
#include "trace.h"
#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef SHIM_MATH_H
#define SHIM_MATH_H

#include <sys/param.h>

#define DIV_ROUND_UP	howmany

#endif

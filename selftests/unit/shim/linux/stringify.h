/* SPDX-License-Identifier: GPL-2.0-or-later */
#define __stringify_tokens(tokens)	#tokens
#define __stringify(macro)		__stringify_tokens(macro)

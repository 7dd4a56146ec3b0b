/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_COMPAT_SOCKET_H
#define TRS_COMPAT_SOCKET_H

#include <net/sock.h>

#include "trs_features.h"

/* Without the flag, sendmsg() copies. */
#ifndef MSG_SPLICE_PAGES
#define MSG_SPLICE_PAGES	0
#endif

/* Linux 6.1 derives this from sk_allocation. */
static inline void trs_disable_task_frag(struct sock *sk)
{
#ifdef TRS_HAVE_USE_TASK_FRAG
	sk->sk_use_task_frag = false;
#endif
}

#endif

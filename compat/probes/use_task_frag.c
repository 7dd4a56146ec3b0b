// SPDX-License-Identifier: GPL-2.0-or-later
#include <net/sock.h>

static inline bool probe(const struct sock *sk)
{
	return sk->sk_use_task_frag;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The work queues that all links share. */
#ifndef TRS_TRANSPORT_H
#define TRS_TRANSPORT_H

#include <linux/workqueue.h>

/* Per CPU, for I/O. Its items never wait for the network. */
extern struct workqueue_struct *trs_io_wq;
/* Unbound, for connecting, closing and other waits. */
extern struct workqueue_struct *trs_recovery_wq;

int trs_transport_start(void);
void trs_transport_stop(void);

#endif

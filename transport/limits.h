/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Settings that lower a device's limits. A link reads them when it connects. */
#ifndef TRS_LIMITS_H
#define TRS_LIMITS_H

extern unsigned int trs_inline_read_max;
extern unsigned int trs_inline_write_max;
extern unsigned int trs_max_send_sge;
extern unsigned int trs_max_read_sge;
extern unsigned int trs_send_queue_size;

#define TRS_MAX_SGE	32

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_TLS_H
#define TRSCTL_TLS_H

#define TLS_KERNEL_REQUIREMENT "Linux 6.7 or later, with CONFIG_TLS and CONFIG_NVME_TCP_TLS"

bool has_kernel_tls(void);
bool is_tls_in_use(void);
bool is_tlshd_running(void);
[[nodiscard]] int tls_prepare(void);

#endif

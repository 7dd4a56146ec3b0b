/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_DOCTOR_H
#define TRSCTL_DOCTOR_H

#include "config/settings.h"

/* Each prints one finding. Only print_fault() changes the exit status. */
void print_ok(const char *finding);
void print_advice(const char *finding, const char *remedy);
void print_fault(const char *finding, const char *remedy);

void check_modules(void);
void check_ports(void);
void check_adapters(void);
void check_tcp(void);
void check_reachability(const struct settings *options);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MODULE_H
#define TRSCTL_MODULE_H

#include "driver/sysfs.h"

constexpr int MODULE_COUNT = 5;

extern const char *const module_names[MODULE_COUNT];

const char *get_running_kernel(void);
struct list list_installed_kernels(void);
const char *get_module_info(const char *kernel, const char *module, const char *field);
const char *get_loaded_module_info(const char *module, const char *field);
const char *get_server_tcp_port(void);
[[nodiscard]] int module_load(const char *module);
[[nodiscard]] int driver_load(enum role role);

#endif

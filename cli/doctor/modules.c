// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks that the modules can load, now and after the next reboot. */
#include <stdlib.h>

#include "doctor/doctor.h"
#include "driver/module.h"
#include "util/file.h"

#define EFI_DIRECTORY "/sys/firmware/efi/"
#define SECURE_BOOT_PATH EFI_DIRECTORY "efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define ENROLLED_KEYS_PATH EFI_DIRECTORY "mok-variables/MokListRT"
#define FIRMWARE_KEYS_PATH EFI_DIRECTORY "efivars/db-d719b2cb-3d3a-4596-a3bc-dad00e67656f"
/* efivarfs puts a variable's attributes before its value. */
constexpr size_t EFI_HEADER_SIZE = 4;

#define HEADERS_REMEDY "Install linux-headers-%s (or kernel-devel), then run: %s"
#define RELOAD_REMEDY "Reboot, or unmount the disks and run: %s && rmmod %s && %s"

static bool has_modules(const char *kernel)
{
	for (int i = 0; i < MODULE_COUNT; i++)
		if (!get_module_info(kernel, module_names[i], "version"))
			return false;
	return true;
}

static void check_kernel(const char *kernel)
{
	const char *build_command = format_string("dkms install trs/" TRS_VERSION " -k %s", kernel);
	const char *version = get_module_info(kernel, module_names[0], "version");
	const char *missing_message = format_string("kernel %s has no trs modules", kernel);

	if (has_modules(kernel) && strings_equal(version, TRS_VERSION))
		print_ok(format_string("kernel %s has the modules", kernel));
	else if (has_modules(kernel))
		print_advice(format_string("kernel %s has trs %s, and trsctl is " TRS_VERSION,
					   kernel, version),
			     format_string("Run: %s", build_command));
	else if (file_exists(prefix_root(format_string("/lib/modules/%s/build", kernel))))
		print_fault(missing_message, format_string("Run: %s", build_command));
	else
		print_fault(missing_message, format_string(HEADERS_REMEDY, kernel, build_command));
}

static void check_loaded_modules(void)
{
	struct list loaded = {}, outdated = {};

	for (int i = MODULE_COUNT - 1; i >= 0; i--) {
		const char *name = module_names[i], *kernel = get_running_kernel();
		const char *version = get_loaded_module_info(name, "version");

		if (!version)
			continue;
		list_add(&loaded, name);
		if (!strings_equal(version, get_module_info(kernel, name, "version")) ||
		    !strings_equal(get_loaded_module_info(name, "srcversion"),
				   get_module_info(kernel, name, "srcversion")))
			list_add(&outdated,
				 *version ? format_string("%s %s", name, version) : name);
	}
	if (outdated.count)
		print_fault(format_string("loaded, but not the installed build: %s",
					  join_strings(outdated, ", ")),
			    format_string(RELOAD_REMEDY, "trsctl stop", join_strings(loaded, " "),
					  "trsctl apply"));
	else if (loaded.count)
		print_ok("the loaded modules are the installed ones");
}

static bool is_secure_boot_enabled(void)
{
	size_t length;
	const char *variable = read_file(prefix_root(SECURE_BOOT_PATH), &length);

	return variable && length > EFI_HEADER_SIZE && variable[EFI_HEADER_SIZE] == 1;
}

/* @serial is the certificate serial number from a module signature, as in "5A:01:...". */
static bool contains_certificate(const char *path, const char *serial)
{
	struct list digits = split_string(serial, ":\n\t ");
	char *bytes = arena_alloc(digits.count);
	size_t length;
	const char *certificates = read_file(prefix_root(path), &length);

	for (size_t i = 0; i < digits.count; i++)
		bytes[i] = strtoul(digits.item[i], nullptr, 16);
	return certificates && memmem(certificates, length, bytes, digits.count);
}

static void check_signature(const char *kernel)
{
	const char *serial = get_module_info(kernel, module_names[0], "sig_key");

	if (!serial)
		return;
	if (!*serial)
		print_fault(format_string("Secure Boot rejects the unsigned modules for %s",
					  kernel),
			    "Set mok_signing_key in /etc/dkms/framework.conf, and reinstall trs-dkms.");
	else if (contains_certificate(ENROLLED_KEYS_PATH, serial) ||
		 contains_certificate(FIRMWARE_KEYS_PATH, serial))
		print_ok(format_string("the key that signed the modules for %s is enrolled",
				       kernel));
	else
		print_fault(format_string("the key that signed the modules for %s is not enrolled",
					  kernel),
			    "Run mokutil --import /var/lib/dkms/mok.pub, reboot, and confirm at the console.");
}

void check_modules(void)
{
	struct list kernels = list_installed_kernels();
	bool secure_boot = is_secure_boot_enabled();

	for (size_t i = 0; i < kernels.count; i++) {
		check_kernel(kernels.item[i]);
		if (secure_boot)
			check_signature(kernels.item[i]);
	}
	if (!secure_boot)
		print_ok("Secure Boot is disabled, so no key must be enrolled");
	check_loaded_modules();
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Pure: also compiled in user space. */
#include <linux/export.h>
#include <linux/kernel.h>

#include "error.h"

/**
 * trs_set_error() - format an error message, as printable text
 * @error: receives the message
 * @err: the errno that goes with it
 * @format: as for printk()
 * @...: its arguments
 *
 * Context: Any.
 * Return: @err.
 */
int trs_set_error(struct trs_error *error, int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(error->text, sizeof(error->text), format, args);
	va_end(args);
	trs_sanitize_string(error->text, sizeof(error->text));
	return err;
}
EXPORT_SYMBOL_GPL(trs_set_error);

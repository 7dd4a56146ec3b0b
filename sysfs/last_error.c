// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes to sysfs files, and the store of error messages behind last_error. */
#include <linux/module.h>
#include <linux/pid.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "last_error.h"

#define MAX_SAVED_ERRORS	32

static struct saved_error {
	pid_t tgid;
	struct trs_error error;
} saved_errors[MAX_SAVED_ERRORS];
static unsigned int nr_saved_errors;
static DEFINE_SPINLOCK(saved_errors_lock);

static void save_error(const struct trs_error *error)
{
	spin_lock(&saved_errors_lock);
	saved_errors[nr_saved_errors++ % MAX_SAVED_ERRORS] = (struct saved_error) {
		task_tgid_nr(current), *error
	};
	spin_unlock(&saved_errors_lock);
}

/**
 * trs_last_error_show() - show the reader's latest error, or else the latest of all
 * @dev: unused
 * @attr: unused
 * @page: the sysfs buffer
 *
 * Context: Process context.
 * Return: The length of the text.
 */
ssize_t trs_last_error_show(struct device *dev, struct device_attribute *attr, char *page)
{
	const struct saved_error *found;
	unsigned int age;
	ssize_t len;

	spin_lock(&saved_errors_lock);
	found = &saved_errors[(nr_saved_errors - 1) % MAX_SAVED_ERRORS];
	for (age = MAX_SAVED_ERRORS; age; age--) {
		if (saved_errors[(nr_saved_errors - age) % MAX_SAVED_ERRORS].tgid ==
		    task_tgid_nr(current))
			found = &saved_errors[(nr_saved_errors - age) % MAX_SAVED_ERRORS];
	}
	len = sysfs_emit(page, "%s\n", found->error.text);
	spin_unlock(&saved_errors_lock);
	return len;
}
EXPORT_SYMBOL_GPL(trs_last_error_show);

static int run_store(int (*store)(void *object, char *text, struct trs_error *error), void *object,
		     const char *page, size_t len, struct trs_error *error)
{
	size_t text_len = strnlen(page, len);
	char *text;
	int err;

	/* sysfs truncates a longer write, and would treat the remainder as a second write. */
	if (len >= PAGE_SIZE)
		return trs_set_error(error, -E2BIG, "write length %zu must be less than %lu",
				     len, PAGE_SIZE);
	if (memchr_inv(page + text_len, 0, len - text_len))
		return trs_set_error(error, -EINVAL, "the text has a NUL byte at offset %zu",
				     text_len);
	text = kmemdup_nul(page, text_len, GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	err = store(object, strim(text), error);
	kfree(text);
	return err;
}

/**
 * trs_store() - run a store method, and log and save its error for last_error
 * @owner: the module to keep loaded meanwhile
 * @attr: the file, for the log
 * @store: gets a copy of the text, without the white space around it
 * @object: passed to @store
 * @page: the sysfs buffer
 * @len: the length of the write
 *
 * Context: Process context.
 * Return: @len or a negative errno.
 */
ssize_t trs_store(struct module *owner, const struct attribute *attr,
		  int (*store)(void *object, char *text, struct trs_error *error), void *object,
		  const char *page, size_t len)
{
	struct trs_error error = { };
	int err;

	if (!try_module_get(owner))
		return -ENODEV;
	err = run_store(store, object, page, len, &error);
	if (err) {
		if (!error.text[0])
			trs_set_error(&error, err, "failed with %pe", ERR_PTR(err));
		pr_warn("%s: %s\n", attr->name, error.text);
		save_error(&error);
	}
	module_put(owner);
	return err ?: len;
}
EXPORT_SYMBOL_GPL(trs_store);

/**
 * trs_expect_one() - check the text written to a file that triggers an action
 * @text: the text
 * @error: receives the cause of a failure
 *
 * Context: Any.
 * Return: 0 if @text is "1", otherwise -EINVAL.
 */
int trs_expect_one(const char *text, struct trs_error *error)
{
	return strcmp(text, "1") ? trs_set_error(error, -EINVAL, "\"%.64s\" is not 1", text) : 0;
}
EXPORT_SYMBOL_GPL(trs_expect_one);

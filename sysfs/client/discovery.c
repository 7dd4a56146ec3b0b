// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The results of /sys/class/trs-client/ctl/list_exports.
 *
 * A result belongs to the open file that asked for it, so concurrent callers get their own. sysfs
 * does not report a close, so an unread result stays until MAX_LISTS later ones have replaced it.
 */
#include <linux/slab.h>

#include "../../blkdev/client/discovery.h"
#include "discovery.h"

#define MAX_LISTS	32
#define MAX_LINE_SIZE	(TRS_NAME_SIZE + UUID_STRING_LEN + 64)

static DEFINE_MUTEX(lists_lock);
static struct trs_export_list lists[MAX_LISTS];
static unsigned int list_count;

static int reserve_line(struct trs_export_list *list)
{
	size_t capacity = 2 * list->capacity + PAGE_SIZE;
	char *text;

	if (list->capacity - list->len >= MAX_LINE_SIZE)
		return 0;
	text = kvmalloc(capacity, GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	if (list->text)
		memcpy(text, list->text, list->len);
	kvfree(list->text);
	list->text = text;
	list->capacity = capacity;
	return 0;
}

static const char *get_mode_name(u32 flags)
{
	if (flags & TRS_ENTRY_READ_ONLY)
		return "ro";
	return flags & TRS_ENTRY_SHARED ? "shared" : "rw";
}

static int add_line(void *context, const char *name, const struct trs_export_entry *entry)
{
	struct trs_export_list *list = context;
	u32 flags = le32_to_cpu(entry->flags);
	int err = reserve_line(list);

	if (!err)
		list->len += scnprintf(list->text + list->len, MAX_LINE_SIZE,
				       "%s %llu %pUb %s %d\n", name, le64_to_cpu(entry->size),
				       &entry->uuid, get_mode_name(flags),
				       !!(flags & TRS_ENTRY_HAS_WRITER));
	return err;
}

static void replace_list(struct trs_export_list *slot, const struct trs_export_list *list)
{
	lockdep_assert_held(&lists_lock);
	kvfree(slot->text);
	*slot = list ? *list : (struct trs_export_list) { };
}

static struct trs_export_list *find_list(const struct file *file)
{
	unsigned int index;

	lockdep_assert_held(&lists_lock);
	for (index = 0; index < MAX_LISTS; index++) {
		if (lists[index].file == file)
			return &lists[index];
	}
	return NULL;
}

/* @list has its file and its start. On success a copy of it is kept for that file's reads. */
int trs_export_list_fetch(struct trs_export_list *list, struct trs_session_config *config,
			  struct trs_error *error)
{
	int err = trs_list_exports(config, add_line, list, error);

	if (err) {
		kvfree(list->text);
		return err;
	}
	mutex_lock(&lists_lock);
	replace_list(&lists[list_count++ % MAX_LISTS], list);
	mutex_unlock(&lists_lock);
	return 0;
}

void trs_export_list_forget(const struct file *file)
{
	struct trs_export_list *list;

	mutex_lock(&lists_lock);
	list = find_list(file);
	if (list)
		replace_list(list, NULL);
	mutex_unlock(&lists_lock);
}

static ssize_t read_list(struct trs_export_list *list, char *buffer, loff_t offset, size_t size)
{
	if (!list || offset < list->start)
		return -ENODATA;
	offset -= list->start;
	if (offset >= list->len) {
		kvfree(list->text);
		list->text = NULL;
		return 0;
	}
	if (!list->text)
		return -ENODATA;
	size = min_t(size_t, size, list->len - offset);
	memcpy(buffer, list->text + offset, size);
	return size;
}

ssize_t trs_export_list_read(struct file *file, struct kobject *kobj,
			     TRS_BIN_CONST struct bin_attribute *attr, char *buffer, loff_t offset,
			     size_t size)
{
	ssize_t len;

	mutex_lock(&lists_lock);
	len = read_list(find_list(file), buffer, offset, size);
	mutex_unlock(&lists_lock);
	return len;
}

/* Once the file has been removed. */
void trs_export_lists_free(void)
{
	unsigned int index;

	for (index = 0; index < MAX_LISTS; index++)
		kvfree(lists[index].text);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Validation of commands and names. Pure: also compiled in user space. */
#include <linux/export.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "command.h"

static_assert(sizeof(union trs_admin_request) == 456);
static_assert(sizeof(struct trs_admin_response) == 360);

static bool is_printable(char c)
{
	return c >= ' ' && c <= '~';
}

/**
 * trs_sanitize_string() - replace non-printable bytes with '?'
 * @text: is NUL-terminated within @size bytes afterwards
 * @size: of its buffer
 *
 * Context: Any.
 */
void trs_sanitize_string(char *text, size_t size)
{
	text[size - 1] = '\0';
	for (; *text; text++) {
		if (!is_printable(*text))
			*text = '?';
	}
}
EXPORT_SYMBOL_GPL(trs_sanitize_string);

/* Reads at most @max + 1 bytes, so it also verifies that a field is NUL-terminated. */
static const char *check_word(const char *word, size_t max)
{
	size_t len = strnlen(word, max + 1);

	if (!len)
		return "is empty";
	if (len > max)
		return "is too long (maximum 254 characters, or 63 for a key)";
	while (len--) {
		if (!is_printable(word[len]) || word[len] == ' ')
			return "has a space or a character that is not printable ASCII";
	}
	return NULL;
}

static const char *check_file_name(const char *name, size_t max)
{
	const char *error_message = check_word(name, max);

	if (!error_message && (name[0] == '.' || strchr(name, '/')))
		return "has a \"/\" or starts with \".\"";
	return error_message;
}

/**
 * trs_check_session_name() - validate the name of a session
 * @name: need not be NUL-terminated within %TRS_NAME_SIZE
 *
 * Context: Any.
 * Return: NULL or an error message.
 */
const char *trs_check_session_name(const char *name)
{
	const char *error_message = check_word(name, TRS_NAME_MAX);

	if (error_message)
		return error_message;
	if (strpbrk(name, "/."))
		return "has a \"/\" or a \".\"";
	return strcmp(name, "ctl") ? NULL : "is reserved";
}
EXPORT_SYMBOL_GPL(trs_check_session_name);

/**
 * trs_check_export_name() - validate the name of an export
 * @name: need not be NUL-terminated within %TRS_NAME_SIZE
 *
 * Context: Any.
 * Return: NULL or an error message.
 */
const char *trs_check_export_name(const char *name)
{
	return check_file_name(name, TRS_NAME_MAX);
}
EXPORT_SYMBOL_GPL(trs_check_export_name);

/**
 * trs_check_device_path() - validate the name that a client opens
 * @name: need not be NUL-terminated within %TRS_NAME_SIZE
 *
 * Less strict than an export name, since an RNBD server takes a file path.
 *
 * Context: Any.
 * Return: NULL or an error message.
 */
const char *trs_check_device_path(const char *name)
{
	return check_word(name, TRS_NAME_MAX);
}
EXPORT_SYMBOL_GPL(trs_check_device_path);

/**
 * trs_check_key_name() - validate the name of a key
 * @name: need not be NUL-terminated within %TRS_KEY_NAME_SIZE
 *
 * Context: Any.
 * Return: NULL or an error message.
 */
const char *trs_check_key_name(const char *name)
{
	return check_file_name(name, TRS_KEY_NAME_SIZE - 1);
}

/**
 * trs_check_cmd() - validate the code, flags and range of a received command
 * @cmd: the command
 *
 * Context: Any.
 * Return: NULL or an error message.
 */
const char *trs_check_cmd(const struct trs_cmd *cmd)
{
	if (cmd->flags & ~TRS_CMD_FLAGS)
		return "unknown flag in a command";
	if (trs_is_admin_cmd(cmd->code) || cmd->code == TRS_FLUSH)
		return cmd->len || cmd->offset ?
		       "nonzero offset or length in a command that has no range" : NULL;
	if (cmd->code != TRS_READ && !trs_changes_disk(cmd->code))
		return "unknown command code";
	if (!cmd->len || cmd->len > (trs_has_data(cmd->code) ? TRS_MAX_IO : TRS_MAX_RANGE))
		return "length out of range (maximum 1 MiB with data, otherwise 1 GiB)";
	if ((cmd->len | cmd->offset) & (TRS_SECTOR - 1))
		return "offset or length is not a multiple of the 512-byte sector";
	return NULL;
}
EXPORT_SYMBOL_GPL(trs_check_cmd);

static const char *check_login_request(const struct trs_login_request *login)
{
	if (trs_check_session_name(login->sessname))
		return "invalid session name";
	if (login->hostname[0] && check_word(login->hostname, TRS_HOSTNAME_SIZE - 1))
		return "invalid host name";
	if (login->key[0] && trs_check_key_name(login->key))
		return "invalid key name";
	return NULL;
}

static const char *check_path_report(const struct trs_path_report *report)
{
	size_t len = strnlen(report->names, sizeof(report->names));

	if (le32_to_cpu(report->lost_count) > TRS_MAX_PATHS)
		return "more lost paths than the maximum of 128";
	if (len == sizeof(report->names))
		return "unterminated path names";
	while (len--) {
		if (!is_printable(report->names[len]))
			return "a path name is not printable ASCII";
	}
	return NULL;
}

static const char *check_reservation_request(const struct trs_reservation_request *request)
{
	if (request->action > TRS_RESERVATION_CLEAR)
		return "unknown reservation action";
	if (request->action != TRS_RESERVATION_READ && !request->command_id)
		return "command_id of a reservation change is zero";
	return NULL;
}

/**
 * trs_check_admin_request() - validate the payload of a received admin command
 * @code: the command
 * @request: its payload
 *
 * Context: Any.
 * Return: NULL or an error message.
 */
const char *trs_check_admin_request(u8 code, const union trs_admin_request *request)
{
	if (code == TRS_LOGIN)
		return check_login_request(&request->login);
	if (code == TRS_REPORT_PATHS)
		return check_path_report(&request->path_report);
	if (code == TRS_CHANGE_KEY)
		return trs_check_key_name(request->key) ? "invalid key name" : NULL;
	if (code == TRS_LABEL)
		return request->label.action > TRS_LABEL_WRITE ? "unknown label action" : NULL;
	if (code == TRS_RESERVATION)
		return check_reservation_request(&request->reservation);
	if (code != TRS_OPEN && code != TRS_CLOSE && code != TRS_SET_ACCESS)
		return NULL;
	if (trs_check_device_path(request->open.name))
		return "invalid export name";
	return request->open.access > TRS_ACCESS_SHARED ? "unknown access mode" : NULL;
}
EXPORT_SYMBOL_GPL(trs_check_admin_request);

static bool is_block_size(u32 size, u32 min_size, u32 max_size)
{
	return size >= min_size && size <= max_size && !(size & (size - 1));
}

/**
 * trs_check_disk_info() - validate a server's description of an export
 * @info: the description
 *
 * Context: Any.
 * Return: NULL or an error message.
 */
const char *trs_check_disk_info(const struct trs_disk_info *info)
{
	u32 block = le32_to_cpu(info->logical_block);

	if (!is_block_size(block, TRS_SECTOR, TRS_MAX_BLOCK))
		return "logical block size is not a power of two from 512 to 65536";
	if (!is_block_size(le32_to_cpu(info->physical_block), block, TRS_MAX_RANGE))
		return "physical block size is not a power of two from the logical one to 1 GiB";
	if (le64_to_cpu(info->size) >> 63)
		return "disk size exceeds 2^63 - 1 bytes";
	return NULL;
}
EXPORT_SYMBOL_GPL(trs_check_disk_info);

/**
 * trs_check_export_entry() - validate a successful response to %TRS_LIST
 * @response: the response
 * @list_cursor: of the request
 *
 * Context: Any.
 * Return: NULL or an error message.
 */
const char *trs_check_export_entry(const struct trs_admin_response *response, u32 list_cursor)
{
	if (!response->entry.cursor)
		return NULL;
	if (le32_to_cpu(response->entry.cursor) <= list_cursor)
		return "the cursor does not increase";
	if (le64_to_cpu(response->entry.size) >> 63)
		return "export size exceeds 2^63 - 1 bytes";
	return trs_check_export_name(response->export_name) ? "invalid export name" : NULL;
}
EXPORT_SYMBOL_GPL(trs_check_export_entry);

/**
 * trs_check_reservation_report() - validate a server's description of a reservation
 * @report: the description
 *
 * Context: Any.
 * Return: NULL or an error message.
 */
const char *trs_check_reservation_report(const struct trs_reservation_report *report)
{
	return report->type > TRS_EXCLUSIVE_ACCESS_ALL_REGS ? "unknown reservation type" : NULL;
}
EXPORT_SYMBOL_GPL(trs_check_reservation_report);

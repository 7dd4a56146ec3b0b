// SPDX-License-Identifier: GPL-2.0-or-later
/* Encoding and validation of native messages. Pure: also compiled in user space. */
#include <linux/crc32.h>
#include <linux/errno.h>
#include <linux/export.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "wire.h"

static_assert(sizeof(struct trs_header) == 24);
static_assert(sizeof(struct trs_descriptor) == 40);

/* The index is the number on the wire, so add only at the end. */
static const int status_errnos[] = {
	0, -EIO, -ENOSPC, -ETIMEDOUT, -ENOLINK, -EREMOTEIO, -EBADE, -ENODATA, -EILSEQ, -EOPNOTSUPP,
	-EINVAL, -EROFS, -EAGAIN, -ESTALE, -ENOENT, -EACCES, -EPERM, -EBUSY, -ENOMEM, -ENODEV,
	-EKEYREJECTED, -ENOTUNIQ, -EMEDIUMTYPE, -EUSERS, -EEXIST, TRS_THROTTLED, TRS_PATH_DENIED,
};

#define STATUS_IO_ERROR	1

/**
 * trs_errno_to_status() - encode the status of a reply
 * @err: zero or a negative errno
 *
 * Context: Any.
 * Return: Its number on the wire, or that of -EIO if it has none.
 */
u16 trs_errno_to_status(int err)
{
	u16 status;

	for (status = 0; status < ARRAY_SIZE(status_errnos); status++) {
		if (status_errnos[status] == err)
			return status;
	}
	return STATUS_IO_ERROR;
}
EXPORT_SYMBOL_GPL(trs_errno_to_status);

/**
 * trs_status_to_errno() - decode the status of a reply
 * @status: its number on the wire
 *
 * Context: Any.
 * Return: Zero or a negative errno; -EIO for an unknown number.
 */
int trs_status_to_errno(u16 status)
{
	return status < ARRAY_SIZE(status_errnos) ? status_errnos[status] : -EIO;
}
EXPORT_SYMBOL_GPL(trs_status_to_errno);

/**
 * trs_get_payload_len() - get the length of a descriptor's payload
 * @descriptor: the request or reply
 * @is_reply: which of the two
 *
 * Context: Any.
 * Return: The bytes that it has inside its message.
 */
u32 trs_get_payload_len(const struct trs_descriptor *descriptor, bool is_reply)
{
	if (trs_is_admin_cmd(descriptor->code))
		return is_reply ? sizeof(struct trs_admin_response) :
				  sizeof(union trs_admin_request);
	if (descriptor->flags & TRS_DESCRIPTOR_BULK)
		return 0;
	if (is_reply ? descriptor->code == TRS_READ && !descriptor->status :
		       descriptor->code == TRS_WRITE)
		return le32_to_cpu(descriptor->len);
	return 0;
}
EXPORT_SYMBOL_GPL(trs_get_payload_len);

/**
 * trs_decode_cmd() - extract the command of a request
 * @descriptor: the request
 * @cmd: receives the result
 *
 * Context: Any.
 */
void trs_decode_cmd(const struct trs_descriptor *descriptor, struct trs_cmd *cmd)
{
	cmd->offset = le64_to_cpu(descriptor->offset);
	cmd->len = le32_to_cpu(descriptor->len);
	cmd->handle = le32_to_cpu(descriptor->handle);
	cmd->prio = le16_to_cpu(descriptor->prio);
	cmd->code = descriptor->code;
	cmd->flags = descriptor->flags & ~(TRS_DESCRIPTOR_BULK | TRS_DESCRIPTOR_MORE_FRAGMENTS);
}
EXPORT_SYMBOL_GPL(trs_decode_cmd);

static __le32 compute_checksum(const struct trs_descriptor *descriptors,
			       const struct trs_header *header)
{
	const u8 *start = (const u8 *)descriptors;

	return cpu_to_le32(~crc32_le(~0U, start, (const u8 *)&header->checksum - start));
}

/**
 * trs_finalize_message() - write zeroed extensions and the header after the descriptors
 * @descriptors: the message's, already filled in
 * @msg: their number, and the header's fields
 * @payload_len: the bytes in front of @descriptors
 *
 * Context: Any.
 * Return: The length of the descriptors, the extensions and the header.
 */
u32 trs_finalize_message(struct trs_descriptor *descriptors, const struct trs_message *msg,
			 u32 payload_len)
{
	void *extensions = &descriptors[msg->nr_descriptors];
	struct trs_header *header = extensions + msg->extension_len;
	u32 len = msg->nr_descriptors * sizeof(*descriptors) + msg->extension_len + sizeof(*header);

	if (msg->extension_len)
		memset(extensions, 0, msg->extension_len);
	*header = (struct trs_header) {
		.length = cpu_to_le32(payload_len + len),
		.payload_len = cpu_to_le32(payload_len),
		.nr_descriptors = cpu_to_le16(msg->nr_descriptors),
		.extension_len = cpu_to_le16(msg->extension_len),
		.credits = cpu_to_le16(msg->credits),
		.flags = cpu_to_le16(msg->flags),
	};
	header->checksum = compute_checksum(descriptors, header);
	return len;
}
EXPORT_SYMBOL_GPL(trs_finalize_message);

static const char *check_descriptor(const struct trs_descriptor *descriptor, bool is_reply)
{
	struct trs_cmd cmd;

	if ((descriptor->flags & TRS_DESCRIPTOR_BULK) && !trs_has_data(descriptor->code))
		return "bulk flag on a command without data";
	if ((descriptor->flags & TRS_DESCRIPTOR_MORE_FRAGMENTS) &&
	    (is_reply || !trs_is_inline_write(descriptor) ||
	     le32_to_cpu(descriptor->len) % TRS_WIRE_PAGE))
		return "a fragment is not an inline write of whole 4096-byte pages";
	if (is_reply && descriptor->code == TRS_ASYNC_EVENT)
		return NULL;
	trs_decode_cmd(descriptor, &cmd);
	return trs_check_cmd(&cmd);
}

static const char *check_descriptors(const struct trs_message *msg, bool is_reply, u32 payload_len)
{
	unsigned int i;
	u32 offset = 0;

	for (i = 0; i < msg->nr_descriptors; i++) {
		const char *error_message = check_descriptor(&msg->descriptors[i], is_reply);
		u32 len = trs_get_payload_len(&msg->descriptors[i], is_reply);

		if (error_message)
			return error_message;
		if (len && (offset & (trs_get_payload_alignment(len) - 1)))
			return "misaligned payload";
		offset += len;
	}
	return offset == payload_len ? NULL : "payload_len does not match the descriptors";
}

/**
 * trs_decode_message() - validate a received message
 * @data: the message, aligned to 8 bytes
 * @len: its length
 * @is_reply: whether a server sent it
 * @msg: receives the result
 *
 * Context: Any.
 * Return: NULL or an error message.
 */
const char *trs_decode_message(const void *data, u32 len, bool is_reply, struct trs_message *msg)
{
	const struct trs_header *header;
	u32 payload_len, extension_len;

	if (len < sizeof(*header) || len % 8)
		return "message size is below 24 bytes or not a multiple of 8";
	header = data + len - sizeof(*header);
	if (le32_to_cpu(header->length) != len)
		return "received length differs from the header's";

	payload_len = le32_to_cpu(header->payload_len);
	extension_len = le16_to_cpu(header->extension_len);
	msg->nr_descriptors = le16_to_cpu(header->nr_descriptors);
	msg->credits = le16_to_cpu(header->credits);
	msg->flags = le16_to_cpu(header->flags);
	msg->extension_len = extension_len;
	if (msg->nr_descriptors > TRS_MAX_DESCRIPTORS)
		return "too many descriptors (maximum 64)";
	if (extension_len % 8 || (u64)payload_len + extension_len + sizeof(*header) +
				 msg->nr_descriptors * sizeof(*msg->descriptors) != len)
		return "payloads, descriptors and extensions do not add up to the length";

	msg->descriptors = data + payload_len;
	if (header->checksum != compute_checksum(msg->descriptors, header))
		return "wrong checksum";
	return check_descriptors(msg, is_reply, payload_len);
}
EXPORT_SYMBOL_GPL(trs_decode_message);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Invalid messages that both roles can send. Each is derived from a 4 KiB I/O. */
#include <linux/crc32.h>

#include "native.h"

static void update_checksum_and_post(struct link *link)
{
	const u8 *start = (u8 *)link->descriptor, *end = (u8 *)&link->header->checksum;

	link->header->checksum = cpu_to_le32(crc32(0, start, end - start));
	link_post(link, nullptr);
}

static void send_empty(struct link *link, struct item *item)
{
	link_compose(link, item);
	conn_send(&link->conn, 0, nullptr);
}

static void send_partial_header(struct link *link, struct item *item)
{
	link_compose(link, item);
	conn_send(&link->conn, sizeof(struct trs_header) - 8, nullptr);
}

static void send_truncated(struct link *link, struct item *item)
{
	link_compose(link, item);
	conn_send(&link->conn, le32_to_cpu(link->header->length) - 8, nullptr);
}

/* Valid except for its size, which exceeds the negotiated maximum. */
static void send_oversized(struct link *link, struct item *item)
{
	struct trs_header header;

	link_compose(link, item);
	header = *link->header;
	header.extension_len = cpu_to_le16(RECEIVE_SIZE);
	header.length = cpu_to_le32(le32_to_cpu(header.length) + RECEIVE_SIZE);
	link->header = (void *)link->header + RECEIVE_SIZE;
	*link->header = header;
	update_checksum_and_post(link);
}

static void send_wrong_length(struct link *link, struct item *item)
{
	link_compose(link, item);
	link->header->length = cpu_to_le32(le32_to_cpu(link->header->length) + 8);
	update_checksum_and_post(link);
}

static void send_wrong_descriptor_count(struct link *link, struct item *item)
{
	link_compose(link, item);
	link->header->nr_descriptors = cpu_to_le16(TRS_MAX_DESCRIPTORS);
	update_checksum_and_post(link);
}

static void send_missing_data(struct link *link, struct item *item)
{
	link_compose(link, item);
	link->descriptor->len = cpu_to_le32(8192);
	update_checksum_and_post(link);
}

static void send_bad_checksum(struct link *link, struct item *item)
{
	link_compose(link, item);
	link->header->checksum ^= cpu_to_le32(1);
	link_post(link, nullptr);
}

static void send_unknown_code(struct link *link, struct item *item)
{
	item->descriptor.code = 99;
	link_send(link, item, nullptr);
}

static void send_unknown_tag(struct link *link, struct item *item)
{
	item->descriptor.tag = cpu_to_le64(le64_to_cpu(item->descriptor.tag) + (1ULL << 32));
	link_send(link, item, nullptr);
}

/* The previous tag belongs to a completed request. */
static void send_repeated_tag(struct link *link, struct item *item)
{
	item->descriptor.tag = cpu_to_le64(le64_to_cpu(item->descriptor.tag) - 1);
	link_send(link, item, nullptr);
}

static void send_too_many_credits(struct link *link, struct item *item)
{
	link_compose(link, item);
	link->header->credits = cpu_to_le16(TRS_MAX_CREDITS + 1);
	update_checksum_and_post(link);
}

/* trs needs a credit to grant any, so granting it none exhausts the credits of this end. */
static void send_without_credit(struct link *link, struct item *item)
{
	link_compose(link, nullptr);
	link->header->credits = 0;
	for (int n = 0; n < (NR_RECEIVES + 1) * TRS_MAX_CREDITS; n++)
		update_checksum_and_post(link);
}

static const struct violation common_violations[] = {
	{ "unknown-code", send_unknown_code },
	{ "unknown-tag", send_unknown_tag },
	{ "repeated-tag", send_repeated_tag },
	{}
};

const struct violation rdma_violations[] = {
	{ "empty", send_empty },
	{ "short", send_partial_header },
	{ "truncated", send_truncated },
	{ "oversized", send_oversized },
	{ "wrong-length", send_wrong_length },
	{ "wrong-descriptor-count", send_wrong_descriptor_count },
	{ "missing-data", send_missing_data },
	{ "bad-checksum", send_bad_checksum },
	{ "too-many-credits", send_too_many_credits },
	{ "no-credit", send_without_credit },
	{}
};

static const struct violation *search_list(const struct violation *list, const char *name)
{
	while (list->name && strcmp(list->name, name))
		list++;
	return list->name ? list : nullptr;
}

const struct violation *find_violation(const struct violation *role_violations, const char *name)
{
	const struct violation *found = search_list(transport->violations, name) ?:
					search_list(role_violations, name) ?:
					search_list(common_violations, name);

	require(found, "unknown violation \"%s\"", name);
	return found;
}

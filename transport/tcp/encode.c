// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns a batch of PDUs into the segments of one sendmsg(), or of several if they do not fit.
 *
 * Headers, digests and admin payloads are copied to the staging pages, and data is referenced. A
 * client with digests stages its data too: a program may change the buffer of a direct write, and
 * the digest must match what is sent.
 *
 * The socket copies all of it, except for large payloads, whose pages go into the packets in
 * messages of their own. Those are a server's buffers, which the export does not reuse until they
 * have been released, or the chunks in which a client stages a large write.
 */
#include <linux/crc32c.h>
#include <linux/highmem.h>

#include "../../compat/socket.h"
#include "encode.h"

/* A field in the staging pages may cross a page boundary. */
#define SEGMENTS_PER_FIELD	2
/* Below this, a copy costs less than another sendmsg(). */
#define MIN_SPLICED_BYTES	SZ_64K
#define CHUNK_SIZE		SZ_32K

static bool has_digests(const struct trs_tcp_conn *tcp)
{
	return tcp->link->features & TRS_FEATURE_DIGEST;
}

int trs_staging_alloc(struct trs_tcp_conn *tcp)
{
	struct trs_sender *sender = &tcp->sender;
	u32 size;

	sender->stages_data = has_digests(tcp) && !tcp->link->is_server;
	size = sender->stages_data ? TRS_MAX_STAGING_SIZE : TRS_MIN_STAGING_SIZE;
	for (; sender->staging_size < size; sender->staging_size += PAGE_SIZE) {
		struct page *page = alloc_page(GFP_KERNEL);

		if (!page)
			return -ENOMEM;
		sender->staging[sender->staging_size / PAGE_SIZE] = page;
	}
	return 0;
}

/* The packets have their own references. */
static void put_chunks(struct trs_sender *sender)
{
	unsigned int i;

	for (i = 0; sender->stages_data && sender->is_spliced && i < sender->nr_segments; i++)
		put_page(sender->segments[i].bv_page);
}

void trs_staging_free(struct trs_tcp_conn *tcp)
{
	unsigned int i;

	put_chunks(&tcp->sender);
	for (i = 0; i < tcp->sender.staging_size / PAGE_SIZE; i++)
		__free_page(tcp->sender.staging[i]);
}

/* Whether the message can take a field. All its segments are spliced, or none. */
static bool has_space(const struct trs_sender *sender, u32 field_size, bool is_spliced)
{
	return (!sender->nr_segments || sender->is_spliced == is_spliced) &&
	       sender->nr_segments + SEGMENTS_PER_FIELD <= TRS_BATCH_SEGMENTS &&
	       sender->staged_bytes + field_size <= sender->staging_size;
}

static void add_segment(struct trs_sender *sender, struct bio_vec segment)
{
	struct bio_vec *next = &sender->segments[sender->nr_segments];

	sender->encoded_bytes += segment.bv_len;
	if (sender->nr_segments && next[-1].bv_page == segment.bv_page &&
	    next[-1].bv_offset + next[-1].bv_len == segment.bv_offset) {
		next[-1].bv_len += segment.bv_len;
		return;
	}
	*next = segment;
	sender->nr_segments++;
}

/* Adds staging space to the message, and returns its address. Reduces @len to fit one page. */
static void *reserve_staging(struct trs_sender *sender, u32 *len)
{
	struct page *page = sender->staging[sender->staged_bytes / PAGE_SIZE];
	u32 offset = offset_in_page(sender->staged_bytes);

	*len = min_t(u32, *len, PAGE_SIZE - offset);
	add_segment(sender, (struct bio_vec) { page, *len, offset });
	sender->staged_bytes += *len;
	return page_address(page) + offset;
}

static void stage_field(struct trs_sender *sender, const void *field, u32 size)
{
	u32 len;

	for (; size; field += len, size -= len) {
		void *staged;

		len = size;
		staged = reserve_staging(sender, &len);
		memcpy(staged, field, len);
	}
}

static void encode_header(struct trs_tcp_conn *tcp, struct trs_outgoing_pdu *pdu)
{
	struct trs_sender *sender = &tcp->sender;

	if (has_digests(tcp))
		pdu->header.digest = trs_compute_header_digest(&pdu->header);
	stage_field(sender, &pdu->header, sizeof(pdu->header));
	sender->remaining = pdu->payload_len;
	sender->cursor = pdu->op ? trs_get_op_cursor(pdu->op, tcp->link->is_server) :
				   (struct trs_cursor) { };
	sender->crc = TRS_DIGEST_SEED;
	sender->is_in_payload = true;
}

static void copy_payload(struct trs_tcp_conn *tcp, void *staged, u32 len)
{
	struct trs_sender *sender = &tcp->sender;

	trs_cursor_read(&sender->cursor, staged, len);
	if (has_digests(tcp))
		sender->crc = crc32c(sender->crc, staged, len);
}

/* Each of these encodes a part of the payload, and returns its length. */
static u32 stage_payload(struct trs_tcp_conn *tcp)
{
	u32 len = tcp->sender.remaining;
	void *staged = reserve_staging(&tcp->sender, &len);

	copy_payload(tcp, staged, len);
	return len;
}

/* Returns zero if no chunk is free. Chunks count as staged, which bounds the size of a message. */
static u32 stage_payload_in_chunk(struct trs_tcp_conn *tcp)
{
	struct trs_sender *sender = &tcp->sender;
	u32 len = min_t(u32, sender->remaining, CHUNK_SIZE);
	struct page *chunk = alloc_pages(GFP_NOWAIT | __GFP_NOWARN | __GFP_NOMEMALLOC | __GFP_COMP,
					 get_order(len));

	if (!chunk)
		return 0;
	copy_payload(tcp, page_address(chunk), len);
	add_segment(sender, (struct bio_vec) { chunk, len, 0 });
	sender->staged_bytes += len;
	return len;
}

static u32 reference_payload(struct trs_tcp_conn *tcp)
{
	struct trs_sender *sender = &tcp->sender;
	struct bio_vec segment = trs_cursor_next_segment(&sender->cursor, sender->remaining);

	/* Only a server gets here with digests, and its buffers are not in high memory. */
	if (has_digests(tcp))
		sender->crc = crc32c(sender->crc, bvec_virt(&segment), segment.bv_len);
	add_segment(sender, segment);
	return segment.bv_len;
}

/* Returns whether the payload is now fully encoded. */
static bool encode_payload(struct trs_tcp_conn *tcp, const struct trs_outgoing_pdu *pdu)
{
	struct trs_sender *sender = &tcp->sender;
	bool is_spliced = MSG_SPLICE_PAGES && (tcp->link->is_server || sender->stages_data) &&
			  pdu->payload_len >= MIN_SPLICED_BYTES;
	u32 len;

	for (; sender->remaining; sender->remaining -= len) {
		if (!has_space(sender, 1, is_spliced))
			return false;
		sender->is_spliced = is_spliced;
		if (sender->cursor.sg && !sender->stages_data)
			len = reference_payload(tcp);
		else
			len = is_spliced ? stage_payload_in_chunk(tcp) : stage_payload(tcp);
		/* Without a chunk, the staging pages guarantee progress. */
		is_spliced &= len > 0;
	}
	return true;
}

/* Returns whether @pdu is now fully encoded. Otherwise the next message continues it. */
static bool encode_pdu(struct trs_tcp_conn *tcp, struct trs_outgoing_pdu *pdu)
{
	struct trs_sender *sender = &tcp->sender;
	__le32 digest;

	if (!sender->is_in_payload) {
		if (!has_space(sender, sizeof(pdu->header), false))
			return false;
		encode_header(tcp, pdu);
	}
	if (!encode_payload(tcp, pdu))
		return false;
	if (has_digests(tcp) && pdu->payload_len) {
		if (!has_space(sender, sizeof(digest), false))
			return false;
		digest = trs_finalize_digest(sender->crc);
		stage_field(sender, &digest, sizeof(digest));
	}
	sender->is_in_payload = false;
	return true;
}

/* Fills sender->message, which must be empty, with the next part of the batch. */
void trs_encode_pdus(struct trs_tcp_conn *tcp)
{
	struct trs_sender *sender = &tcp->sender;

	put_chunks(sender);
	sender->nr_segments = 0;
	sender->staged_bytes = 0;
	sender->encoded_bytes = 0;
	sender->is_spliced = false;
	while (sender->index < sender->nr_pdus && encode_pdu(tcp, &sender->pdus[sender->index]))
		sender->index++;
	iov_iter_bvec(&sender->message.msg_iter, ITER_SOURCE, sender->segments, sender->nr_segments,
		      sender->encoded_bytes);
	sender->message.msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL |
				    (sender->is_spliced ? MSG_SPLICE_PAGES : 0) |
				    (sender->index < sender->nr_pdus ? MSG_MORE : 0);
}

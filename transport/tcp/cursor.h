/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sequential access to the payload of a PDU. */
#ifndef TRS_TCP_CURSOR_H
#define TRS_TCP_CURSOR_H

#include <linux/bvec.h>

#include "../op.h"

/* A position in a scatterlist, or else in a buffer. With neither, it reads zeroes and discards. */
struct trs_cursor {
	struct scatterlist *sg;
	void *buffer;
	u32 offset;
};

/* The start of @op's data, or of its admin request or response. */
static inline struct trs_cursor trs_get_op_cursor(struct trs_op *op, bool is_response)
{
	if (likely(!op->admin_cmd))
		return (struct trs_cursor) { .sg = op->sg };
	return (struct trs_cursor) {
		.buffer = is_response ? (void *)&op->admin_cmd->response : &op->admin_cmd->request,
	};
}

/* Advances in a scatterlist by at most @max_len bytes, and returns them as one segment. */
static inline struct bio_vec trs_cursor_next_segment(struct trs_cursor *cursor, u32 max_len)
{
	struct bio_vec segment;
	u32 offset;

	if (cursor->offset == cursor->sg->length) {
		cursor->sg = sg_next(cursor->sg);
		cursor->offset = 0;
	}
	offset = cursor->sg->offset + cursor->offset;
	segment.bv_page = sg_page(cursor->sg) + offset / PAGE_SIZE;
	segment.bv_offset = offset_in_page(offset);
	segment.bv_len = min(cursor->sg->length - cursor->offset, max_len);
	cursor->offset += segment.bv_len;
	return segment;
}

/* The same, for a segment within one page. */
static inline struct bio_vec trs_cursor_next_page(struct trs_cursor *cursor, u32 max_len)
{
	struct bio_vec segment = trs_cursor_next_segment(cursor, max_len);
	u32 len = min_t(u32, segment.bv_len, PAGE_SIZE - segment.bv_offset);

	cursor->offset -= segment.bv_len - len;
	segment.bv_len = len;
	return segment;
}

static inline void trs_cursor_write(struct trs_cursor *cursor, const void *data, u32 len)
{
	struct bio_vec segment;

	if (unlikely(cursor->buffer)) {
		memcpy(cursor->buffer + cursor->offset, data, len);
		cursor->offset += len;
		return;
	}
	for (; cursor->sg && len; data += segment.bv_len, len -= segment.bv_len) {
		segment = trs_cursor_next_page(cursor, len);
		memcpy_to_bvec(&segment, data);
	}
}

static inline void trs_cursor_read(struct trs_cursor *cursor, void *data, u32 len)
{
	struct bio_vec segment;

	if (cursor->buffer) {
		memcpy(data, cursor->buffer + cursor->offset, len);
		cursor->offset += len;
		return;
	}
	for (; cursor->sg && len; data += segment.bv_len, len -= segment.bv_len) {
		segment = trs_cursor_next_page(cursor, len);
		memcpy_from_bvec(data, &segment);
	}
	if (len)
		memset(data, 0, len);
}

#endif

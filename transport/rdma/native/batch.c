// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Encoding of queued ops into one message.
 *
 * The adapter gathers payloads from the ops' own pages while it has gather entries left. The rest
 * is copied in front of the descriptors, into the slot's page or, if that is too small, the queue
 * pair's single bounce buffer. So is a payload that cannot be mapped, which therefore only waits
 * until that buffer is free.
 */
#include "batch.h"
#include "fragments.h"

/* Below this, a copy is cheaper than a mapping and a gather entry. */
#define MIN_GATHER_BYTES	1024
#define MAX_TRAILER	(TRS_MAX_DESCRIPTORS * sizeof(struct trs_descriptor) + \
			 sizeof(struct trs_header))

static_assert(MAX_TRAILER + sizeof(union trs_admin_request) <= TRS_WIRE_PAGE);
/* Admin payloads, which are copied, then follow all data in a batch. */
static_assert(sizeof(union trs_admin_request) % TRS_SECTOR &&
	      sizeof(struct trs_admin_response) % TRS_SECTOR);

u32 trs_op_get_payload_len(const struct trs_op *op, bool is_reply)
{
	if (op->admin_cmd)
		return is_reply ? sizeof(op->admin_cmd->response) : sizeof(op->admin_cmd->request);
	if (trs_op_is_bulk(op))
		return 0;
	if (is_reply ? op->cmd.code == TRS_READ && !op->status : op->cmd.code == TRS_WRITE)
		return op->cmd.len;
	return 0;
}

static u32 get_payload_len(const struct trs_native *native, const struct trs_op *op)
{
	return trs_op_is_fragmented(op) ? trs_get_fragment_len(native, op) :
				   trs_op_get_payload_len(op, native->role_ops->sends_replies);
}

/* Keeps the batch in order of decreasing alignment, so that it needs no padding. */
static void insert_op(struct trs_native *native, struct trs_op *op, u32 len)
{
	struct trs_batch *batch = &native->batch;
	u32 alignment = trs_get_payload_alignment(len);
	unsigned int index = batch->count++;

	for (; index; index--) {
		struct trs_op *previous = batch->ops[index - 1];

		if (trs_get_payload_alignment(get_payload_len(native, previous)) >= alignment)
			break;
		batch->ops[index] = previous;
	}
	batch->ops[index] = op;
}

/* A fragment needs its own message, and @op stays queued until its last fragment. */
static void add_fragment(struct trs_native *native, struct trs_op *op, u32 len)
{
	if (native->batch.count)
		return;
	if (to_rdma_op(op)->bytes_sent + len == op->cmd.len)
		list_del(&op->node);
	insert_op(native, op, len);
}

static bool map_payload(struct trs_native *native, struct trs_op *op)
{
	return to_rdma_op(op)->mapped || trs_op_map(native->conn, op, DMA_TO_DEVICE, false);
}

void trs_batch_fill(struct trs_native *native)
{
	int bytes = native->link->message_size - MAX_TRAILER;
	/* The limits that apply while the bounce buffer is in use. */
	int sges = trs_conn_cap(native->conn)->max_send_sge - 1;
	int copied = TRS_WIRE_PAGE - MAX_TRAILER;
	struct trs_op *op, *next;

	list_for_each_entry_safe(op, next, &native->queue, node) {
		u32 len = get_payload_len(native, op);
		int err;

		if (trs_op_is_fragmented(op)) {
			add_fragment(native, op, len);
			break;
		}
		bytes -= len;
		if (op->admin_cmd)
			copied -= len;
		else if (len)
			sges -= op->nents;
		if (native->batch.count == TRS_MAX_DESCRIPTORS || bytes < 0 ||
		    (native->bounce_busy && (sges < 0 || copied < 0)))
			break;
		if (native->bounce_busy && len && !op->admin_cmd && !map_payload(native, op))
			break;
		err = native->role_ops->admit(native, op);
		if (err == -EBUSY)
			continue;
		if (err) {
			trs_op_unmap(native->conn, op, DMA_TO_DEVICE);
			break;
		}
		list_del(&op->node);
		insert_op(native, op, len);
	}
}

static void gather_payload(struct trs_native *native, struct trs_op *op, u32 len)
{
	struct trs_rdma_op *rdma_op = to_rdma_op(op);
	struct trs_batch *batch = &native->batch;
	u32 skip = trs_op_is_fragmented(op) ? rdma_op->bytes_sent : 0;
	struct scatterlist *sg;

	for (sg = trs_op_get_mapped_sg(op); skip >= sg_dma_len(sg); sg = sg_next(sg))
		skip -= sg_dma_len(sg);
	for (; len; sg = sg_next(sg), skip = 0) {
		struct ib_sge *sge = &batch->sges[batch->send.num_sge++];

		sge->addr = sg_dma_address(sg) + skip;
		sge->length = min(sg_dma_len(sg) - skip, len);
		sge->lkey = trs_link_lkey(native->link);
		len -= sge->length;
	}
}

static bool can_gather(const struct trs_native *native, const struct trs_op *op, u32 len)
{
	if (trs_op_is_fragmented(op))
		return true;
	return !op->admin_cmd && (len >= MIN_GATHER_BYTES || native->bounce_busy) &&
	       native->batch.send.num_sge + op->nents < trs_conn_cap(native->conn)->max_send_sge;
}

static void copy_payload(const struct trs_native *native, struct trs_op *op, void *to, u32 len)
{
	if (!op->admin_cmd)
		sg_copy_to_buffer(op->sg, op->nents, to, len);
	else if (native->role_ops->sends_replies)
		memcpy(to, &op->admin_cmd->response, len);
	else
		memcpy(to, &op->admin_cmd->request, len);
}

static void fill_descriptor(struct trs_native *native, struct trs_slot *slot, struct trs_op *op,
			    struct trs_descriptor *descriptor)
{
	*descriptor = (struct trs_descriptor) {
		.offset = cpu_to_le64(op->cmd.offset),
		.handle = cpu_to_le32(op->cmd.handle),
		.len = cpu_to_le32(op->cmd.len),
		.code = op->cmd.code,
		.flags = op->cmd.flags | (trs_op_is_bulk(op) ? TRS_DESCRIPTOR_BULK : 0),
	};
	if (native->role_ops->describe(native, op, descriptor))
		list_add_tail(&op->node, &slot->ops);
}

/* Fills native->batch.send. */
void trs_batch_encode(struct trs_native *native, struct trs_slot *slot, struct trs_message *msg)
{
	struct ib_device *device = trs_conn_device(native->conn);
	struct trs_batch *batch = &native->batch;
	u32 gathered = 0, copied = 0, tail_len;
	struct trs_descriptor *descriptors;
	struct ib_sge *sge;
	unsigned int i;
	void *tail;

	batch->send.num_sge = 0;
	for (i = 0; i < batch->count; i++) {
		u32 len = get_payload_len(native, batch->ops[i]);

		if (len && !copied && can_gather(native, batch->ops[i], len) &&
		    map_payload(native, batch->ops[i])) {
			gather_payload(native, batch->ops[i], len);
			gathered += len;
		} else {
			copied += len;
		}
	}

	tail_len = copied + batch->count * sizeof(*descriptors) + msg->extension_len +
		   sizeof(struct trs_header);
	slot->bounced = tail_len > TRS_WIRE_PAGE;
	slot->len = gathered + tail_len;
	native->bounce_busy |= slot->bounced;
	tail = slot->bounced ? page_address(native->bounce->page) : slot->tail;
	sge = &batch->sges[batch->send.num_sge++];
	sge->addr = slot->bounced ? native->bounce->sge.addr : slot->dma;
	sge->length = tail_len;
	sge->lkey = trs_link_lkey(native->link);
	ib_dma_sync_single_for_cpu(device, sge->addr, tail_len, DMA_TO_DEVICE);

	descriptors = tail + copied;
	for (i = 0; i < batch->count; i++) {
		struct trs_op *op = batch->ops[i];
		u32 len = get_payload_len(native, op);

		if (len && !to_rdma_op(op)->mapped) {
			copy_payload(native, op, tail, len);
			tail += len;
		}
		fill_descriptor(native, slot, op, &descriptors[i]);
	}
	trs_finalize_message(descriptors, msg, gathered + copied);
	ib_dma_sync_single_for_device(device, sge->addr, tail_len, DMA_TO_DEVICE);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* What trs chooses for an adapter with given limits. Pure: also compiled in user space. */
#include <linux/minmax.h>

#include "adapter.h"
#include "native/credits.h"

#define MAX_HELD_BUFFERS		16
#define MIN_QP_WRS			(TRS_MAX_WINDOW + TRS_DRAIN_WRS)
/* The largest buffer that is mapped without being split: a chunk of an export's data buffer. */
#define MIN_MAPPING_SIZE		(64 * 1024)

/* All devices of a host share the swiotlb pool, which has 64 MiB by default. */
#define BOUNCING_MESSAGE_SIZE		(32 * 1024)
#define BOUNCING_MAX_WINDOW		8
#define BOUNCING_MAX_HELD_BUFFERS	4
#define BOUNCING_CHUNK_SIZE		(64 * 1024)

/*
 * The largest supported size up to the host's, or zero. A driver does not reject another size:
 * irdma treats it as 4 KiB, and then transfers the wrong memory.
 */
static u32 select_mr_page_size(u64 page_size_cap, u32 page_size)
{
	while (page_size && !(page_size_cap & page_size))
		page_size /= 2;
	return page_size;
}

static const char *check_limits(const struct trs_adapter_limits *adapter, u32 page_size,
				u64 mr_size)
{
	if (!adapter->has_fast_registration)
		return "it does not support fast memory registration";
	if (!select_mr_page_size(adapter->page_size_cap, page_size))
		return "page_size_cap has no size up to the host's page size";
	if (mr_size < 2 * page_size)
		return "max_mr_pages covers less than two host pages";
	if (!adapter->max_send_sge || !adapter->max_sge_rd)
		return "max_send_sge or max_sge_rd is 0";
	if (adapter->max_qp_wr < MIN_QP_WRS)
		return "max_qp_wr is less than 17";
	if (adapter->max_mapping_size &&
	    adapter->max_mapping_size < max_t(u32, MIN_MAPPING_SIZE, page_size))
		return "max_mapping_size is less than 64 KiB or a host page";
	return NULL;
}

static void choose_buffers(struct trs_adapter_config *config)
{
	config->message_size = config->bounces ? BOUNCING_MESSAGE_SIZE : TRS_MESSAGE_SIZE;
	config->max_window = config->bounces ? BOUNCING_MAX_WINDOW : TRS_MAX_WINDOW;
	config->max_held_buffers = config->bounces ? BOUNCING_MAX_HELD_BUFFERS : MAX_HELD_BUFFERS;
	/* The initial window, a server's extra buffer, and the bounce buffer. */
	config->idle_mapped_bytes = (TRS_INITIAL_CREDITS + 2) * config->message_size +
				    TRS_SEND_SLOTS * TRS_WIRE_PAGE;
}

/* A power of two that fits one MR. With larger ones, mainline's client fails unaligned I/O. */
static u32 select_chunk_size(bool bounces, u32 page_size, u64 mr_size)
{
	u32 size = bounces ? max_t(u32, BOUNCING_CHUNK_SIZE, 2 * page_size) : TRS_RTRS_MAX_IO;

	while (size > mr_size)
		size /= 2;
	return size;
}

struct trs_adapter_config trs_choose_adapter_config(const struct trs_adapter_limits *adapter,
						    const struct trs_host_limits *host)
{
	u32 page_size = host->page_size;
	u32 mr_page_size = select_mr_page_size(adapter->page_size_cap, page_size);
	u64 mr_size = (u64)adapter->max_mr_pages * mr_page_size;
	struct trs_adapter_config config = {
		.bounces = adapter->max_mapping_size,
		.client_error = check_limits(adapter, page_size, mr_size),
	};

	config.server_error = config.client_error;
	if (config.client_error)
		return config;
	config.max_segment_size = adapter->max_mapping_size & ~(page_size - 1);
	config.send_sge = min(host->max_send_sge, adapter->max_send_sge);
	config.read_sge = min(host->max_read_sge, adapter->max_sge_rd);
	config.read_sge = min(config.read_sge, config.send_sge);
	config.send_queue_size = min(host->send_queue_size, adapter->max_qp_wr - TRS_DRAIN_WRS);
	config.mr_page_size = mr_page_size;
	choose_buffers(&config);
	config.client_max_io = min_t(u64, TRS_MAX_IO, mr_size - page_size) & ~(page_size - 1);

	/* rdma_rw always registers pages of the host's size. */
	if (adapter->registers_reads && mr_page_size != page_size) {
		config.server_error = "page_size_cap lacks the host's page size for RDMA reads";
		return config;
	}
	config.server_max_io = min_t(u64, TRS_MAX_IO, (u64)adapter->max_mr_pages * page_size);
	config.rnbd_server_max_io = select_chunk_size(config.bounces, page_size, mr_size) -
				    page_size;
	return config;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What trs chooses for an adapter with given limits. */
#ifndef TRS_RDMA_ADAPTER_H
#define TRS_RDMA_ADAPTER_H

#include <linux/types.h>

#define TRS_MESSAGE_SIZE	(128 * 1024)
#define TRS_SEND_SLOTS		8	/* unacknowledged messages */
#define TRS_DRAIN_WRS		1	/* in each queue of a queue pair */
#define TRS_RTRS_MAX_IO		(512 * 1024)

struct trs_adapter_limits {
	u32 max_send_sge;
	u32 max_sge_rd;
	u32 max_qp_wr;
	u32 max_mr_pages;
	u64 page_size_cap;		/* a bit for each page size of an MR */
	u32 max_mapping_size;		/* of one DMA segment; zero if unlimited */
	bool has_fast_registration;
	bool registers_reads;		/* rdma_rw may use an MR for an RDMA read */
};

/* The host's page size, and its module parameters. */
struct trs_host_limits {
	u32 page_size;
	u32 max_send_sge;
	u32 max_read_sge;
	u32 send_queue_size;
};

struct trs_adapter_config {
	bool bounces;			/* its DMA may go through swiotlb */
	u32 max_segment_size;		/* if it bounces; a multiple of the host's page size */
	u32 send_sge;
	u32 read_sge;
	u32 send_queue_size;
	u32 mr_page_size;
	u32 message_size;
	u32 max_window;			/* posted receive buffers */
	u32 max_held_buffers;		/* receive buffers that submitted writes hold */
	u32 idle_mapped_bytes;		/* of a native server's queue pair */
	u32 client_max_io;
	u32 server_max_io;
	u32 rnbd_server_max_io;		/* one host page less than its chunks */

	/* NULL, or why the adapter is unusable in that role, whose max_io is then zero. */
	const char *client_error;
	const char *server_error;
};

struct trs_adapter_config trs_choose_adapter_config(const struct trs_adapter_limits *adapter,
						    const struct trs_host_limits *host);

/* The pages of a client's MR. A buffer that is not page-aligned spans one more host page. */
static inline u32 trs_count_mr_pages(const struct trs_adapter_config *config, u32 max_io,
				     u32 page_size)
{
	return (max_io / page_size + 1) * (page_size / config->mr_page_size);
}

#endif

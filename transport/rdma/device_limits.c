// SPDX-License-Identifier: GPL-2.0-or-later
/* The limits of an RDMA device, and its file trs_limits. */
#include <linux/sizes.h>

#include "../limits.h"
#include "device_limits.h"

/* Only swiotlb limits this: in a confidential VM, or for an untrusted or a 32-bit device. */
static u32 get_max_mapping_size(struct ib_device *ib)
{
	size_t size = ib_uses_virt_dma(ib) ? SIZE_MAX : dma_max_mapping_size(ib->dma_device);

	return size < U32_MAX ? size : 0;
}

static struct trs_adapter_limits get_adapter_limits(struct ib_device *ib)
{
	const struct ib_device_attr *attrs = &ib->attrs;

	return (struct trs_adapter_limits) {
		.max_send_sge = attrs->max_send_sge,
		.max_sge_rd = attrs->max_sge_rd,
		.max_qp_wr = attrs->max_qp_wr,
		.max_mr_pages = attrs->max_fast_reg_page_list_len,
		.page_size_cap = attrs->page_size_cap,
		.max_mapping_size = get_max_mapping_size(ib),
		.has_fast_registration = attrs->device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS,
		.registers_reads = attrs->max_sgl_rd ||
				   rdma_protocol_iwarp(ib, rdma_start_port(ib)),
	};
}

/* With the current values of the module parameters. */
struct trs_adapter_config trs_get_adapter_config(struct ib_device *ib)
{
	struct trs_adapter_limits adapter = get_adapter_limits(ib);
	struct trs_host_limits host = {
		.page_size = PAGE_SIZE,
		.max_send_sge = READ_ONCE(trs_max_send_sge),
		.max_read_sge = READ_ONCE(trs_max_read_sge),
		.send_queue_size = READ_ONCE(trs_send_queue_size),
	};

	return trs_choose_adapter_config(&adapter, &host);
}

static ssize_t trs_limits_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct ib_device *ib = container_of(dev, struct ib_device, dev);
	struct trs_adapter_config config = trs_get_adapter_config(ib);
	struct trs_adapter_limits adapter = get_adapter_limits(ib);
	const struct {
		const char *name;
		u32 value;
	} *row, rows[] = {
		{ "max_send_sge", adapter.max_send_sge },
		{ "max_sge_rd", adapter.max_sge_rd },
		{ "max_qp_wr", adapter.max_qp_wr },
		{ "max_mr_pages", adapter.max_mr_pages },
		{ "max_mapping_size", adapter.max_mapping_size },
		{ "comp_vectors", ib->num_comp_vectors },
		{ "send_sge", config.send_sge },
		{ "read_sge", config.read_sge },
		{ "send_queue_size", config.send_queue_size },
		{ "mr_page_size", config.mr_page_size },
		{ "message_size", config.message_size },
		{ "client_max_io", config.client_max_io },
		{ "server_max_io", config.server_max_io },
		{ "rnbd_server_max_io", config.rnbd_server_max_io },
		{ "bounces", config.bounces },
		{ "queue_pair_mapped_kb", config.idle_mapped_bytes / SZ_1K },
	};
	int len = sysfs_emit(page, "page_size_cap %#llx\n", adapter.page_size_cap);

	for (row = rows; row < rows + ARRAY_SIZE(rows); row++)
		len += sysfs_emit_at(page, len, "%s %u\n", row->name, row->value);
	if (config.client_error)
		len += sysfs_emit_at(page, len, "client_error %s\n", config.client_error);
	if (config.server_error)
		len += sysfs_emit_at(page, len, "server_error %s\n", config.server_error);
	return len;
}
static DEVICE_ATTR_RO(trs_limits);

int trs_add_limits_file(struct ib_device *ib)
{
	return device_create_file(&ib->dev, &dev_attr_trs_limits);
}

void trs_remove_limits_file(struct ib_device *ib)
{
	device_remove_file(&ib->dev, &dev_attr_trs_limits);
}

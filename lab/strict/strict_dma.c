// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Follows a device's DMA mappings through the tracepoints of the DMA API. As an IOMMU does, it
 * rejects an access to memory that is not mapped for that device and direction.
 */

#include <linux/dma-mapping.h>
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>

#include "strict_device.h"

/* The size of a swiotlb slot, so that no two bounced mappings share a granule. */
#define GRANULE_SHIFT		11

/* A granule's count has the readable mappings in its low half and the writable in its high half. */
#define READABLE_MASK		0x0000ffff
#define WRITABLE_MASK		0xffff0000
#define ONE_MAPPING		0x00010001

/* The connection manager maps its datagrams, which are smaller, with interrupts disabled. */
#define MIN_IRQS_OFF_BYTES	512

static unsigned int irqs_off_limit = U32_MAX;
module_param(irqs_off_limit, uint, 0444);
MODULE_PARM_DESC(irqs_off_limit, "The default of each device's irqs_off_limit");

void strict_reset_dma_files(struct strict_device *device)
{
	int call;

	for (call = 0; call < STRICT_DMA_CALL_COUNT; call++)
		atomic_set(&device->irqs_off_calls[call], 0);
	WRITE_ONCE(device->irqs_off_max_bytes, 0);
	WRITE_ONCE(device->irqs_off_limit, irqs_off_limit);
}

static void release_dma_device(struct device *dma_device)
{
	struct strict_device *device = container_of(dma_device, struct strict_device, dma_device);

	vfree(device->mapping_counts);
	kfree(device);
}

struct strict_device *strict_alloc_dma_device(const char *name)
{
	struct strict_device *device = kzalloc(sizeof(*device), GFP_KERNEL);
	struct device *dma_device;

	if (!device)
		return NULL;
	dma_device = &device->dma_device;
	device_initialize(dma_device);
	dma_device->release = release_dma_device;
	dma_device->dma_parms = &device->dma_parameters;
	dma_set_max_seg_size(dma_device, UINT_MAX);
	strict_reset_dma_files(device);
	device->granule_count = (__pa(high_memory - 1) >> GRANULE_SHIFT) + 1;
	device->mapping_counts = vcalloc(device->granule_count, sizeof(atomic_t));
	if (!device->mapping_counts || dev_set_name(dma_device, "%s", name) ||
	    dma_coerce_mask_and_coherent(dma_device, DMA_BIT_MASK(64))) {
		put_device(dma_device);
		return NULL;
	}
	return device;
}

void strict_add_dma_files(struct strict_device *device)
{
	struct dentry *directory = device->directory;
	atomic_t *calls = device->irqs_off_calls;

	debugfs_create_atomic_t("mapped_bytes", 0444, directory, &device->mapped_bytes);
	debugfs_create_atomic_t("irqs_off_maps", 0644, directory, &calls[STRICT_MAP]);
	debugfs_create_atomic_t("irqs_off_unmaps", 0644, directory, &calls[STRICT_UNMAP]);
	debugfs_create_atomic_t("irqs_off_syncs", 0644, directory, &calls[STRICT_SYNC]);
	debugfs_create_u32("irqs_off_max_bytes", 0644, directory, &device->irqs_off_max_bytes);
	debugfs_create_u32("irqs_off_limit", 0644, directory, &device->irqs_off_limit);
}

bool strict_check_dma(struct ib_device *ibdev, u64 address, u32 length, bool is_write)
{
	struct strict_device *device = to_strict(ibdev);
	u32 mask = is_write ? WRITABLE_MASK : READABLE_MASK;
	u64 index, last = (address + length - 1) >> GRANULE_SHIFT;

	for (index = address >> GRANULE_SHIFT; length && index <= last; index++) {
		if (index < device->granule_count &&
		    (atomic_read(&device->mapping_counts[index]) & mask))
			continue;
		strict_report_violation(device, "unmapped DMA %s of %u bytes at %#llx",
					is_write ? "write" : "read", length, address);
		return false;
	}
	return true;
}

static void count_mapping(struct strict_device *device, enum strict_dma_call call, u64 address,
			  size_t length, enum dma_data_direction direction)
{
	u64 index, last = (address + length - 1) >> GRANULE_SHIFT;
	int sign = call == STRICT_MAP ? 1 : -1;
	int step = ONE_MAPPING;

	/* The range check excludes DMA_MAPPING_ERROR. */
	if (call == STRICT_SYNC || !length || address >> GRANULE_SHIFT >= device->granule_count ||
	    last >= device->granule_count)
		return;
	if (direction != DMA_BIDIRECTIONAL)
		step &= direction == DMA_TO_DEVICE ? READABLE_MASK : WRITABLE_MASK;
	for (index = address >> GRANULE_SHIFT; index <= last; index++)
		atomic_add(sign * step, &device->mapping_counts[index]);
	atomic_add(sign * (int)length, &device->mapped_bytes);
}

static void check_irqs(struct strict_device *device, enum strict_dma_call call, size_t length)
{
	static const char *const names[] = { "map", "unmap", "sync" };

	if (!irqs_disabled() || length < MIN_IRQS_OFF_BYTES)
		return;
	atomic_inc(&device->irqs_off_calls[call]);
	if (length > READ_ONCE(device->irqs_off_max_bytes))
		WRITE_ONCE(device->irqs_off_max_bytes, length);
	if (length > READ_ONCE(device->irqs_off_limit))
		strict_report_violation(device, "DMA %s of %zu bytes exceeds irqs_off_limit %u",
					names[call], length, device->irqs_off_limit);
}

static struct strict_device *find_strict_device(struct device *dma_device)
{
	if (dma_device->release != release_dma_device)
		return NULL;
	return container_of(dma_device, struct strict_device, dma_device);
}

static void record_buffer(struct device *dma_device, enum strict_dma_call call, dma_addr_t address,
			  size_t length, enum dma_data_direction direction)
{
	struct strict_device *device = find_strict_device(dma_device);

	if (!device)
		return;
	count_mapping(device, call, address, length, direction);
	check_irqs(device, call, length);
}

static void record_list(struct device *dma_device, enum strict_dma_call call,
			struct scatterlist *list, int count, enum dma_data_direction direction)
{
	struct strict_device *device = find_strict_device(dma_device);
	struct scatterlist *sg;
	size_t length = 0;
	int index;

	if (!device)
		return;
	for_each_sg(list, sg, count, index) {
		count_mapping(device, call, sg_dma_address(sg), sg_dma_len(sg), direction);
		length += sg_dma_len(sg);
	}
	check_irqs(device, call, length);
}

static void probe_map_page(void *data, struct device *dma_device, phys_addr_t physical_address,
			   dma_addr_t address, size_t length, enum dma_data_direction direction,
			   unsigned long attributes)
{
	record_buffer(dma_device, STRICT_MAP, address, length, direction);
}

static void probe_unmap_page(void *data, struct device *dma_device, dma_addr_t address,
			     size_t length, enum dma_data_direction direction,
			     unsigned long attributes)
{
	record_buffer(dma_device, STRICT_UNMAP, address, length, direction);
}

static void probe_sync_single(void *data, struct device *dma_device, dma_addr_t address,
			      size_t length, enum dma_data_direction direction)
{
	record_buffer(dma_device, STRICT_SYNC, address, length, direction);
}

static void probe_map_sg(void *data, struct device *dma_device, struct scatterlist *list, int count,
			 int mapped_count, enum dma_data_direction direction,
			 unsigned long attributes)
{
	record_list(dma_device, STRICT_MAP, list, mapped_count, direction);
}

static void probe_unmap_sg(void *data, struct device *dma_device, struct scatterlist *list,
			   int count, enum dma_data_direction direction, unsigned long attributes)
{
	record_list(dma_device, STRICT_UNMAP, list, count, direction);
}

static void probe_sync_sg(void *data, struct device *dma_device, struct scatterlist *list,
			  int count, enum dma_data_direction direction)
{
	record_list(dma_device, STRICT_SYNC, list, count, direction);
}

static struct probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint;	/* set while it is registered */
} probes[] = {
	{ "dma_map_page", probe_map_page },
	{ "dma_unmap_page", probe_unmap_page },
	{ "dma_sync_single_for_cpu", probe_sync_single },
	{ "dma_sync_single_for_device", probe_sync_single },
	{ "dma_map_sg", probe_map_sg },
	{ "dma_unmap_sg", probe_unmap_sg },
	{ "dma_sync_sg_for_cpu", probe_sync_sg },
	{ "dma_sync_sg_for_device", probe_sync_sg },
};

static void register_if_matching(struct tracepoint *tracepoint, void *data)
{
	struct probe *probe = data;

	if (!strcmp(tracepoint->name, probe->name) &&
	    !tracepoint_probe_register(tracepoint, probe->function, NULL))
		probe->tracepoint = tracepoint;
}

/* These tracepoints are not exported, so they are found by name. */
int strict_register_probes(void)
{
	struct probe *probe;

	for (probe = probes; probe < probes + ARRAY_SIZE(probes); probe++) {
		for_each_kernel_tracepoint(register_if_matching, probe);
		if (!probe->tracepoint) {
			pr_err("cannot attach to the tracepoint %s\n", probe->name);
			strict_unregister_probes();
			return -ENOENT;
		}
	}
	return 0;
}

void strict_unregister_probes(void)
{
	struct probe *probe;

	for (probe = probes; probe < probes + ARRAY_SIZE(probes) && probe->tracepoint; probe++)
		tracepoint_probe_unregister(probe->tracepoint, probe->function, NULL);
	tracepoint_synchronize_unregister();
}

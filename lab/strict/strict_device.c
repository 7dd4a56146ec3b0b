// SPDX-License-Identifier: GPL-2.0-or-later
/* The vendor profiles, and the lifetime of a strict device. See docs/lab.md. */

#include <linux/sizes.h>

#include "strict_device.h"

#define CPUS_PLUS_ONE 0

/*
 * The limits are those of the drivers in drivers/infiniband/hw/. Where a driver reads one from
 * the firmware (mlx5's MR size and max_sgl_rd, and most vector counts), the value is our choice.
 */
static const struct strict_profile {
	const char *name;
	u32 send_sges;
	u32 read_sges;
	u64 page_sizes;
	u32 mr_pages;
	u32 vectors;
	u32 max_sgl_rd;
} profiles[] = {
	{ "mlx5", 30, 30, GENMASK_ULL(63, 12), 65536, 63, 3 },
	{ "e810", 13, 13, SZ_4K | SZ_2M | SZ_1G, 262144, CPUS_PLUS_ONE },
	{ "x722", 3, 1, SZ_4K | SZ_2M, 262144, CPUS_PLUS_ONE },
	{ "bnxt_re", 6, 6, GENMASK_ULL(30, 12), 512, 1 },
	{ "cxgb4", 17, 1, GENMASK_ULL(27, 12), 128, 16 },
};

static char profile[16];
module_param_string(profile, profile, sizeof(profile), 0644);
MODULE_PARM_DESC(profile, "The profile of the devices that are added from now on");

static unsigned int vectors;
module_param(vectors, uint, 0644);
MODULE_PARM_DESC(vectors, "Their number of completion vectors, or 0 for the profile's");

static unsigned int mr_pages;
module_param(mr_pages, uint, 0644);
MODULE_PARM_DESC(mr_pages, "Their maximum number of pages in an MR, or 0 for the profile's");

struct ib_device strict_user_memory_device;
static struct dentry *root_directory;

void strict_report_violation(struct strict_device *device, const char *format, ...)
{
	static DEFINE_RATELIMIT_STATE(rate_limit, HZ, 1);
	struct va_format message;
	va_list arguments;

	atomic_inc(&device->violations);
	va_start(arguments, format);
	message.fmt = format;
	message.va = &arguments;
	WARN(__ratelimit(&rate_limit), "strict device %s: %pV\n", dev_name(&device->dma_device),
	     &message);
	va_end(arguments);
}

/* Returns whether @value is within @limit. */
bool strict_check_limit(struct ib_device *ibdev, const char *name, u32 value, u32 limit)
{
	if (value > limit)
		strict_report_violation(to_strict(ibdev), "%s is %u, and the limit is %u", name,
					value, limit);
	return value <= limit;
}

static int apply_profile(struct rxe_dev *rxe)
{
	const struct strict_profile *limits;

	for (limits = profiles; limits < profiles + ARRAY_SIZE(profiles); limits++) {
		if (!sysfs_streq(profile, limits->name))
			continue;
		rxe->attr.max_send_sge = limits->send_sges;
		rxe->attr.max_sge_rd = limits->read_sges;
		rxe->attr.max_sgl_rd = limits->max_sgl_rd;
		rxe->attr.page_size_cap = limits->page_sizes;
		rxe->attr.max_fast_reg_page_list_len = mr_pages ?: limits->mr_pages;
		rxe->ib_dev.num_comp_vectors = vectors ?: limits->vectors;
		if (rxe->ib_dev.num_comp_vectors == CPUS_PLUS_ONE)
			rxe->ib_dev.num_comp_vectors = num_online_cpus() + 1;
		return 0;
	}
	pr_err("profile '%s' is unknown\n", profile);
	return -EINVAL;
}

static int reset_device(void *data, u64 value)
{
	struct strict_device *device = data;

	atomic_set(&device->violations, 0);
	strict_reset_dma_files(device);
	strict_reset_verb_files(device);
	return atomic_read(&device->mapped_bytes) == device->idle_mapped_bytes ? 0 : -EBUSY;
}
DEFINE_DEBUGFS_ATTRIBUTE(reset_fops, NULL, reset_device, "%llu\n");

/* After a failure, the caller frees the RDMA device, which calls strict_free_device(). */
int strict_register_device(struct rxe_dev *rxe, const char *name)
{
	struct strict_device *device;
	int error = apply_profile(rxe);

	if (error)
		return error;
	device = strict_alloc_dma_device(name);
	if (!device)
		return -ENOMEM;
	rxe->strict = device;
	device->directory = debugfs_create_dir(name, root_directory);
	debugfs_create_atomic_t("violations", 0444, device->directory, &device->violations);
	strict_add_dma_files(device);
	strict_wrap_verbs(&rxe->ib_dev);
	debugfs_create_file_unsafe("reset", 0200, device->directory, device, &reset_fops);

	/* Another thread may remove the device as soon as it is registered. */
	get_device(&device->dma_device);
	error = ib_register_device(&rxe->ib_dev, name, &device->dma_device);
	device->idle_mapped_bytes = atomic_read(&device->mapped_bytes);
	put_device(&device->dma_device);
	return error;
}

void strict_free_device(struct rxe_dev *rxe)
{
	struct strict_device *device = rxe->strict;

	if (!device)
		return;
	if (atomic_read(&device->mapped_bytes))
		strict_report_violation(device, "%d bytes are still mapped at removal",
					atomic_read(&device->mapped_bytes));
	debugfs_remove(device->directory);
	rxe->strict = NULL;
	put_device(&device->dma_device);
}

int strict_init(void)
{
	int error = strict_register_probes();

	if (error)
		return error;
	root_directory = debugfs_create_dir("rxe_strict", NULL);
	strict_add_swiotlb_file(root_directory);
	return 0;
}

void strict_exit(void)
{
	debugfs_remove(root_directory);
	strict_release_swiotlb();
	strict_unregister_probes();
}

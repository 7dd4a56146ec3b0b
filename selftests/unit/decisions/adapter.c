// SPDX-License-Identifier: GPL-2.0-or-later
#include "selftests/unit/unit.h"
#include "transport/constants.h"
#include "transport/rdma/adapter.h"

constexpr u32 KIB = 1024;
constexpr u32 MIB = 1024 * KIB;
constexpr u32 SWIOTLB_MAPPING_SIZE = 256 * KIB;

enum vendor { MLX5, E810, X722, BNXT_RE, CXGB4, VENDOR_COUNT };

/* From the drivers of Linux 6.12, with typical values for those of firmware. The E810 uses RoCE. */
static const struct trs_adapter_limits profiles[VENDOR_COUNT] = {
	[MLX5] = { 30, 30, 32768, 65536, ~0xfffULL, .registers_reads = true },
	[E810] = { 13, 13, 4063, 262144, 4 * KIB | 2 * MIB | 1024 * MIB },
	[X722] = { 3, 1, 2047, 262144, 4 * KIB | 2 * MIB, .registers_reads = true },
	[BNXT_RE] = { 6, 6, 65407, 512, 0x7ffff000 },
	[CXGB4] = { 17, 1, 8192, 128, 0xffff000, .registers_reads = true },
};

static struct trs_adapter_limits get_profile(enum vendor vendor)
{
	struct trs_adapter_limits adapter = profiles[vendor];

	adapter.has_fast_registration = true;
	return adapter;
}

static struct trs_adapter_config choose_config(struct trs_adapter_limits adapter, u32 page_size)
{
	struct trs_host_limits host = { page_size, 32, 32, 96 };

	return trs_choose_adapter_config(&adapter, &host);
}

static void test_profiles(void)
{
	static const struct {
		u32 send_sge, read_sge, client_max_io, server_max_io;
	} expected[VENDOR_COUNT] = {
		[MLX5] = { 30, 30, MIB, MIB },
		[E810] = { 13, 13, MIB, MIB },
		[X722] = { 3, 1, MIB, MIB },
		[BNXT_RE] = { 6, 6, MIB, MIB },
		[CXGB4] = { 17, 1, 508 * KIB, 512 * KIB },
	};

	for (enum vendor vendor = 0; vendor < VENDOR_COUNT; vendor++) {
		struct trs_adapter_config config = choose_config(get_profile(vendor), 4 * KIB);

		assert(!config.client_error && !config.server_error && !config.bounces);
		assert(config.send_sge == expected[vendor].send_sge);
		assert(config.read_sge == expected[vendor].read_sge);
		assert(config.client_max_io == expected[vendor].client_max_io);
		assert(config.server_max_io == expected[vendor].server_max_io);
		assert(config.rnbd_server_max_io == 508 * KIB && config.send_queue_size == 96);
		assert(config.mr_page_size == 4 * KIB && config.message_size == 128 * KIB);
	}
}

static void test_large_host_pages(void)
{
	for (u32 page_size = 16 * KIB; page_size <= 64 * KIB; page_size *= 4) {
		for (enum vendor vendor = 0; vendor < VENDOR_COUNT; vendor++) {
			auto config = choose_config(get_profile(vendor), page_size);
			bool is_irdma = vendor == E810 || vendor == X722;

			assert(config.mr_page_size == (is_irdma ? 4 * KIB : page_size));
			assert(!config.client_error && config.client_max_io == MIB);
			assert(config.server_max_io == (vendor == X722 ? 0 : MIB));
			assert(!config.server_error == (vendor != X722));
		}
	}
}

static void test_iwarp_server(void)
{
	struct trs_adapter_limits adapter = get_profile(E810);

	adapter.registers_reads = true;
	assert(error_contains(choose_config(adapter, 64 * KIB).server_error, "page_size_cap"));
	assert(!choose_config(adapter, 4 * KIB).server_error);
}

static void test_bouncing_device(void)
{
	struct trs_adapter_limits adapter = get_profile(MLX5);
	struct trs_adapter_config config;

	adapter.max_mapping_size = SWIOTLB_MAPPING_SIZE;
	config = choose_config(adapter, 4 * KIB);
	assert(config.bounces && config.max_segment_size == SWIOTLB_MAPPING_SIZE);
	assert(config.client_max_io == MIB && config.server_max_io == MIB);
	assert(config.idle_mapped_bytes == 224 * KIB && config.rnbd_server_max_io == 60 * KIB);
	assert((config.max_window + config.max_held_buffers + 2) * config.message_size < MIB / 2);

	/* An IOMMU reduces the limit by its granule. */
	adapter.max_mapping_size -= 4 * KIB;
	config = choose_config(adapter, 64 * KIB);
	assert(config.max_segment_size == 192 * KIB && config.rnbd_server_max_io == 64 * KIB);
}

static void test_module_parameters(void)
{
	struct trs_adapter_limits adapter = get_profile(E810);
	struct trs_host_limits host = { 4 * KIB, 4, 32, 4096 };
	struct trs_adapter_config config = trs_choose_adapter_config(&adapter, &host);

	assert(config.send_sge == 4 && config.read_sge == 4 && config.send_queue_size == 4062);
	host.max_read_sge = 2;
	assert(trs_choose_adapter_config(&adapter, &host).read_sge == 2);
}

static void assert_unusable(struct trs_adapter_limits adapter, const char *cause)
{
	struct trs_adapter_config config = choose_config(adapter, 4 * KIB);

	assert(error_contains(config.client_error, cause));
	assert(error_contains(config.server_error, cause));
	assert(!config.client_max_io && !config.server_max_io && !config.rnbd_server_max_io);
}

static void test_unusable_devices(void)
{
	struct trs_adapter_limits adapter = get_profile(MLX5);

	assert_unusable(profiles[MLX5], "fast memory registration");
	adapter.max_mapping_size = 32 * KIB;
	assert_unusable(adapter, "max_mapping_size");
	adapter.max_qp_wr = 16;
	assert_unusable(adapter, "max_qp_wr");
	adapter.max_sge_rd = 0;
	assert_unusable(adapter, "max_sge_rd");
	adapter.max_mr_pages = 1;
	assert_unusable(adapter, "max_mr_pages");
	adapter.page_size_cap = 64 * KIB;
	assert_unusable(adapter, "page_size_cap");
}

static void test_random_devices(void)
{
	unsigned int usable_count = 0;

	for (int round = 0; round < 20000; round++) {
		struct trs_adapter_limits adapter = get_profile(random_below(VENDOR_COUNT));
		u32 page_size = 4 * KIB << 2 * random_below(3), mr_pages, chunk_size;
		struct trs_adapter_config config;

		adapter.page_size_cap = (u64)random_below(1024) << 9;
		adapter.max_mr_pages = random_below(1 << random_below(20));
		adapter.max_mapping_size = random_below(2) * SWIOTLB_MAPPING_SIZE;
		config = choose_config(adapter, page_size);
		if (config.client_error)
			continue;
		usable_count++;
		assert(config.mr_page_size <= page_size);
		assert(adapter.page_size_cap & config.mr_page_size);
		assert(config.client_max_io && config.client_max_io <= TRS_MAX_IO);
		assert(config.client_max_io % page_size == 0);
		mr_pages = trs_count_mr_pages(&config, config.client_max_io, page_size);
		assert(mr_pages <= adapter.max_mr_pages);
		assert(mr_pages * config.mr_page_size >= config.client_max_io + page_size);
		if (config.server_error)
			continue;
		assert(!adapter.registers_reads || (adapter.page_size_cap & page_size));
		assert(config.server_max_io / page_size <= adapter.max_mr_pages);
		chunk_size = config.rnbd_server_max_io + page_size;
		assert(config.rnbd_server_max_io && chunk_size <= TRS_RTRS_MAX_IO);
		assert(chunk_size / config.mr_page_size <= adapter.max_mr_pages);
	}
	assert(usable_count > 5000);
}

static const struct test tests[] = {
	{ "each vendor's limits give its SGEs and max_io", test_profiles },
	{ "irdma gets 4 KiB MR pages on a host with larger pages", test_large_host_pages },
	{ "an iWARP server needs the host's page size", test_iwarp_server },
	{ "a device that bounces gets small buffers and the same max_io", test_bouncing_device },
	{ "module parameters only lower a limit", test_module_parameters },
	{ "the error of an unusable device names the limit", test_unusable_devices },
	{ "every MR of a random device fits its limits", test_random_devices },
	{ }
};

REGISTER_SUITE("adapter", tests);

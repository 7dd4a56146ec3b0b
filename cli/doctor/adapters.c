// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports each RDMA adapter's limits and the values that trs chose, and checks swiotlb's size. */
#include <stdlib.h>
#include <unistd.h>

#include "commands/session.h"
#include "doctor/doctor.h"
#include "driver/module.h"
#include "output/table.h"
#include "util/file.h"
#include "util/log.h"

constexpr long SWIOTLB_SLAB_KB = 2;
constexpr long DEFAULT_SWIOTLB_KB = 64 << 10;
/* For the data of 32 requests of the largest size. */
constexpr long INFLIGHT_KB = 32 * (TRS_MAX_IO >> 10);

#define DEVICE_LIMITS \
	"max_send_sge max_sge_rd max_qp_wr max_mr_pages page_size_cap max_mapping_size comp_vectors"
#define CHOSEN_SIZES "send_sge read_sge send_queue_size mr_page_size message_size"
#define CHOSEN_MAX_IO "client_max_io server_max_io rnbd_server_max_io"

/* @lines have the form "NAME VALUE". Returns "" if none has @name. */
static const char *find_value(struct list lines, const char *name)
{
	for (size_t i = 0; i < lines.count; i++) {
		const char *value = skip_prefix(lines.item[i], format_string("%s ", name));

		if (value)
			return value;
	}
	return "";
}

static const char *format_values(struct list lines, const char *names)
{
	struct list values = split_string(names, " ");

	for (size_t i = 0; i < values.count; i++)
		values.item[i] = format_string("%s %s", values.item[i],
					       find_value(lines, values.item[i]));
	return join_strings(values, ", ");
}

static void report_limits(const char *device, struct list lines)
{
	print_ok(format_string("adapter %s has %s", device, format_values(lines, DEVICE_LIMITS)));
	print_ok(format_string("on %s, trs uses %s", device,
			       format_values(lines, CHOSEN_SIZES " " CHOSEN_MAX_IO)));
	for (enum role role = CLIENT; role <= SERVER; role++) {
		const char *name = role == CLIENT ? "client" : "server";
		const char *error = find_value(lines, format_string("%s_error", name));

		if (*error)
			print_fault(format_string("a %s cannot use %s: %s", name, device, error),
				    "Use TCP paths on this adapter, and report its model as a bug.");
	}
}

/* A server does not expose its clients' queue counts, so this assumes one for each local CPU. */
static long count_queue_pairs(const char *device)
{
	long cpu_count = sysconf(_SC_NPROCESSORS_ONLN), count = 0;
	long assumed = cpu_count < TRS_MAX_QUEUES ? cpu_count : TRS_MAX_QUEUES;

	for (enum role role = CLIENT; role <= SERVER; role++) {
		struct list sessions = list_sessions(role);

		for (size_t i = 0; i < sessions.count; i++) {
			const char *session = sessions.item[i];
			struct list paths = list_paths(role, session);
			long queues = role == SERVER ? assumed :
				      atol(session_get_option(session, OPT_QUEUES)) +
				      atol(session_get_option(session, OPT_POLL_QUEUES));

			for (size_t n = 0; n < paths.count; n++)
				if (strings_equal(read_attribute(get_path_dir(role, session,
									      paths.item[n]),
								 "hca_name"), device))
					count += queues;
		}
	}
	return count ?: assumed;
}

/* Only debugfs shows the size that a confidential VM selects, and lockdown hides debugfs. */
static long get_swiotlb_kb(void)
{
	struct list words = split_string(read_attribute(prefix_root("/proc"), "cmdline"), " ");
	long slabs = atol(read_attribute(prefix_root("/sys/kernel/debug/swiotlb"),
					 "io_tlb_nslabs"));

	for (size_t i = words.count; !slabs && i--;)
		slabs = atol(skip_prefix(words.item[i], "swiotlb=") ?: "");
	return slabs * SWIOTLB_SLAB_KB ?: DEFAULT_SWIOTLB_KB;
}

static void check_swiotlb(struct list devices, long mapped_kb)
{
	long size_kb = get_swiotlb_kb(), required_kb = mapped_kb + INFLIGHT_KB;
	const char *finding = format_string("DMA of %s uses a swiotlb of %s, and trs needs %s",
					    join_strings(devices, " and "),
					    format_size(size_kb * 1024.0),
					    format_size(required_kb * 1024.0));
	/* The other half is for the host's other devices. */
	long slabs = 2 * required_kb / SWIOTLB_SLAB_KB;
	const char *remedy = format_string("Boot with swiotlb=%ld, or map with fewer --queues.",
					   slabs);

	if (size_kb < mapped_kb)
		print_fault(finding, remedy);
	else if (size_kb < required_kb)
		print_advice(finding, remedy);
	else
		print_ok(finding);
}

void check_adapters(void)
{
	const char *class_dir = prefix_root("/sys/class/infiniband");
	struct list devices = list_directory(class_dir), bouncing = {}, messages = {};
	long mapped_kb = 0;

	/* trs_rdma provides trs_limits, and opens no port. */
	log_redirect(&messages);
	if (devices.count && !get_loaded_module_info("trs_rdma", "version") &&
	    module_load("trs_rdma"))
		print_advice("the adapters' limits are unknown", messages.item[0]);
	log_redirect(nullptr);
	for (size_t i = 0; i < devices.count; i++) {
		const char *dir = format_string("%s/%s", class_dir, devices.item[i]);
		struct list lines = split_string(read_attribute(dir, "trs_limits"), "\n");

		if (lines.count)
			report_limits(devices.item[i], lines);
		if (!atoi(find_value(lines, "bounces")))
			continue;
		list_add(&bouncing, devices.item[i]);
		mapped_kb += count_queue_pairs(devices.item[i]) *
			     atol(find_value(lines, "queue_pair_mapped_kb"));
	}
	if (bouncing.count)
		check_swiotlb(bouncing, mapped_kb);
}

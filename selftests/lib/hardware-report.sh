# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# The report of check-hardware. It reads no key and no configuration file.

HAS_REPORT=''
KERNEL_PARAMETER_REGEX='^(swiotlb|(intel_|amd_)?iommu[.a-z]*|mem_encrypt|ib_core\.\w+)='
KERNEL_LOG_REGEX='trs|infiniband|rdma|mlx|bnxt|cxgb|i40e|ice |swiotlb|iommu|dmar|amd-vi|dma-api'

print_heading() { printf '\n== %s\n' "$1"; }

# A peer chooses some of the text in sysfs and in the kernel log.
escape_text() { tr -c '[:print:]\n\t' '?'; }

# print_attributes DIRECTORY NAME...: those that exist.
print_attributes() {
	local name

	for name in "${@:2}"; do
		! read_attribute "$1/$name" 2>/dev/null || echo "  ${name##*/}: $VALUE"
	done
}

print_versions() {
	local directory

	print_heading Host
	echo "$(trsctl --version), $(date -u +%FT%TZ)"
	echo "$(uname -srm), $(sed -n 's/^PRETTY_NAME=//p' /etc/os-release)"
	echo "$(nproc) CPUs, $(getconf PAGESIZE)-byte pages," \
		"$(awk '/^MemTotal/ { print int($2 / 1024) }' /proc/meminfo) MiB"
	echo "DMA parameters: $(tr ' ' '\n' </proc/cmdline | grep -E "$KERNEL_PARAMETER_REGEX" | xargs)"
	for directory in /sys/module/trs_@(transport|rdma|tcp|client|server); do
		[[ -d $directory ]] || continue
		echo "${directory##*/}"
		print_attributes "$directory" version srcversion
		(cd "$directory/parameters" 2>/dev/null && print_attributes . ./*)
	done
}

print_adapters() {
	local directory driver

	print_heading 'RDMA devices'
	for directory in /sys/class/infiniband/*; do
		[[ -d $directory ]] || { echo none; break; }
		driver=$(readlink "$directory/device/driver") || driver='no PCI driver'
		echo "${directory##*/} (${driver##*/})"
		print_attributes "$directory" node_type fw_ver hca_type board_id parent \
			device/{vendor,device,numa_node,iommu_group/type} ports/1/{link_layer,rate}
	done
}

# print_host [SERVER]
print_host() {
	print_versions
	print_adapters
	print_heading 'trsctl doctor'
	trsctl doctor -- "$@" 2>&1
}

describe_host() {
	{
		print_host
		print_heading 'Kernel log: the last 200 lines about trs, RDMA and DMA, and warnings'
		dmesg --kernel | grep -iE "$KERNEL_LOG_REGEX|$KERNEL_ERROR_REGEX" | tail -n 200
	} | escape_text
}

# start_report [SERVER]: without a session, the doctor needs the server's name.
start_report() {
	HAS_REPORT=yes
	print_host "$@" | escape_text
}

print_session() {
	print_heading Session
	echo "options:${IS_QUICK:+ --quick} ${MAP_OPTIONS[*]}" | escape_text
	print_attributes "$SESSION" nr_queues heartbeat_timeout_ms tos pkey max_io digest tls
	print_attributes "$DISK/queue" logical_block_size max_hw_sectors_kb max_segments nr_requests
}

print_paths() {
	local path

	print_heading Paths
	for path in "$SESSION"/paths/*; do
		echo "${path##*/}"
		print_attributes "$path" transport hca_name hca_port health cur_latency last_error
		echo "  totals: $(tr ' ' = <"$path/stats/totals" | xargs)"
	done | escape_text
}

mark_kernel_log() { LOG_START=$(dmesg --kernel | awk -F '[][ ]+' '/^\[/ { time = $2 } END { print time }'); }

# Audit records quote the arguments of other users' commands.
read_new_kernel_log() {
	dmesg --kernel | awk -F '[][ ]+' -v "start=$LOG_START" \
		'/^\[/ { is_new = $2 + 0 > start + 0 && $3 != "audit:" } is_new' | escape_text
}

# Runs last, so that the log includes the cleanup. Exits with the final status.
finish_report() {
	local log

	[[ $HAS_REPORT ]] || exit "$STATUS"
	log=$(read_new_kernel_log)
	print_heading 'Kernel log'
	echo "$log"
	print_heading Summary
	if [[ $log =~ $KERNEL_ERROR_REGEX ]]; then
		echo "The kernel log has a warning: ${BASH_REMATCH[0]}"
		((STATUS)) || STATUS=$EXIT_FAILED
	fi
	[[ ! $HAS_CLEANUP_FAILED ]] || ((STATUS)) || STATUS=$EXIT_FAILED
	case $STATUS in
	0) echo PASSED ;;
	"$EXIT_INTERRUPTED") echo INTERRUPTED ;;
	*) echo 'FAILED. Also attach the output of "trsctl check-hardware --describe" on the server.' ;;
	esac
	exit "$STATUS"
}

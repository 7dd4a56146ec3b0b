# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# The cases of check-hardware. They share one disk, $DEVICE, and affect only its session.

REGION_BYTES=$((64 << 20))
PATTERNS=({A..Z})

# Every size up to 132 KiB spans the inline limits. The larger ones span the limits of MRs, of
# swiotlb mappings and of a request. Their sum is below REGION_BYTES.
choose_sizes() {
	local size

	SIZES=()
	for ((size = BLOCK_SIZE; size <= 132 << 10; size += BLOCK_SIZE)); do
		SIZES+=("$size")
		[[ ! $IS_QUICK ]] || size=$((2 * size))
	done
	[[ ! $IS_QUICK ]] || { SIZES+=($(((1 << 20) + BLOCK_SIZE))); return; }
	for ((size = 256 << 10; size <= 4 << 20; size *= 2)); do
		SIZES+=($((size - BLOCK_SIZE)) "$size" $((size + BLOCK_SIZE)))
	done
}

prepare_cases() {
	local path

	read -r BLOCK_SIZE <"$DISK/queue/logical_block_size"
	choose_sizes
	if [[ $IS_QUICK ]]; then
		LOAD_SECONDS=1 LOAD_THREADS=8 LOAD_MAX_SIZE=128K FAILOVER_COUNT=1 FIO_MS=300
	else
		LOAD_SECONDS=10 LOAD_THREADS=32 LOAD_MAX_SIZE=1M FAILOVER_COUNT=3 FIO_MS=3000
	fi
	# The cases use the paths that are up. The first case reports any other.
	(wait_for_connected "$SESSION"/paths/*) 2>/dev/null
	PATHS=() PRIORITIES=()
	for path in "$SESSION"/paths/*; do
		attribute_matches "$path/state" connected || continue
		PATHS+=("$path") PRIORITIES+=("$(<"$path/priority")")
	done
	CASE_TIMEOUT=$((120 + 120 * ${#PATHS[@]} + MANUAL_SECONDS))
	TESTS=
	exec {TERMINAL_FD}>&2
}

reconnect_paths() {
	local path

	for path in "${PATHS[@]}"; do
		attribute_matches "$path/state" connected || try_write "$path/reconnect" 1 || true
	done
}

clean_up_case() {
	local index

	reconnect_paths
	write_attribute "$SESSION/mpath_policy" min-inflight
	for index in "${!PATHS[@]}"; do
		write_attribute "${PATHS[index]}/priority" "${PRIORITIES[index]}"
	done
}

use_all_paths() {
	local path

	use_round_robin
	for path in "${PATHS[@]}"; do write_attribute "$path/priority" 50; done
}

use_only_path() {
	local path

	attribute_matches "$1/state" connected || write_attribute "$1/reconnect" 1
	for path in "${PATHS[@]}"; do
		[[ $path == "$1" ]] || write_attribute "$path/disconnect" 1
	done
}

# sum_counters NAME...: sets SUM, over all paths.
sum_counters() {
	local path name

	SUM=0
	for path in "${PATHS[@]}"; do
		for name; do
			read_counter "$path" "$name"
			SUM=$((SUM + VALUE))
		done
	done
}

# A retry would mask a fault of the adapter, so no path may fail while COMMAND runs.
run_without_path_failure() {
	local counters=(failovers reconnects reconnect_failures errors) initial_sum

	sum_counters "${counters[@]}"
	initial_sum=$SUM
	"$@"
	sum_counters "${counters[@]}"
	((SUM != initial_sum)) || return 0
	print_paths
	fail "a path failed during $1"
}

test_all_paths_connect() {
	local path

	((${#PATHS[@]})) || fail "no path is connected"
	for path in "$SESSION"/paths/*; do
		attribute_matches "$path/state" connected ||
			fail "${path##*/} is down: $(escape_text <"$path/last_error")"
	done
	echo "${#PATHS[@]} paths"
}

# verify_sizes PATTERN BUFFER-OFFSET. Reading back in other sizes too finds an addressing error
# that a write and a read of the same size would share.
verify_sizes() {
	build_size_commands "$1" "${SIZES[@]}"
	trs-io "$DEVICE" shift "$2" "${SIZE_COMMANDS[@]}" shift 0 step 24K check 0 "$SIZES_END" "$1"
}

# verify_path PREVIOUS-PATTERN PATTERN PATTERN PATTERN
verify_path() {
	[[ ! $1 ]] || trs-io "$DEVICE" check 0 "$SIZES_END" "$1"
	# A scattered buffer has segments of 512 bytes.
	((BLOCK_SIZE > 512)) || trs-io "$DEVICE" scatter shift 3584 step 200K \
		write 0 4K "$2" write 4K 16K "$2" write 20K 400K "$2" check 0 2K "$2" check 2K 418K "$2"
	verify_sizes "$3" 512
	verify_sizes "$4" 0
}

# Each path also reads what the previous one has written.
test_data_of_all_sizes_on_each_path() {
	local index patterns previous_pattern=''

	for index in "${!PATHS[@]}"; do
		patterns=("${PATTERNS[@]:index % 8 * 3:3}")
		use_only_path "${PATHS[index]}"
		run_without_path_failure verify_path "$previous_pattern" "${patterns[@]}"
		previous_pattern=${patterns[2]}
		echo "${PATHS[index]##*/}: ${#SIZES[@]} sizes from ${SIZES[0]} to ${SIZES[-1]} bytes"
	done
}

run_load() {
	start_load "${DEVICE##*/}" "$LOAD_THREADS" "$BLOCK_SIZE" "$LOAD_MAX_SIZE"
	assert_stable "$LOAD_SECONDS" is_running "$LOAD"
	finish_load
}

test_data_under_parallel_load() {
	use_all_paths
	run_without_path_failure run_load
}

# fail_path_over PATH: repeats a disconnect that finds no request in flight.
fail_path_over() {
	local attempt

	read_counter "$1" failovers
	set -- "$1" "$VALUE"
	for attempt in {1..20}; do
		wait_for_path_writes "$1"
		write_attribute "$1/disconnect" 1
		wait_for_load_progress
		write_attribute "$1/reconnect" 1
		! counter_satisfies "$1" failovers "> $2" || return 0
	done
	fail "none of $attempt disconnects of ${1##*/} found a request in flight"
}

test_failover_from_each_path() {
	local path round

	((${#PATHS[@]} > 1)) || skip_case "needs two paths"
	use_all_paths
	start_load "${DEVICE##*/}" 8 "$BLOCK_SIZE" 128K
	for ((round = 0; round < FAILOVER_COUNT; round++)); do
		for path in "${PATHS[@]}"; do fail_path_over "$path"; done
	done
	wait_for_path_writes "${PATHS[@]}"
	finish_load
	assert_stall_bounded
}

test_failover_with_manual_faults() {
	local initial_sum path

	((MANUAL_SECONDS)) || skip_case "needs --manual-failover"
	use_all_paths
	sum_counters failovers
	initial_sum=$SUM
	start_load "${DEVICE##*/}" 8 "$BLOCK_SIZE" 128K
	echo "For $MANUAL_SECONDS s: pull and replace one cable at a time" >&"$TERMINAL_FD"
	assert_stable "$MANUAL_SECONDS" is_running "$LOAD"
	echo "Waiting for all paths to reconnect" >&"$TERMINAL_FD"
	for path in "${PATHS[@]}"; do wait_until 60 attribute_matches "$path/state" connected; done
	finish_load
	sum_counters failovers
	echo "$((SUM - initial_sum)) requests failed over"
	((SUM > initial_sum)) || skip_case "no request failed over in $MANUAL_SECONDS s"
	assert_stall_bounded
}

test_outage_of_all_paths() {
	local path

	start_load "${DEVICE##*/}" 8 "$BLOCK_SIZE" 128K
	for path in "${PATHS[@]}"; do write_attribute "$path/disconnect" 1; done
	assert_stable 1 is_running "$LOAD"
	for path in "${PATHS[@]}"; do write_attribute "$path/reconnect" 1; done
	finish_load
}

# The jobs are named as the benchmark's rows. In fio's terse format 3, fields 7, 8 and 40 are the
# KiB/s, IOPS and mean latency in microseconds of reads, and those of writes are 41 fields later.
run_fio() {
	local size depth direction job jobs=()

	for job in 4k:1 4k:32 1m:4; do
		size=${job%:*} depth=${job#*:}
		for direction in write read; do
			jobs+=("--name=$size-$direction-q$depth" --stonewall "--rw=rand$direction"
				"--bs=$size" "--iodepth=$depth")
		done
	done
	fio --output-format=terse --terse-version=3 --output="$SCRATCH/fio" --filename="$DEVICE" \
		--size="$REGION_BYTES" --ioengine=libaio --direct=1 --thread --norandommap \
		--time_based --runtime="${FIO_MS}ms" --disk_util=0 --allow_file_create=0 "${jobs[@]}"
	awk -F ';' 'NF > 80 {
		base = $3 ~ /write/ ? 41 : 0
		printf "%-14s %9d IOPS %9.1f MiB/s %9.1f us\n", $3, $(base + 8), $(base + 7) / 1024,
			$(base + 40)
		measured_count += $(base + 8) > 0
	} END { exit measured_count != 6 }' "$SCRATCH/fio"
}

test_performance() {
	type fio &>/dev/null || skip_case "needs fio"
	((BLOCK_SIZE <= 4096)) || skip_case "needs a block size of at most 4096"
	run_without_path_failure run_fio
}

# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# The lab's strict device, on either guest. docs/lab.md describes its files.

STRICT=/sys/kernel/debug/rxe_strict
STRICT_PARAMETERS=/sys/module/rdma_rxe/parameters

require_strict_device() { [[ ${LAB_PROFILE-} ]] || skip_case "needs --rdma strict:PROFILE"; }

# read_device LINK FILE: sets VALUE.
read_device() { read_attribute "$STRICT/r$1/$2" || fail "r$1 has no file $2"; }

# control_device LINK FILE VALUE...
control_device() {
	add_cleanup stop_device_faults "$1"
	write_attribute "$STRICT/r$1/$2" "${@:3}"
}

stop_device_faults() {
	echo none >"$STRICT/r$1/fail_verbs"
	echo 0 >"$STRICT/r$1/delay_ms"
}

# select_profile PROFILE [VECTORS [MR-PAGES]]: for the devices that are added from now on.
select_profile() {
	write_attribute $STRICT_PARAMETERS/profile "$1"
	write_attribute $STRICT_PARAMETERS/vectors "${2-0}"
	write_attribute $STRICT_PARAMETERS/mr_pages "${3-0}"
}

# replace_device LINK PROFILE [VECTORS [MR-PAGES]]
replace_device() {
	: >"$SCRATCH/replaced-devices"
	select_profile "${@:2}"
	rdma link delete "r$1"
	add_rdma_device "$1"
	select_profile "$LAB_PROFILE"
}

# limit_swiotlb KIB: occupies all of the pool's free space but that much.
limit_swiotlb() {
	add_cleanup release_swiotlb
	write_attribute $STRICT/swiotlb_free_kib "$1"
}

release_swiotlb() { write_attribute $STRICT/swiotlb_free_kib -1; }

# Replacing a device is slow, so it is done only if necessary. It warns of any mapping that is left.
reset_strict_devices() {
	local link commands='' dma_debug=/sys/kernel/debug/dma-api

	select_profile "$LAB_PROFILE"
	for ((link = 0; link < LAB_LINKS; link++)); do
		[[ -e $SCRATCH/replaced-devices ]] || ! try_write "$STRICT/r$link/reset" 1 2>/dev/null ||
			continue
		[[ ! -e /sys/class/infiniband/r$link ]] || commands+="link delete r$link"$'\n'
		commands+="link add r$link type rxe netdev eth$link"$'\n'
	done
	[[ ! $commands ]] || { rm -f "$SCRATCH/replaced-devices"; rdma -b - <<<"$commands"; } || return
	[[ -d $dma_debug ]] || return 0
	# The DMA API's checks report only that many more errors, and stop if they run out of memory.
	echo 1 >$dma_debug/num_errors
	attribute_matches $dma_debug/disabled N || { echo "the DMA API's checks have stopped"; false; }
}

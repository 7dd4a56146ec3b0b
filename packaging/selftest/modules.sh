# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# Identifies the build of trs that is installed for a kernel, and whether it is loaded.

PATH=$PATH:/usr/sbin:/sbin
LIBEXEC=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# A result lists their srcversions in this order, so a new module goes at the end.
MODULES=(trs_transport trs_client trs_server trs_rdma trs_tcp)

# Exit codes. A runner's last line of output gives the reason.
PASS=0 FAIL=1 SKIP=4 DEFERRED=75

exit_with_message() {
	echo "$2"
	exit "$1"
}

# get_module_field RELEASE FIELD: prints one line per module
get_module_field() { modinfo -k "$1" -F "$2" "${MODULES[@]}" 2>/dev/null; }

decompress_module() {
	case $1 in
	*.xz) xz -dc "$1" ;;
	*.zst) zstd -qdc "$1" ;;
	*.gz) gzip -dc "$1" ;;
	*) cat "$1" ;;
	esac
}

# Compares the linker's build ID: srcversion misses a change to a header in another directory.
is_installed_build_loaded() {
	local id

	id=$(basenc --base16 -w0 "/sys/module/$1/notes/.note.gnu.build-id") && [[ $id ]] &&
		grep -qF "$id" < <(decompress_module "$(modinfo -n "$1")" | basenc --base16 -w0)
}

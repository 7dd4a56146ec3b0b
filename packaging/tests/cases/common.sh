# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# Helpers for the scripts that run in a chroot or a guest.

set -e
export DEBIAN_FRONTEND=noninteractive
SHARE=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
RESULTS=/var/lib/trs/selftest
PACKAGES=(trs-dkms trs-utils trs-selftests)
MODULES=(trs_{transport,client,server,rdma,tcp})
# shellcheck source=packaging/tests/cases/check.sh
. "$SHARE/check.sh"
VERSION='' NEXT_VERSION=''
# shellcheck source=/dev/null
. "$SHARE/versions"

apt_get() { apt-get -qy -o Dpkg::Use-Pty=0 "$@"; }

# The cached system's package lists may name files that the archive has since replaced.
update_package_lists() { apt_get update; }

# publish_version VERSION: points apt at the local repository of that version
publish_version() {
	sed "s|^URIs:.*|URIs: file:$SHARE/deb-$1-1|" "$SHARE/deb-$1-1/trs.sources" \
		>/etc/apt/sources.list.d/trs.sources
	update_package_lists
}

install_trs() { apt_get --install-recommends install trs-dkms; }

# get_kernel_release PATTERN: the release of an installed kernel
get_kernel_release() { basename /lib/modules/"$1"*-amd64; }

# has_modules RELEASE VERSION
has_modules() {
	[[ $(modinfo -k "$1" -F version "${MODULES[@]}" | xargs) == "$2 $2 $2 $2 $2" ]]
}

# assert_result RELEASE LINE...
assert_result() {
	local line

	cat "$RESULTS/$1"
	for line in "${@:2}"; do
		grep -qx "$line" "$RESULTS/$1" || return
	done
}

get_srcversions() { modinfo -k "$1" -F srcversion "${MODULES[@]}" | paste -sd,; }

list_remaining_files() {
	find /lib/modules/ /usr/src /usr/libexec /var/lib/dkms /etc/systemd -name 'trs*'
	grep -l trs_client /lib/modules/*/modules.dep
}

# add_kernel RELEASE SED-SCRIPT: headers that contain only a changed configuration
add_kernel() {
	mkdir -p "/lib/modules/$1/build/include"
	sed "$2" "/lib/modules/$(get_kernel_release '')/build/.config" \
		>"/lib/modules/$1/build/.config"
}

add_unsupported_kernels() {
	add_kernel 5.10.0-old ''
	add_kernel 6.0.12-old ''
	add_kernel 6.1.0-no-rdma /CONFIG_INFINIBAND/d
}

add_admin_files() {
	echo metadata >/var/lib/trs/metadata
	echo setting >/etc/trs/setting
}

# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# Regular files that simulate sysfs and /etc/trs, and accumulate what trsctl writes to them.

export TRSCTL_ROOT=$SCRATCH/root LC_ALL=C
ROOT=$TRSCTL_ROOT
CLIENT=$ROOT$CLIENT SERVER=$ROOT$SERVER EXPORTS=$ROOT$EXPORTS ETC=$ROOT/etc/trs
KERNEL=$(uname -r)
UUID=0a1b2c3d-0000-4000-8000-00000000000f
PATH0=ip:192.0.2.2@ip:192.0.2.1 PATH1=ip:198.51.100.2@ip:198.51.100.1

clean_up_case() { rm -rf "$ROOT"; mkdir -p "$ROOT/run"; }

# write_files DIRECTORY NAME=VALUE...
write_files() {
	local pair

	mkdir -p "$1"
	for pair in "${@:2}"; do echo "${pair#*=}" >"$1/${pair%%=*}"; done
}

make_fake_path() {
	write_files "$1" state=connected health=ok hca_name=r0 hca_port=1 'cur_latency=25000 ns' \
		last_error= remove_path= disconnect= reconnect=
	write_files "$1/stats" 'rdma=1 4096 2 8192 3 4' 'reconnects=5 6' errors=7 reset_all= \
		totals=$'reads 10\nread_bytes 9007199254740991\nnew_count 11\ninflight 3'
}

make_fake_session() {
	write_files "$CLIENT/ctl" map_device= last_error=
	write_files "$CLIENT/$1" dialect=native dest_port=1234 key= "host_id=$UUID" \
		nr_poll_queues=0 'mpath_policy=min-inflight (MI: 1)' no_path_timeout=-1 \
		max_reconnect_attempts=-1 batch_window=1 heartbeat_timeout_ms=150 add_path=
	make_fake_path "$CLIENT/$1/paths/$PATH0"
	make_fake_path "$CLIENT/$1/paths/$PATH1"
}

# make_fake_disk DISK SESSION EXPORT
make_fake_disk() {
	write_files "$ROOT/sys/block/$1" size=2097152
	write_files "$ROOT/sys/block/$1/trs" "session=$2" "mapping_path=$3" state=open reason= \
		access_mode=rw host_disk=0 "wwid=$UUID" unmap_device= remap_device=
}

make_fake_export() {
	write_files "$SERVER/ctl" remove_export= last_error=
	write_files "$EXPORTS/$1" device=/dev/vg/vol "uuid=$UUID" size=1048576 access_mode=rw \
		rnbd=0 state=ok allow=ip:192.0.2.0/24 deny= revoke= \
		"clients=$UUID ${2-db1} s rw connected"
}

write_export_config() {
	mkdir -p "$ETC/exports.d"
	printf '%s\n' 'version = 1' 'device = /dev/vg/vol' "uuid = $UUID" 'device-id = none' "$@" \
		>"$ETC/exports.d/vol.conf"
}

# write_map_config NAME LINE...
write_map_config() {
	mkdir -p "$ETC/maps.d"
	printf '%s\n' "${@:2}" >"$ETC/maps.d/$1.conf"
}

# make_fake_modules KERNEL SRCVERSION [HAS-TLS]
make_fake_modules() {
	local dir=$ROOT/lib/modules/$1 name

	write_files "$dir" modules.order= modules.builtin= modules.builtin.modinfo=
	mkdir -p "$dir/kernel"
	for name in transport rdma tcp client server; do
		cc -c -xc -o "$dir/kernel/trs_$name.ko" - <<<"__attribute__((section(\".modinfo\")))
			const char info[] = \"version=$(<"$TOP/VERSION")\\0srcversion=$2$name\0tls=${3-no}\";"
	done
	depmod -b "$ROOT" "$1" 2>/dev/null
}

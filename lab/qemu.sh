# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2054,SC2154
# The virtual machines. lab/run supplies the settings, and the run's directory as the current directory.

# The first client has one serial controller for each remote guest, since a controller's control
# queue overflows at 32 ports. Ports 1 to 12 carry on_guest. On the first controller, 13 carries the
# host's commands and 14 the requests of labctl.
CALL_PORTS=12

# The last byte of each guest's addresses.
declare -A HOST_NUMBERS=([server]=1 [client]=2 [server2]=3 [client2]=4 [server3]=5 [client3]=6)

# The QEMU process of each running guest.
declare -A guest_pids=()

# QEMU 7.2 occasionally corrupts the flags around cmpxchg16b, hence -cx16. It emulates "rep movsb"
# a byte at a time, hence -erms and -fsrm, and crc32 a bit at a time, hence -sse4.2.
CPU=max,-erms,-fsrm,-cx16,-sse4.2

add_disk() { args+=(-drive "file=${1//,/,,},format=raw,if=none,id=$2,cache=unsafe,discard=unmap${3-}"
	-device "virtio-blk-pci,drive=$2,serial=$2"); }
add_share() { args+=(-virtfs "local,path=${1//,/,,},mount_tag=$2,security_model=none,multidevs=remap${3-}"); }

# add_port CONTROLLER NUMBER CHARDEV
add_port() { args+=(-chardev "$3,id=$1.$2" -device "virtserialport,bus=$1.0,chardev=$1.$2,nr=$2"); }

# add_serial_controller GUEST [SOCKET-OPTIONS]
add_serial_controller() {
	local n

	args+=(-device "virtio-serial-pci,id=$1,max_ports=15")
	for ((n = 1; n <= CALL_PORTS; n++)); do add_port "$1" "$n" "socket,path=$1.call.$n${2-}"; done
}

add_root() {
	if [[ $systemd ]]; then add_disk "$systemd/$1.img" root; else add_disk "$root/root.img" root ,snapshot=on; fi
}

add_links() {
	local n host=${HOST_NUMBERS[$1]} socket_options=''

	[[ ! $direct_links || $1 != client ]] || socket_options=,server=on
	for ((n = 0; n < links; n++)); do
		args+=(-netdev "stream,id=link$n,addr.type=unix,addr.path=link.$n.${direct_links:-$host}$socket_options"
			-device "virtio-net-pci,netdev=link$n,mac=02:00:00:00:1$n:0$host,host_mtu=9000,rx_queue_size=1024,speed=100000,duplex=full,romfile=")
	done
}

add_first_client_devices() {
	local guest

	for guest in "${remote_guests[@]}"; do add_serial_controller "$guest" ,server=on,wait=off; done
	# QEMU creates the sockets in this order, and the supervisor waits for "command".
	add_port server 13 socket,path=command,server=on,wait=off
	add_port server 14 pipe,path=host
	add_root client
}

add_remote_guest_devices() {
	add_serial_controller "$1"
	add_root "$1"
	if [[ $1 == server* ]]; then add_disk "$1-data.img" data; else add_disk "$1-config.img" config; fi
	add_disk "$1-state.img" state
}

# Prints NAME:HOST-NUMBER for each guest, separated by commas.
format_guest_list() {
	local guest

	for guest in "${remote_guests[@]}"; do printf %s "$guest:${HOST_NUMBERS[$guest]},"; done
	echo "client:${HOST_NUMBERS[client]}"
}

start_guest() {
	local args=() guest_memory=$memory cmdline

	[[ $1 != client* ]] || guest_memory=$client_memory
	[[ -p $1.monitor.in ]] || mkfifo "$1".monitor.{in,out}
	# The serial controllers come first, so that they are vport0, vport1 and so on.
	if [[ $1 == client ]]; then add_first_client_devices; else add_remote_guest_devices "$1"; fi
	add_links "$1"
	add_share "$TOP" checkout ,readonly=on
	add_share lib/modules modules ,readonly=on
	add_share "$out" out
	add_share "$trixie_programs" trixie ,readonly=on
	cmdline=(console=ttyS0 quiet panic=-1 oops=panic reboot=t mitigations=off nokaslr
		no_timer_check tsc=reliable "tsc_early_khz=$tsc_khz"
		unknown_nmi_panic net.ifnames=0 init_on_alloc=0 cryptomgr.notests
		"LAB_GUEST=$1" "LAB_HOST_NUMBERS=$(format_guest_list)" "LAB_DIRECT_LINKS=$direct_links"
		"LAB_KERNEL=$kernel_name" "LAB_LINKS=$links" "LAB_MTU=$mtu" "LAB_RDMA=$rdma" "$append")
	setpriv --pdeathsig KILL qemu-system-x86_64 -name "trs-$1" -nodefaults -display none \
		-machine q35,sata=off,smbus=off -no-reboot -monitor "pipe:$1.monitor" \
		-accel tcg,thread=multi -cpu "$CPU" -smp "$cpus,sockets=$cpus" -m "$guest_memory" \
		-kernel "$kernel_image" -initrd initramfs -append "${cmdline[*]}" \
		-chardev "file,id=console,path=${out//,/,,}/$1.console,append=on" -serial chardev:console \
		"${args[@]}" &>>"$out/$1.console" </dev/null &
	guest_pids[$1]=$!
}

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs the commands of docs/virtualisation.md, with libvirt and QEMU on two clients.
# stages: 6.12
# needs: --clients 2 --full-image

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "${0%/*}/../../lib/trsctl.sh"
# shellcheck source=selftests/lib/trsctl-guest.sh
. "${0%/*}/../../lib/trsctl-guest.sh"

CASE_TIMEOUT=900
GUIDE=/trs/docs/virtualisation.md
declare -A GUESTS=([storage]=server [kvm1]=client [kvm2]=client2)

# What libvirt-daemon-system would set up, less the services that the guests lack.
start_libvirt() {
	add_cleanup 'rm -rf /etc/libvirt/qemu /run/libvirt'
	useradd --system --user-group libvirt-qemu
	mkdir -p /etc/libvirt /var/{cache,lib,log}/libvirt/qemu
	printf '%s\n' 'user = "root"' 'group = "root"' 'security_driver = "none"' \
		'stdio_handler = "file"' 'cgroup_controllers = []' >/etc/libvirt/qemu.conf
	echo 'host_uuid_source = "machine-id"' >/etc/libvirt/libvirtd.conf
	# libvirt would probe this emulator too, which is slow.
	rm -f /usr/bin/qemu-system-i386
	libvirtd --daemon
	add_cleanup "kill $(</run/libvirtd.pid)"
	add_cleanup 'virsh -q destroy vm1'
	virsh -q version >/dev/null
}

# set_up_host NAME
set_up_host() {
	add_cleanup "hostname $HOSTNAME; rm -rf /etc/trs/* /run/trs /etc/hosts"
	hostname "$1"
	echo 'multi on' >/etc/host.conf
	printf '%s storage\n' "${SERVER_IP4[@]}" >/etc/hosts
	printf '%s\n' "${LAB_CLIENT_IP4%% *} kvm1" "${LAB_CLIENT2_IP4%% *} kvm2" >>/etc/hosts
	start_udev
	start_libvirt
}

set_up_ssh() {
	mkdir -p /root/.ssh
	add_cleanup rm -r /root/.ssh
	ssh-keygen -q -t ed25519 -N '' -f /root/.ssh/id_ed25519
	echo 'StrictHostKeyChecking accept-new' >/root/.ssh/config
	run_on_guest client2 "mkdir -p /root/.ssh /run/sshd
		echo '$(</root/.ssh/id_ed25519.pub)' >/root/.ssh/authorized_keys
		/usr/sbin/sshd -o UsePAM=no
		wait_until 10 attribute_matches /run/sshd.pid '?*'
		add_cleanup kill \$VALUE"
}

# The VM increments this only while its memory and its disk agree.
read_vm_counter() { VALUE=$(($(on_server od -An -tu4 -j512 -N4 /srv/vm1.raw))); }
vm_counter_exceeds() { sleep_seconds 1; read_vm_counter; ((VALUE > $1)); }
wait_for_vm_writes() { read_vm_counter; wait_until "$1" vm_counter_exceeds $((VALUE + 10)); }

# run_guide_section HEADING
run_guide_section() {
	local commands command host

	mapfile -t commands < <(sed -n "/^## $1/,/^## /{/^[a-z0-9]\+# /p}" $GUIDE)
	assert_true "${#commands[@]} > 0" "commands under '$1'"
	for command in "${commands[@]}"; do
		host=${command%%#*}
		start_clock
		run_on_guest "${GUESTS[$host]}" "cd $SCRATCH; ${command#*# }"
		read_clock
		echo "$command: $ELAPSED ms"
	done
}

test_from_export_to_live_migration() {
	require_guests client2
	run_on_guest client2 "$(declare -f start_udev start_libvirt set_up_host); set_up_host kvm2" &
	set_up_host kvm1
	wait "$!"
	set_up_ssh
	run_on_server "add_cleanup rm -rf /etc/trs /run/trs /srv/{template.*,vm1.raw}
		cp /trs/build/bin/boot-counter.img /srv/template.raw
		truncate -s 8M /srv/template.raw
		qemu-img convert -O qcow2 /srv/template.{raw,qcow2}"
	sed -n "/^<domain/,/^<.domain/{s/'kvm'/'qemu'/; s/'GiB'>2/'MiB'>16/; p}" $GUIDE \
		>"$SCRATCH/vm1.xml"

	run_guide_section 'Export the disk'
	run_guide_section 'Start the VM'
	wait_for_vm_writes 300
	assert_output 5 '*kvm1*' on_guest client2 trsctl map storage vm1
	run_guide_section 'Migrate it'
	wait_for_vm_writes 60

	assert_output 0 '' virsh -q list --all
	assert_output 0 'running*' on_guest client2 virsh domstate vm1
	run_on_server assert_attribute "$EXPORTS/vm1/clients" '+([^ ]) kvm2 +([^ ]) rw connected'
	run_on_guest client2 assert_attribute "$DISK/access_mode" rw
	file_is_absent /sys/block/trs0
	on_server trsctl status >/dev/null
}

run_tests

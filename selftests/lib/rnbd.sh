# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Mainline's RNBD server, in the lab.

# start_rnbd_server [RTRS-SERVER-OPTION...]: serves /dev/test-vol and /dev/test-two as vol and two.
start_rnbd_server() {
	[[ $LAB_RDMA == rxe ]] || skip_case "RTRS needs immediate data"
	run_on_server "make_disk vol; make_disk two
		mkdir $SCRATCH/rnbd
		add_cleanup rm -r $SCRATCH/rnbd
		ln -s /dev/test-vol $SCRATCH/rnbd/vol
		ln -s /dev/test-two $SCRATCH/rnbd/two
		modprobe rtrs-server sess_queue_depth=32 $*
		add_cleanup modprobe -r rnbd-server rtrs-server
		modprobe rnbd-server dev_search_path=$SCRATCH/rnbd
		add_cleanup control_disk vol release 1" &
	load_module trs_client
	wait "$!"
}

has_server_closed_path() { on_server test ! -e "/sys/class/rtrs-server/s/paths/$1"; }

cut_rnbd_link_under_load() {
	start_rnbd_server
	map_export vol
	use_round_robin
	start_load trs0 8 4K 16K
	cut_link 0
	wait_for_disconnected "$P0"
}

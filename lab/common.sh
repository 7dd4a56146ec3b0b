# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Shared functions of the lab's host scripts: logging, Debian packages, the cache and slots.

set -euo pipefail
shopt -s inherit_errexit

LAB=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck disable=SC2034
TOP=${LAB%/*}
CACHE=$(realpath -m "${TRS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/trs}")
PATH=$PATH:/usr/sbin:/sbin
mkdir -p "$CACHE/locks" "$CACHE/versions"

# A calling make's variables and job server must not reach the kernel's make.
unset MAKEFLAGS MFLAGS MAKELEVEL

log_message() { echo "lab: $*" >&2; }
die() { log_message "$@"; exit 125; }
compute_digest() { sha256sum | cut -c1-12; }
strip_comments() { sed 's/[[:space:]]*#.*//; /^$/d' "$@"; }

run_as_root() {
	if ((EUID)); then sudo "$@"; else "$@"; fi
}

run_apt_get() {
	run_as_root flock "$CACHE/locks/apt" env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq -o DPkg::Lock::Timeout=600 "$@" >&2 </dev/null
}

# Ignores unreachable mirrors: the following installation fails if it needs one.
update_package_lists() {
	[[ ! $(find "$CACHE" -maxdepth 1 -name apt-updated -mmin -30) ]] || return 0
	run_apt_get update || true
	touch "$CACHE/apt-updated"
}

are_packages_installed() {
	local states

	states=$(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>/dev/null) &&
		! grep -qvx installed <<<"$states"
}

need_packages() {
	are_packages_installed "$@" && return
	log_message "installing the missing packages among: $*"
	update_package_lists
	run_apt_get install -y --no-install-recommends -o Dpkg::Use-Pty=0 "$@" 2>"$CACHE/apt.log" ||
		die "could not install $*: $(tail "$CACHE/apt.log")"
}

get_candidate_version() { LC_ALL=C apt-cache policy "$1" | sed -n 's/^ *Candidate: \([0-9]\)/\1/p'; }

# Prints the version that apt would download. The result is cached until apt's lists change.
get_package_version() {
	local version_file=$CACHE/versions/$1 version

	if ! [[ $version_file -nt /var/lib/apt/lists ]]; then
		[[ -e $version_file ]] || update_package_lists
		version=$(get_candidate_version "$1")
		[[ $version ]] ||
			die "package $1 is not in apt's lists: the lab needs Debian 12 with its security archive"
		echo "$version" >"$version_file.$BASHPID"
		mv "$version_file.$BASHPID" "$version_file"
	fi
	cat "$version_file"
}

list_debian_sources() {
	# shellcheck disable=SC2016
	apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' \
		'Origin: Debian' 'Component: main' 'Identifier: Packages' | grep -v backports | sort -u
}

# unpack_packages PACKAGE...: extracts the packages into the current directory.
unpack_packages() {
	local deb

	apt-get -qq download "$@" ||
		{ echo "The package lists may be out of date: run apt-get update."; return 1; }
	for deb in *.deb; do
		dpkg-deb -x "$deb" .
		rm "$deb"
	done
}

# get_cache_entry NAME DESCRIPTION COMMAND...
# Prints the cache directory NAME, after running COMMAND in it unless that has already succeeded.
# Call it as a plain command or assignment: in a condition, bash ignores COMMAND's failures.
get_cache_entry() {
	local dir=$CACHE/$1 description=$2 lock job start=$SECONDS

	if ! [[ -e $dir/.complete ]]; then
		exec {lock}>"$CACHE/locks/$1"
		flock -n "$lock" ||
			{ log_message "waiting for another run to prepare $description"; flock "$lock"; }
		if ! [[ -e $dir/.complete ]]; then
			log_message "preparing $description (once; log in $dir.log)"
			rm -rf "$dir"
			mkdir "$dir"
			# A plain "&" would make the job ignore SIGINT.
			(trap - INT; cd "$dir"; "${@:3}"; touch .complete) &>"$dir.log" </dev/null &
			job=$!
			until timeout --foreground 30 tail -s 0.2 --pid="$job" -f /dev/null; do
				log_message "still preparing $description, $((SECONDS - start)) s so far"
			done
			wait "$job" || die "could not prepare $description:"$'\n'"$(tail -20 "$dir.log")"
		fi
		exec {lock}>&-
	fi
	echo "$dir"
}

# The holder of the queue lock acquires slots next, so that an exclusive run is not starved.
acquire_slots() {
	local slot_count=${TRS_LAB_SLOTS:-2} needed_count=1 n queue slot=() start=$SECONDS

	[[ ! ${exclusive-} ]] || needed_count=$slot_count
	for ((n = 0; n <= slot_count; n++)); do
		[[ -e /run/lock/trs-lab.$n ]] || touch "/run/lock/trs-lab.$n"
		exec {queue}<"/run/lock/trs-lab.$n"
		slot[n]=$queue
	done
	queue=${slot[0]}
	unset 'slot[0]'
	flock -w 3 "$queue" || { log_message "queueing for a free slot"; flock "$queue"; }
	while :; do
		for n in "${!slot[@]}"; do
			flock -n "${slot[n]}" || continue
			unset 'slot[n]'
			((--needed_count)) || { flock -u "$queue"; return; }
		done
		((SECONDS - start < 3)) ||
			{ log_message "waiting for a free slot"; start=$((SECONDS + 60)); }
		sleep 0.3
	done
}

# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Completion for trsctl. Commands and options come from its --help.

# Prints the names of the given files that exist, without ".conf".
_trsctl_list_names() {
	local file

	for file; do
		[[ -e $file ]] || continue
		file=${file##*/}
		[[ $file == ctl ]] || printf '%s\n' "${file%.conf}"
	done
}

# _trsctl_list_candidates PREVIOUS CURRENT [ARGUMENT...]
_trsctl_list_candidates() {
	local previous=$1 current=$2 root=${TRSCTL_ROOT-}
	local client=$root/sys/class/trs-client exports=$root/sys/class/trs-server/ctl/exports
	local policies='round-robin min-inflight min-latency'

	shift 2
	case $previous in
	--access-mode) printf '%s\n' ro rw migration shared; return ;;
	--policy) tr ' ' '\n' <<<"$policies"; return ;;
	--transport) printf '%s\n' rdma tcp any; return ;;
	--key) _trsctl_list_names "$root"/etc/trs/keys/*.conf; return ;;
	--session) _trsctl_list_names "$client"/*; return ;;
	--soft-roce) _trsctl_list_names "$root"/sys/class/net/*; return ;;
	esac
	if [[ $current == -* ]]; then
		trsctl "${@:1:1}" --help | grep -oE -- '--[a-z][a-z-]+'
		return
	fi
	case $#:${1-} in
	0:) trsctl --help | sed -n 's/^  \([a-z-]\+\) .*/\1/p' ;;
	1:unexport | 1:allow | 1:deny | 1:revoke | 1:readmit | 1:acknowledge) _trsctl_list_names "$exports"/* ;;
	1:clear-reservation) _trsctl_list_names "$exports"/* ;;
	2:export) compgen -f -- "${current:-/dev/}" ;;
	2:deny) cat "$exports/$2/allow" ;;
	2:revoke) echo all; cut -d ' ' -f 1 "$exports/$2/clients" ;;
	2:readmit) echo all; cat "$exports/$2/revoked" ;;
	1:listen) echo any ;;
	1:key) printf '%s\n' new import show remove list rotate retire ;;
	2:key | 3:key) _trsctl_list_names "$root"/etc/trs/keys/*.conf ;;
	1:map | 1:list | 1:doctor | 1:check-hardware) compgen -A hostname ;;
	1:unmap | 1:remap) _trsctl_list_names "$root"/sys/block/trs* ;;
	1:mirror) printf '%s\n' create start stop replace grow verify daemon ;;
	2:mirror) _trsctl_list_names "$root"/{etc/trs/mirrors.d,run/trs/mirrors}/*.conf | sort -u ;;
	3:mirror) sed -n 's/^leg = //p' "$root/run/trs/mirrors/$3.conf" ;;
	1:path) printf '%s\n' add remove disconnect reconnect set ;;
	2:path | 1:policy) _trsctl_list_names "$client"/* ;;
	1:set) _trsctl_list_names "$client"/* "$root"/sys/block/trs* "$exports"/* ;;
	1:stats) _trsctl_list_names "$client"/* "$exports"/* ;;
	1:status) _trsctl_list_names "$exports"/*; cat "$root"/sys/block/trs*/trs/mapping_path ;;
	*:path)
		_trsctl_list_names "$client/$3"/paths/* | sed 's/ip://g'
		[[ $2 == add ]] || printf '%s\n' rdma tcp
		;;
	2:policy) tr ' ' '\n' <<<"$policies" ;;
	1:apply) printf '%s\n' exports maps ;;
	esac
}

_trsctl() {
	local words word current='' previous arguments=() line=${COMP_LINE:0:COMP_POINT}

	# COMP_WORDS is split at ":" and "@" too, which addresses and session names contain.
	read -ra words <<<"$line"
	if [[ $line != *' ' ]]; then
		current=${words[-1]}
		unset 'words[-1]'
	fi
	previous=${words[-1]}
	for word in "${words[@]:1}"; do
		[[ $word == -* ]] || arguments+=("$word")
	done
	[[ ${arguments[0]-} != export ]] || compopt -o filenames 2>/dev/null
	COMPREPLY=()
	# Not compgen -W, which would expand names that came from other hosts.
	while IFS= read -r word; do
		[[ $word == "$current"* ]] || continue
		word=${word:${#current}-${#2}}
		[[ $word != *[^[:alnum:]@:%./_-]* ]] || printf -v word %q "$word"
		COMPREPLY+=("$word")
	done < <(_trsctl_list_candidates "$previous" "$current" "${arguments[@]}" 2>/dev/null)
}

complete -F _trsctl trsctl

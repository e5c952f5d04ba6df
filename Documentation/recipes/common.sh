# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# What the recipes share.

# await COMMAND...: waits for it to succeed, for up to five minutes.
await() {
	local deadline=$((SECONDS + 300))

	until "$@"; do
		if ((SECONDS > deadline)); then
			echo "${0##*/}: gave up waiting for: $*" >&2
			exit 1
		fi
		sleep 0.2
	done
}

# says PATTERN COMMAND...: whether its output matches.
says() {
	[[ $("${@:2}" 2>/dev/null) =~ $1 ]]
}

# interface_of DEVICE: the name of its first IPoIB interface.
interface_of() {
	local paths=("/sys/class/infiniband/$1/device/net"/*)

	echo "${paths[0]##*/}"
}

# on HOST COMMAND...: runs it in a namespace that the recipe "ipoib" made.
on() {
	ip netns exec "$@"
}

# cm_listens: whether a program on host1 listens through the connection manager.
cm_listens() {
	says 'state LISTEN' on host1 rdma resource show cm_id
}

# tcp_listens PORT [HOST]
tcp_listens() {
	says LISTEN ss ${2:+-N "$2"} -Htln "sport = $1"
}

# load_target MODULE...: a storage target's modules, and configfs, through which it is set up.
load_target() {
	modprobe -a "$@"
	mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
}

# add_scsi_lun TPG NAME FILE: makes the file LUN 0 of a target portal group, with model NAME.
add_scsi_lun() {
	local store=/sys/kernel/config/target/core/fileio_0/$2

	mkdir -p "$store" "$1/lun/lun_0"
	echo "fd_dev_name=$(realpath "$3"),fd_dev_size=$(stat -c %s "$3")" >"$store/control"
	echo "$2" >"$store/wwn/product_id"
	echo 1 >"$store/enable"
	ln -s "$store" "$1/lun/lun_0/disk"
}

# remove_scsi_lun TPG NAME
remove_scsi_lun() {
	rm "$1/lun/lun_0/disk"
	rmdir "$1/lun/lun_0" "/sys/kernel/config/target/core/fileio_0/$2"
}

# remove_scsi_target TPG: and its transport's directory, unless another target is in it.
remove_scsi_target() {
	rmdir "$1" "${1%/*}"
	rmdir --ignore-fail-on-non-empty "${1%/*/*}"
}

# disk_of MODEL: prints the block device of the disk with that model, and fails if there is none.
disk_of() {
	local path

	path=$(grep -ls "^$1 *\$" /dev/null /sys/block/*/device/model | grep -v 'nvme[0-9]*c') || return
	path=${path%/device/model}
	[[ -b /dev/${path##*/} ]] && echo "/dev/${path##*/}"
}

# dispatch ACTIONS [ACTION ARGUMENT...]: calls the function ACTION, one of those in "a|b|c".
dispatch() {
	if [[ ! ${2-} =~ ^($1)$ ]]; then
		echo "usage: ${0##*/} $1 [ARGUMENT...]" >&2
		exit 2
	fi
	# A server must not outlive a client that failed.
	trap '(($? == 0)) || stop_jobs' EXIT
	"${2//-/_}" "${@:3}"
}

stop_jobs() {
	jobs -p | xargs -r kill 2>/dev/null || true
}

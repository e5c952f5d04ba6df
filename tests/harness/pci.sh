# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# For tests of PCI functions. A FUNCTION is its address, and the first two adapters' are these.

PCI=/sys/bus/pci/devices
DRIVER=/sys/bus/pci/drivers/softib
PF0=0100:01:00.0
PF1=0101:01:00.0

# device_of FUNCTION, interface_of FUNCTION
device_of() {
	local all=("$PCI/$1"/infiniband/*)

	[[ -e ${all[0]} && ${#all[@]} == 1 ]] || fail "$1 has not one RDMA device: ${all[*]}"
	echo "${all[0]##*/}"
}

interface_of() {
	local all=("$PCI/$1"/net/*)

	[[ -e ${all[0]} && ${#all[@]} == 1 ]] || fail "$1 has not one interface: ${all[*]}"
	echo "${all[0]##*/}"
}

# vf_of FUNCTION NUMBER
vf_of() {
	basename "$(readlink "$PCI/$1/virtfn$2")"
}

# set_vfs FUNCTION COUNT
set_vfs() {
	echo "$2" >"$PCI/$1/sriov_numvfs"
}

rebind() {
	echo "$1" >$DRIVER/unbind
	echo "$1" >$DRIVER/bind
}

# start_pci_subnet OPTION...: the default fabric, with OpenSM on its first adapter.
start_pci_subnet() {
	modprobe softib
	softib up --no-sm "$@"
	start_sm "$(device_of $PF0)"
	wait_active
}

words_sent_by() {
	cat "$(port_dir "$1")/counters/port_xmit_data"
}

# has_sent_more DEVICE WORDS: a condition.
has_sent_more() {
	(($(words_sent_by "$1") - $2 > 100000))
}

# start_stream SERVER_DEVICE CLIENT_DEVICE: RDMA writes, until stop_stream.
start_stream() {
	local before options=(-F -s 65536 -t 4 -u 12 -D 900)

	before=$(words_sent_by "$2")
	start_server "$1" ib_write_bw "${options[@]}"
	nice -n 19 ib_write_bw "${options[@]}" -d "$2" 127.0.0.1 >client.out 2>&1 &
	CLIENT_PID=$!
	eventually has_sent_more "$2" "$before"
}

stop_stream() {
	kill -KILL "$CLIENT_PID" "$SERVER_PID" 2>/dev/null || true
	wait "$CLIENT_PID" "$SERVER_PID" || true
}

# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Processes, devices, fabrics and modules going away under traffic. What is checked above all is
# that nothing hangs, and that the kernel reports no fault and no leak.
# shellcheck source=../harness/workload.sh
. "$TOP/tests/harness/workload.sh"
runs_on debug
long_tests test_{load,detach,link_flaps}_under_all_traffic test_rdma_rxe_comes_and_goes
time_limit 120
time_limit 400 test_load_and_unload_cycles

tear_down_file() {
	[[ ! -e /sys/kernel/config/nvmet/ports/4420 ]] || recipe nvme down
	if prints '^100:' ip rule; then
		ip rule flush
		ip rule add priority 32766 lookup main
		prints '^0:' ip rule || ip rule add priority 0 lookup local
	fi
	modprobe -rq nvme-rdma nvmet-rdma ib_ipoib || true
}

sent_words() {
	cat /sys/class/infiniband/softib0/ports/1/counters/port_xmit_data
}

# has_sent_since WORDS: a condition.
has_sent_since() {
	(($(sent_words) - $1 > 200000))
}

# start_user_traffic [BYTES]: it yields, or the slow kernel would get little else done.
start_user_traffic() {
	local before options=(-F -s "${1:-65536}" -t 4 -u 12 -D 900)

	before=$(sent_words)
	start_server softib1 ib_write_bw "${options[@]}"
	nice -n 19 ib_write_bw "${options[@]}" -d softib0 127.0.0.1 >client.out 2>&1 &
	CLIENT_PID=$!
	eventually has_sent_since "$before"
}

stop_user_traffic() {
	kill -KILL "$CLIENT_PID" "$SERVER_PID" 2>/dev/null || true
	wait "$CLIENT_PID" "$SERVER_PID" || true
}

start_all_traffic() {
	local disk

	start_subnet
	recipe ipoib-routed up
	truncate -s 100G image
	disk=$(recipe nvme up image 2>/dev/null)
	nice -n 19 dd if="$disk" of=/dev/null bs=4k iflag=direct status=none 2>/dev/null &
	nice -n 19 ping -q -i 0.05 -s 8000 192.0.2.2 &>/dev/null &
	start_user_traffic
	ibv_asyncwatch -d softib1 >events &
	eventually grep -q 'async event FD' events
}

expect_fatal_event() {
	eventually grep -q IBV_EVENT_DEVICE_FATAL events
	recipe nvme down >/dev/null
}

test_kill_in_mid_transfer() {
	local victim

	start_subnet
	for victim in CLIENT_PID SERVER_PID; do
		# So long that a worker takes each over.
		start_user_traffic 8388608
		kill -KILL "${!victim}"
		wait "${!victim}" || true
		stop_user_traffic
		expect_no_match "$(rdma resource show qp)" 'type RC'
	done
}

test_load_under_all_traffic() {
	start_all_traffic
	softib generate fat-tree --radix 4 | softib load -
	expect_fatal_event
	stop_user_traffic
	expect_working_again
}

test_rmmod_with_programs_open() {
	start_subnet
	start_user_traffic
	ibv_asyncwatch -d softib1 >events &
	eventually grep -q 'async event FD' events
	rmmod softib
	eventually grep -q IBV_EVENT_DEVICE_FATAL events
}

test_detach_under_all_traffic() {
	local guid

	start_all_traffic
	guid=$(node_guid_of softib1)
	softib detach softib1
	expect_fatal_event
	stop_user_traffic
	softib attach "$guid"
	expect_working_again
}

test_link_flaps_under_all_traffic() {
	local port before

	start_all_traffic
	for port in softib{0,1,0,1,0,1}; do
		softib link "$port" down
		softib link "$port" up
		sleep 1
	done
	wait_active
	stop_user_traffic
	before=$(sent_words)
	eventually has_sent_since "$before"
	eventually prints live cat /sys/class/nvme/nvme0/state
}

test_rdma_rxe_comes_and_goes() {
	local guids

	start_all_traffic
	guids=("$(node_guid_of softib0)" "$(node_guid_of softib1)")
	modprobe rdma_rxe
	rmmod rdma_rxe
	expect_fatal_event
	stop_user_traffic
	softib attach "${guids[0]}"
	softib attach "${guids[1]}"
	expect_working_again
}

test_load_and_unload_cycles() {
	local cycle cycles=3 module

	[[ ! $LONG ]] || cycles=200
	modprobe softib hcas=0
	module=$(modinfo -n softib)
	for ((cycle = 0; cycle < cycles; cycle++)); do
		busybox rmmod softib
		busybox insmod "$module" hcas=1
		test -d /sys/class/infiniband/softib0
	done
	rmmod softib
	expect_no_match "$(ls /sys/class/infiniband{,_verbs,_mad} /sys/devices/platform)" 'softib|umad|uverbs'
	expect_no_match "$(</proc/vmallocinfo)" softib
}

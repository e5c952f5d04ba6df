# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# perftest beside Soft-RoCE, and the floors. softib1 is one switch from softib0, and softib2 five.
# shellcheck source=../soft_roce.sh
. "$TOP/tools/bench/soft_roce.sh"

set_up() {
	modprobe softib hcas=0
	softib load - --attach a,b,c &>/dev/null <<-END
		Switch 3 "s1"
		[1] "a"[1]
		[2] "s2"[1]
		[3] "b"[1]
		Switch 2 "s2"
		[2] "s3"[1]
		Switch 2 "s3"
		[2] "s4"[1]
		Switch 2 "s4"
		[2] "s5"[1]
		Switch 2 "s5"
		[2] "c"[1]
		Hca 1 "a"
		Hca 1 "b"
		Hca 1 "c"
	END
	start_sm softib0 --sweep 0
	wait_active
	add_soft_roce
	add_soft_roce_pair
	insmod "$TOP/build/bench/floor/copy_floor.ko"
}

# perftest COLUMN SERVER CLIENT PROGRAM ARGUMENT...: each end has a CPU of its own.
perftest() {
	start_server "$2" taskset -c 0 "${@:4}" -F -m 4096
	timeout 120 taskset -c 1 "${@:4}" -F -m 4096 -d "$3" 127.0.0.1 >client.out 2>&1 || fail "$(<client.out)"
	wait "$SERVER_PID"
	column "$1"
}

# compare MEASURE COLUMN OUR_COUNT THEIR_COUNT PROGRAM ARGUMENT...: the counts are of iterations.
compare() {
	sample "$1" softib perftest "$2" softib1 softib0 "${@:5}" -n "$3"
	sample "$1" soft-roce-one-device perftest "$2" rxe0 rxe0 "${@:5}" -n "$4" -x 1
	sample "$1" soft-roce-two-devices perftest "$2" rxe2 rxe1 "${@:5}" -n "$4" -x 1
}

# floor PAGES
floor() {
	echo "$1" >/sys/module/copy_floor/parameters/measure
	cat /sys/module/copy_floor/parameters/measure
}

run_round() {
	local verb list write=(ib_write_bw -N -s 65536)

	for verb in send write read; do
		compare ${verb}_latency 5 10000 1500 ib_${verb}_lat -s 2
		compare ${verb}_64k 4 10000 300 ib_${verb}_bw -N -s 65536
		compare ${verb}_1m 4 600 20 ib_${verb}_bw -N -s 1048576 -t 16
		sample ${verb}_1m floor floor 256
	done
	sample floor_64k floor floor 16
	compare rate 5 50000 8000 ib_write_bw -N -s 8
	sample rate uc perftest 5 softib1 softib0 ib_write_bw -N -s 8 -c UC -n 50000
	for list in 16 64; do
		compare list_$list 5 128000 16000 ib_write_bw -N -s 8 --post_list $list
	done
	sample five_hops softib perftest 4 softib2 softib0 "${write[@]}" -n 10000
	sample many_qps softib perftest 4 softib1 softib0 "${write[@]}" -q 1000 -t 10 -n 20
	sample many_qps floor floor 16000
	softib fault softib0/1 --loss 0.1%
	sample lossy softib perftest 4 softib1 softib0 "${write[@]}" -n 10000
	softib fault softib0/1 --clear
	"$TOP/build/host/tools/bench/bench_verbs"
}

# profile MEASURE PROGRAM ARGUMENT...: of the client.
profile() {
	start_profile -C 1
	perftest 4 softib1 softib0 "${@:2}" -N >/dev/null
	stop_profile
	print_profile "$1"
}

finish() {
	local verb

	profile rate ib_write_bw -s 8 -n 200000
	for verb in send write read; do
		profile ${verb}_1m ib_${verb}_bw -s 1048576 -t 16 -n 4000
	done
}

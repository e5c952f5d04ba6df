# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Programs that use libibumad: on each port, and with long answers.
runs_on native native-latest default
time_limit 120
slow_in_vm test_a_long_sa_answer_arrives_whole

test_each_port_of_a_ca_can_be_the_callers() {
	local port

	start_fabric hcas=0
	softib load - --attach small,big <<-'END'
		Switch 8 "leaf"
		[1] "big"[1]
		[2] "big"[2]
		[4] "big"[4]
		[8] "small"[1]

		Hca 4 "big"
		[1] "leaf"[1]
		[2] "leaf"[2]
		[4] "leaf"[4]

		Hca 1 "small"
		[1] "leaf"[8]
	END
	start_sm softib0
	wait_active softib1/{1,2,4}
	expect_output 'Number of ports: 4$' ibstat softib1
	port_is DOWN softib1/3
	for port in 1 2 4; do
		expect_output "^LocalPort:\.+$port\$" smpquery -C softib1 -P $port -D nodeinfo 0,$port
		expect_output "port_guid\.+$(port_guid_of softib1/$port)" \
			saquery -C softib1 -P $port "$(lid_of softib1/$port)"
	done
}

# There is a path record for each pair of 44 ports.
test_a_long_sa_answer_arrives_whole() {
	local device

	start_fabric hcas=0
	softib generate fat-tree --radix 8 | softib load - --attach host1,host32
	start_sm softib0
	wait_active
	for device in softib0 softib1; do
		saquery -C $device -t 10000 PR >paths
		expect_equal "$(grep -E '[sd]lid' paths | paste - - | sort -u | wc -l)" $((44 * 44))
	done
}

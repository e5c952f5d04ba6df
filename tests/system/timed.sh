# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2016
# A timed fabric under stock OpenSM: "softib traffic", QoS, deadlock and congestion control.
runs_on native
time_limit 120

# The parking lot of Gran et al.
write_parking_lot() {
	local host

	{
		echo 'Switch 8 "left"'
		for host in 1 2 3; do echo "[$host] \"h$host\"[1] 4xDDR"; done
		printf '[8] "right"[8] 4xQDR\n\nSwitch 8 "right"\n'
		for host in 4 5 6 7; do echo "[$host] \"h$host\"[1] 4xDDR"; done
	} >lot.topo
}

LOT=(h6:h5 h7:h5 h2:h5 h3:h5)

write_ring() {
	local i

	for i in 0 1 2 3 4; do
		printf 'Switch 3 "s%s"\n[1] "s%s"[2]\n[3] "h%s"[1]\n\n' $i $(((i + 1) % 5)) $i
	done >ring.topo
}

RING=(h0:h2 h1:h3 h2:h4 h3:h0 h4:h1)

# up_with FILE [OPTION...]: OpenSM's settings come from standard input.
up_with() {
	cat >opensm.conf
	start_fabric hcas=0
	softib up "$1" --timed --sm-config opensm.conf "${@:2}" >/dev/null
}

# expect_figures FILTER: of traffic.json, in which rates are parts of a DDR link.
expect_figures() {
	jq -e 'def near(a; b): (a / b - 1 | fabs) < 0.02;
		[.flows[].gbps / (16 * 4096 / 4122)] as $rates | '"$1" traffic.json >/dev/null ||
		fail "not so: $1"$'\n'"$(<traffic.json)"
}

test_the_parking_lot_has_a_victim_but_not_on_another_lane() {
	write_parking_lot
	up_with lot.topo </dev/null
	softib traffic "${LOT[@]}" h1:h4 --for 10ms --json >traffic.json
	expect_figures '[$rates, [3, 3, 6, 6, 6]] | transpose | all(near(.[0]; 1 / .[1]))'
	expect_figures '.deadlock == false and .flows[4].from == "h1" and .flows[4].to == "h4"'
	expect_figures '[.roots[] | [.node, .port]] == [["right", 5]] and near(.waiting[0].share; 5 / 6)'
	expect_match "$(softib draw)" 'root, queued 100%' 'waits 75%'
	expect_no_match "$(softib draw --layout tiers)" waits
	expect_output 'waits 75%' softib draw --layout tiers --congestion
	expect_output 'PortXmitWait:\.+18[0-9]{5}$' perfquery "$(softib show left --json | jq '.ports[0].lid')" 8
	expect_match "$(softib traffic "${LOT[@]}" h1:h4)" '^h1 +h4 +0 +2\.6[0-9] ' '^left/8 +right/8 +75%$' \
		'^5 flows for 10ms: 18\.5[0-9] Gb/s in all'

	softib traffic "${LOT[@]}" h1:h4:1 --for 10ms --json >traffic.json
	expect_figures 'near($rates[4]; 1)'
}

test_opensms_weights_of_three_to_one_give_those_shares() {
	write_parking_lot
	up_with lot.topo <<-END
		qos TRUE
		qos_vlarb_high 0:0
		qos_vlarb_low 0:192,1:64
	END
	softib traffic h6:h5:0 h7:h5:1 --for 10ms --json >traffic.json
	expect_figures 'near($rates[0]; 3 / 4) and near($rates[1]; 1 / 4)'
}

test_congestion_control_as_opensm_sets_it_frees_the_victim() {
	local host switch

	write_parking_lot
	up_with lot.topo <<-END
		congestion_control TRUE
		cc_sw_cong_setting_control_map 0x15
		cc_sw_cong_setting_threshold 0x0F
		cc_sw_cong_setting_packet_size 8
		cc_sw_cong_setting_marking_rate 1
		cc_ca_cong_setting_control_map 0x0001
		cc_ca_cong_setting_ccti_timer 0 150
		cc_ca_cong_setting_ccti_increase 0 1
		cc_ca_cong_setting_trigger_threshold 0 2
		cc_cct $(seq -s , -f 3:%g 0 127)
	END
	host=$(softib show h7 --json | jq '.ports[0].lid')
	switch=$(softib show right --json | jq '.ports[0].lid')
	softib traffic "${LOT[@]}" h1:h4 --for 100ms --json >traffic.json
	expect_figures '$rates[4] > 0.8 and ($rates[:4] | max < 1.2 * min and add > 0.9)'

	expect_match "$(ibccquery SwitchCongestionSetting "$switch")" '^Threshold:\.+0x0f$' \
		'^Packet_Size:\.+8$' '^Marking_Rate:\.+1$'
	expect_match "$(ibccquery CACongestionSetting "$host")" '^CCTI_Timer:\.+150$' '^CCTI_Increase:\.+1$'
	expect_match "$(ibccquery CongestionControlTable "$host")" '^CCTI_Limit:\.+127$' \
		'^CCT_Shift:\.+3$' '^CCT_Multiplier:\.+127$'
	expect_output '^ControlTableCap:\.+2$' ibccquery CongestionInfo "$host"
	expect_output "^Remote_LID_CN_Entry:\.+$(softib show h5 --json | jq '.ports[0].lid')\$" \
		ibccquery CongestionLog "$host"
	expect_output '^LogEventsCounter:\.+[1-9]' ibccquery CongestionLog "$switch"
	expect_output '^Timestamp:\.+9[0-9]{4}$' ibccquery Timestamp "$switch"
	expect_output "^PortPktRcvBECN:\.+$(jq '.flows[1].cnps' traffic.json)\$" perfquery --rcvcc "$host" 1

	ibccconfig SwitchPortCongestionSetting "$switch" 5 1 0 0 8 1
	expect_output '^Threshold:\.+0x00$' ibccquery SwitchPortCongestionSetting "$switch" 5
	softib traffic "${LOT[@]}" h1:h4 --for 10ms --json >traffic.json
	expect_figures '$rates[4] < 0.2'
}

test_a_ring_deadlocks_under_minhop_as_routes_foretells() {
	local lid

	write_ring
	up_with ring.topo </dev/null
	expect_failure 'credit loop' softib routes
	softib traffic "${RING[@]}" --for 10ms --json >traffic.json
	expect_figures '.deadlock and ($rates | add) == 0'
	expect_equal "$(jq -c '[.ring[] | "\(.node)/\(.port)"] | sort' traffic.json)" \
		'["s0/1","s1/1","s2/1","s3/1","s4/1"]'
	expect_match "$(softib why)" \
		'deadlock at s4/1: VL 0 is in a credit loop of 5 cables, and waits for s0/1$'

	expect_output '^Deadlock after .*, in a credit loop of 5 cables:$' softib traffic "${RING[@]}" --for 3s
	expect_match "$(softib why)" 'deadlock at s0/1' 'dropped at s[0-4]/1: .*head-of-queue lifetime'
	lid=$(softib why --json | jq -r 'first(.counts[] | select(.reason == "head_of_queue")).node')
	lid=$(softib show "$lid" --json | jq '.ports[0].lid')
	expect_output '^PortSwHOQLifetimeLimitDiscards:\.+[1-9]' perfquery -D "$lid" 1
}

test_a_ring_does_not_deadlock_under_updn() {
	write_ring
	start_fabric hcas=0
	softib load ring.topo --timed >/dev/null
	softib show s0 --json | jq -r .guid >roots
	start_sm softib0 -R updn,no_fallback -a roots
	softib wait
	expect_output 'No credit loop' softib routes
	softib traffic "${RING[@]}" --for 10ms --json >traffic.json
	expect_figures '.deadlock == false and ($rates | min) > 1'
	softib traffic --pattern all-to-all --for 10ms --json >traffic.json
	expect_figures '.deadlock == false and ($rates | length == 20 and min > 0)'
}

test_patterns_and_their_seeds() {
	local first

	softib generate fat-tree --radix 8 --levels 2 --speed DDR >tree.topo
	up_with tree.topo </dev/null
	softib traffic --pattern incast --hosts 'host[1-4]' --json >traffic.json
	expect_figures '[.flows[].to] == ["host1", "host1", "host1"] and ($rates | all(near(.; 1 / 3)))'
	softib traffic --pattern ring-all-reduce --rate 4 --size 1024 --json >traffic.json
	expect_figures '.flows | length == 32 and all(near(.gbps; 4))'
	softib traffic --pattern permutation --seed 3 --for 1ms --json >traffic.json
	expect_figures '([.flows[].to] | unique | length) == 32 and all(.flows[]; .from != .to)'
	first=$(jq -c .flows traffic.json)
	[[ $(softib traffic --pattern permutation --for 1ms --json | jq -c .flows) != "$first" ]]
	expect_equal "$(softib traffic --pattern permutation --seed 3 --for 1ms --json | jq -c .flows)" "$first"
}

test_the_options_are_shown_saved_and_kept_by_an_update() {
	start_fabric
	expect_failure 'load it with --timed' softib traffic softib0:softib1
	expect_failure '--slowdown needs --timed' softib up --slowdown 10
	softib up --timed --slowdown 10 --credits 200 --cable-latency 1us >/dev/null
	expect_output '^Timed: .*slowdown of 10' softib show
	softib save --all saved.topo
	softib load saved.topo >/dev/null
	expect_equal "$(softib show --json | jq -c '.timed | [.slowdown, .credits, .cable_ns, .switch_ns]')" \
		'[10,200,1000,100]'
	softib load saved.topo --update
	expect_failure "can't be set while the fabric runs" softib load saved.topo --update --timed --credits 300
	softib up >/dev/null
	expect_failure 'SL is a number from 0 to 15' softib traffic softib0:softib1:16
	expect_failure 'did you mean' softib traffic softib0:softibb1
	expect_failure 'FROM:TO' softib traffic softib0

	# No machine keeps up with a slowdown of 1 and packets this short.
	softib up --timed --slowdown 1 >/dev/null
	timeout -s INT --preserve-status 1 softib traffic "lid:$(lid_of softib0):softib1:2" --size 8 --for 1h >report
	expect_output '^1 flow for [0-9.]+[mu]?s: ' cat report
	expect_output 'has waited .* for this machine' softib show
}

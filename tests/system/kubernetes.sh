# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# What k8s-rdma-shared-dev-plugin, sriov-network-device-plugin and ib-sriov-cni do to a node, in
# their order. A pod is a network namespace.
# shellcheck source=../harness/pci.sh
. "$TOP/tests/harness/pci.sh"
time_limit 180

tear_down_file() {
	ip -all netns delete
	eventually rdma system set netns shared
	eventually modprobe -rq ib_ipoib
}

# Both plugins keep a network function that has a driver, these three nodes and an InfiniBand link.
rdma_functions() {
	local function kind node

	for function in "$PCI"/*; do
		[[ $(<"$function/class") == 0x02* && -d $function/infiniband ]] || continue
		expect_equal "$(basename "$(readlink "$function/driver")")" softib
		for kind in infiniband_verbs/uverbs infiniband_mad/umad; do
			node=$(grep -lx "$(device_of "${function##*/}")" /sys/class/$kind*/ibdev)
			node=${node%/ibdev}
			[[ -c /dev/infiniband/${node##*/} && -c /dev/infiniband/rdma_cm ]] || fail "no $node"
		done
		expect_output link/infiniband ip link show "$(interface_of "${function##*/}")"
		echo "${function##*/}"
	done
}

# The SR-IOV plugin leaves out an adapter that has VFs, and offers those with their PF and P_Key.
sriov_resources() {
	local function

	for function in $(rdma_functions); do
		if [[ -e $PCI/$function/physfn ]]; then
			echo "$function $(interface_of "$function/physfn")" \
				"$(<"$(port_dir "$(device_of "$function")")/pkeys/0")"
		elif [[ $(<"$PCI/$function/sriov_numvfs") == 0 ]]; then
			echo "$function"
		fi
	done
}

guid_in_address_of() {
	cut -c 37- "/sys/class/net/$1/address"
}

# give_guid PF NUMBER GUID
give_guid() {
	ip link set "$(interface_of "$1")" vf "$2" node_guid "$3"
	ip link set "$(interface_of "$1")" vf "$2" port_guid "$3"
	rebind "$(vf_of "$1" "$2")"
}

# cni_add POD PF NUMBER GUID ADDRESS
cni_add() {
	local vf name

	vf=$(vf_of "$2" "$3")
	name=$(interface_of "$vf")
	echo "$name $(guid_in_address_of "$name") $(device_of "$vf")" >"$1.conf"
	expect_output 'netns exclusive' rdma system
	ip link set "$(interface_of "$2")" vf "$3" state enable
	give_guid "$2" "$3" "$4"
	expect_equal "$(guid_in_address_of "$(interface_of "$vf")")" "$4"
	expect_equal "$(node_guid_of "$(device_of "$vf")")" "0x${4//:/}"

	rdma dev set "$(device_of "$vf")" netns "$1"
	name=$(interface_of "$vf")
	ip link set "$name" down
	ip link set "$name" name vfdev
	ip link set vfdev netns "$1"
	ip -n "$1" link set vfdev name net1
	ip -n "$1" link set net1 up
	ip -n "$1" address add "$5/24" dev net1
}

# cni_del POD PF NUMBER
cni_del() {
	local name guid device

	read -r name guid device <"$1.conf"
	ip -n "$1" link set net1 down
	ip -n "$1" link set net1 name "$name"
	ip -n "$1" link set "$name" netns $$
	ip netns exec "$1" rdma dev set "$device" netns first
	ip link set "$(interface_of "$2")" vf "$3" state auto
	give_guid "$2" "$3" "$guid"
	expect_equal "$(guid_in_address_of "$(interface_of "$(vf_of "$2" "$3")")")" "$guid"
}

# partition PARTITION_OF_A PARTITION_OF_B: as ib-kubernetes has the subnet manager set them.
partition() {
	cat >partitions.conf <<-END
		Default=0x7fff, ipoib : ALL=limited, SELF=full;
		a=$1, ipoib, indx0 : 0x060000000000000a=full;
		b=$2, ipoib, indx0 : 0x060000000000000b=full;
	END
}

has_carrier() {
	prints LOWER_UP ip -n "$1" link show net1
}

pods_can_ping() {
	ip netns exec a ping -q -c 1 -W 1 192.0.2.2 >/dev/null
}

test_pods_get_virtual_functions_and_give_them_back() {
	local a b pf

	modprobe -a softib ib_ipoib rdma_ucm
	eventually rdma system set netns exclusive
	softib up --no-sm --vfs 4
	partition 0x10 0x10
	start_sm softib0 -P "$PWD/partitions.conf"
	expect_equal "$(rdma_functions | xargs)" "$PF0 $PF1"
	expect_equal "$(<$PCI/$PF1/sriov_totalvfs)" 4

	set_vfs $PF1 2
	a=$(vf_of $PF1 0) b=$(vf_of $PF1 1) pf=$(interface_of $PF1)
	wait_active
	expect_equal "$(sriov_resources | xargs)" "$PF0 $a $pf 0x7fff $b $pf 0x7fff"

	ip netns attach first $$
	ip netns add a
	ip netns add b
	cni_add a $PF1 0 06:00:00:00:00:00:00:0a 192.0.2.1
	cni_add b $PF1 1 06:00:00:00:00:00:00:0b 192.0.2.2
	expect_output 'vf 1 .*NODE_GUID 06:00:00:00:00:00:00:0b.*link-state enable' ip link show "$pf"
	expect_equal "$(ibstat -l | xargs), $(ip netns exec b ibstat -l)" 'softib0 softib1, softib3'
	eventually pods_can_ping
	ip netns exec b rping -s -a 192.0.2.2 -V -C 10 &
	eventually prints LISTEN ip netns exec b rdma resource show cm_id
	ip netns exec a rping -c -a 192.0.2.2 -V -C 10
	wait $!

	ip link set "$pf" vf 1 state disable
	eventually prints 'state DOWN' ip netns exec b rdma link
	ip link set "$pf" vf 1 state enable
	eventually pods_can_ping

	partition 0x10 0x20
	kill -HUP "$(sm_pid)"
	eventually prints 0x8020 ip netns exec b cat /sys/class/net/net1/pkey
	eventually has_carrier a
	eventually has_carrier b
	! pods_can_ping || fail "a ping has left its partition"
	expect_failure . softib ping softib2 softib3 --attempts 1

	cni_del a $PF1 0
	cni_del b $PF1 1
	wait_active
	expect_equal "$(sriov_resources | xargs)" "$PF0 $a $pf 0x7fff $b $pf 0x7fff"
	set_vfs $PF1 0
	expect_equal "$(sriov_resources | xargs)" "$PF0 $PF1"
	expect_no_match "$(softib show)" '^VF'
}

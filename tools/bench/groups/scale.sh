# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Fat trees of about 4,000 and 40,000 nodes. The samples are for each thousand nodes.
# shellcheck source=../kernel_memory.sh
. "$TOP/tools/bench/kernel_memory.sh"
declare -A radixes=([small]=24 [large]=52) nodes

set_up() {
	local size

	for size in small large; do
		softib generate fat-tree --radix "${radixes[$size]}" --levels 3 >$size.topo
		nodes[$size]=$(grep -Ec '^(Switch|Ca)\b' $size.topo)
	done
}

# for_each_thousand SIZE COMMAND...
for_each_thousand() {
	"${@:2}" | awk -v nodes="${nodes[$1]}" '{ printf "%f\n", $1 * 1000 / nodes }'
}

run_round() {
	local size

	for size in small large; do
		modprobe softib hcas=0
		sample scale_time $size for_each_thousand $size seconds_for softib load $size.topo
		sample scale_memory $size for_each_thousand $size freed_mib
	done
}

finish() {
	rm {small,large}.topo
}

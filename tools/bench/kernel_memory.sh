# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# For the groups that measure a fabric's memory.

# Large blocks come straight from the page allocator, so only the free pages show them all.
# Those include the pages on each CPU's own list.
free_kib() {
	sleep 0.5
	awk '$1 == "count:" { pages += $2 } $1 == "pages" && $2 == "free" { pages += $3 }
		END { print pages * 4 }' /proc/zoneinfo
}

# Removes the module, and prints the MiB that this frees.
freed_mib() {
	local before after

	before=$(free_kib)
	rmmod softib
	after=$(free_kib)
	awk "BEGIN { print ($after - $before) / 1024 }"
}

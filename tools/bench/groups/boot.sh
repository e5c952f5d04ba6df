# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# What softib-vm adds to a command's own time.

boot() {
	"$TOP/tools/vm/softib-vm" --timeout 120 -- true </dev/null 2>errors || fail "$(<errors)"
}

# The first run may have something to fetch or build.
set_up() {
	boot
}

run_round() {
	sample boot softib seconds_for boot
}

finish() {
	:
}

# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# For the files of tests/vm, which run on the host, each test in a new directory.

vm() {
	"$TOP/tools/vm/run" "${VM_OPTIONS[@]}" "$@"
}

# expect_status STATUS COMMAND...: the command's streams go to the files out and err.
expect_status() {
	local status=0

	"${@:2}" >out 2>err || status=$?
	((status == $1)) || fail "expected status $1, got $status:"$'\n'"$(cat out err)"
}

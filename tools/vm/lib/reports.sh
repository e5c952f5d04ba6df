# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Recognises the kernel's reports of its own faults, on the host and in the VM.

# Filters a kernel log, keeping everything from its first report on. Fails if it has none.
kernel_reports() {
	local start='WARNING:|BUG:|UBSAN:|Oops|kernel BUG|Kernel panic|general protection fault'

	start+='|-+\[ cut here|Call Trace:|INFO: (task|trying)|rcu: INFO:|watchdog: BUG'
	start+='|kmemleak: [0-9]+ new suspected'
	tr -d '\r' | sed -nE "/^(\[[^]]*\] ?)*($start)/,\$p" | grep ''
}

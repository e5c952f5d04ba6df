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

# QEMU before 8.1 may go on running code that the kernel has just patched, breakpoint and all.
EMULATOR_FAILURE='Oops: int3|\] int3: 0000'

# emulator_failed CONSOLE...
emulator_failed() {
	grep -Eqs "$EMULATOR_FAILURE" "$@"
}

# Filters a kernel log, leaving out such a crash if softib was not even loaded.
without_emulator_failures() {
	START=$EMULATOR_FAILURE awk '
		$0 ~ ENVIRON["START"] { inside = 1 }
		!inside { print; next }
		{ crash = crash $0 "\n" }
		/Kernel Offset:/ { if (crash ~ /linked in:.* softib/) printf "%s", crash; inside = 0; crash = "" }
		END { printf "%s", crash }'
}

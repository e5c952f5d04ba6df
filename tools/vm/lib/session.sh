# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2154
# A run from start to end: builds, boots, relays the command's streams and gives its status.
# The serial port carries only the kernel's log; each stream and the status have a virtio port.

# shellcheck source=build.sh
. "$TOP/tools/vm/lib/build.sh"
# shellcheck source=options.sh
. "$TOP/tools/vm/lib/options.sh"
# shellcheck source=machine.sh
. "$TOP/tools/vm/lib/machine.sh"
# shellcheck source=reports.sh
. "$TOP/tools/vm/lib/reports.sh"

STATUS_TIMEOUT=124
STATUS_KERNEL=125
# What guest/start writes in the kernel's log.
BOOTED='softib-vm: booted'

# Starts QEMU in the background. It dies with this script, however that ends.
start_qemu() {
	setpriv --pdeathsig TERM timeout --foreground -k 5 "$timeout_s" \
		setpriv --pdeathsig KILL "${qemu[@]}" <&0 2>>"$work/qemu.log" &
	qemu_pid=$!
}

# use_terminal SIGNAL: with SIGNAL off, Ctrl-C goes to the VM rather than stopping it.
use_terminal() {
	qemu+=(-chardev "stdio,id=terminal,signal=$1" -device "virtconsole,chardev=terminal")
	terminal_settings=$(stty -g)
}

# QEMU makes its streams non-blocking, so it gets pipes of its own rather than the caller's.
use_pipes() {
	mkfifo "$work"/std{in,out,err}
	qemu+=(-chardev "stdio,id=stdin" -device "virtserialport,chardev=stdin,name=stdin")
	add_output stdout "$work/stdout"
	add_output stderr "$work/stderr"

	[[ ! -t 0 ]] || exec </dev/null
	setpriv --pdeathsig KILL cat <&0 >"$work/stdin" 2>/dev/null &
	relay <"$work/stdout" &
	relays=($!)
	relay <"$work/stderr" >&2 &
	relays+=($!)

	# The relays see the end of their input only once these are closed.
	exec <"$work/stdin" 8>"$work/stdout" 9>"$work/stderr"
}

# Runs node 0 to its end, and gives QEMU's status. Only a boot can safely be repeated.
run_first_node() {
	local attempt status

	for attempt in 1 2 3; do
		if [[ $terminal ]]; then
			start_qemu
		else
			start_qemu >/dev/null
		fi
		status=0
		wait "$qemu_pid" || status=$?
		qemu_pid=''
		((attempt < 3)) && emulator_failed "$(console_of 0)" &&
			! grep -q "$BOOTED" "$(console_of 0)" || break
		say "QEMU failed during the boot; trying again"
	done
	exec 8>&- 9>&-
	return $status
}

# If the reader goes away, as "head" does, the command ends as it would outside a VM.
relay() {
	cat || kill -PIPE $$
}

stop_machines() {
	local pid

	for pid in $qemu_pid "${other_pids[@]}"; do
		kill "$pid" 2>/dev/null || true
		wait "$pid" || true
	done
	qemu_pid='' other_pids=()
}

end_session() {
	stop_machines
	[[ ! $terminal_settings ]] || stty "$terminal_settings"
	rm -rf "$work"
}

# Shows what any node's kernel has reported. Fails if none has.
show_reports() {
	local node report status=1

	for ((node = 0; node == 0 || node < nodes; node++)); do
		report=$(without_emulator_failures 2>/dev/null <"$(console_of $node)" | kernel_reports) || continue
		say "the kernel$( ((nodes == 0)) || echo " of node$node") reported a fault:"
		head -n 300 <<<"$report" >&2
		status=0
	done
	return $status
}

# conclude QEMU_STATUS: says what went wrong, if anything, and returns the status to exit with.
conclude() {
	local status='' reported=''

	[[ ! -f $work/status ]] || status=$(<"$work/status")
	if show_reports; then
		reported=yes
		[[ $status != 0 ]] || status=$STATUS_KERNEL
	fi
	[[ ! $status ]] || return "$status"

	if (($1 == STATUS_TIMEOUT)); then
		say "the VM was stopped after $timeout_s s"
		return $STATUS_TIMEOUT
	fi
	say "the VM stopped before the command ended"
	grep -v 'terminating on signal' "$work/qemu.log" >&2 || true
	[[ $reported ]] || tail -n 20 "$(console_of 0)" >&2
	return $STATUS_KERNEL
}

# Stops with one message if the host lacks anything that this run will use.
check_needs() {
	((nodes == 0)) || USES+=(nodes network)
	[[ ${#forwards[@]} == 0 && " ${up_arguments[*]} " != *' --ipoib '* ]] || USES+=(network)
	[[ ! $bring_up && $nodes == 0 || " ${up_arguments[*]} " == *' --no-sm '* ]] || USES+=(manager)
	install_for_vm "${kernels[0]}"
}

build_for_session() {
	local kernel

	for kernel in "${kernels[@]}"; do
		fetch_kernel "$kernel"
		build_module
	done
	[[ $minimal || ${HOST_TOOLS-} ]] || fetch_tools extra workloads pci
	build_command
}

run_session() {
	local status=0 node

	build_for_session
	((nodes < 2)) || check_wires
	qemu_pid='' other_pids=() terminal='' terminal_settings='' relays=()
	work=$(mktemp -d -t softib-vm.XXXXXX)
	trap end_session EXIT
	trap 'exit 129' HUP
	trap 'exit 130' INT
	trap 'exit 141' PIPE
	trap 'exit 143' TERM

	# Only a foreground job may use its terminal.
	if [[ -t 0 && -t 1 && -t 2 ]] && awk '{ exit $5 != $8 }' /proc/self/stat; then
		terminal=$(stty size)
	fi
	for ((node = 1; node < nodes; node++)); do
		prepare_machine $node
		# Ctrl-C is for node 0.
		qemu=(setsid "${qemu[@]}")
		start_qemu </dev/null >/dev/null
		other_pids+=("$qemu_pid")
	done
	prepare_machine 0
	if [[ ! $terminal ]]; then
		use_pipes
	elif ((${#command[@]})); then
		use_terminal on
	else
		say "booting $KERNEL_RELEASE; try 'softib up', then 'ibstat'. 'exit' stops the VM"
		use_terminal off
	fi

	run_first_node || status=$?
	stop_machines
	((${#relays[@]} == 0)) || wait "${relays[@]}"
	conclude "$status"
}

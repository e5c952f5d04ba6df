# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2154
# Boots QEMU as tools/vm/run's options say. The serial port carries only the
# kernel's log; the command's streams and its status each have a virtio port.

STATUS_TIMEOUT=124
STATUS_KERNEL=125

# write_job COMMAND...: what guest/start needs to know, as shell assignments.
write_job() {
	printf 'directory=%q\n' "$(pwd -P)"
	printf 'modules=%q\n' "$work/modules"
	printf 'softib=%q\n' "$HOST_BUILD/tools/softib/softib"
	printf 'terminal=%q\n' "$terminal"
	printf 'shares=(%s)\n' "${shares[*]@Q}"
	printf 'command=(%s)\n' "${*@Q}"
	printf 'export TERM=%q\n' "${TERM:-dumb}"
	[[ ! ${SOFTIB_SHARED-} ]] || printf 'export SOFTIB_SHARED=%q\n' "$SOFTIB_SHARED"
}

make_initramfs() {
	local root=$work/initramfs

	mkdir -p "$root/modules"
	cp "$TREE/usr/bin/busybox" "$TOP"/tools/vm/guest/{init,start} "$root"
	cp -r "$KERNEL_DIR/initramfs/." "$root/modules"
	write_job "$@" >"$root/job"
	(cd "$root" && find . | ./busybox cpio -o -H newc -R 0:0 2>/dev/null) >"$work/initrd"
}

# add_export TAG DIR [OPTIONS]. QEMU reads a doubled comma as a comma.
add_export() {
	qemu+=(-fsdev "local,id=$1,path=${2//,/,,},security_model=none,multidevs=remap${3-}"
		-device "virtio-9p-pci,fsdev=$1,mount_tag=$1")
}

# add_output NAME FILE: a port that the VM writes to.
add_output() {
	qemu+=(-chardev "file,id=$1,path=${2//,/,,}" -device "virtserialport,chardev=$1,name=$1")
}

add_machine() {
	local i

	# Without ERMS the guest copies by words; QEMU emulates "rep movsb" a byte at a time.
	qemu=("$TREE/usr/bin/qemu-system-x86_64" -nodefaults -no-user-config -no-reboot
		-L "$TREE/usr/share/qemu" -L "$TREE/usr/share/seabios"
		-accel "$accelerator" -cpu "max,-erms" -smp "$cpus,sockets=$cpus" -m "$memory"
		-display none -nic none -device virtio-serial-pci
		-chardev "file,id=console,path=${console//,/,,}" -serial chardev:console
		-kernel "$KERNEL_DIR/vmlinuz" -initrd "$work/initrd"
		-append "console=ttyS0 quiet panic=-1 oops=panic no_timer_check tsc=reliable log_buf_len=4M")
	add_export host / ,readonly=on
	add_export tree "$TREE" ,readonly=on
	for i in "${!shares[@]}"; do
		add_export "share$i" "${shares[i]}"
	done
	add_output status "$work/status"
}

# Starts QEMU in the background. It dies with this script, however that ends.
start_qemu() {
	LD_LIBRARY_PATH=$TREE_LIBS QEMU_MODULE_DIR=$TREE/usr/lib/x86_64-linux-gnu/qemu \
		setpriv --pdeathsig TERM timeout --foreground -k 5 "$timeout_s" \
		setpriv --pdeathsig KILL "${qemu[@]}" <&0 2>"$work/qemu.log" &
	qemu_pid=$!
}

# start_on_terminal SIGNAL: with SIGNAL off, Ctrl-C goes to the VM rather than stopping it.
start_on_terminal() {
	qemu+=(-chardev "stdio,id=terminal,signal=$1" -device "virtconsole,chardev=terminal")
	terminal_settings=$(stty -g)
	start_qemu
}

# QEMU makes its streams non-blocking, so it gets pipes of its own rather than the caller's.
start_on_pipes() {
	local fd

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

	# QEMU inherits these, so the relays see the end of their input just when it exits.
	exec {fd}>"$work/stdout" 9>"$work/stderr"
	start_qemu <"$work/stdin" >/dev/null
	exec {fd}>&- 9>&-
}

# If the reader goes away, as "head" does, the command ends as it would outside a VM.
relay() {
	cat || kill -PIPE $$
}

stop_machine() {
	if [[ $qemu_pid ]]; then
		kill "$qemu_pid" 2>/dev/null || true
		wait "$qemu_pid" || true
	fi
	[[ ! $terminal_settings ]] || stty "$terminal_settings"
	rm -rf "$work"
}

# conclude QEMU_STATUS: says what went wrong, if anything, and returns the status to exit with.
conclude() {
	local status='' report

	[[ ! -f $work/status ]] || status=$(<"$work/status")
	if report=$(kernel_reports 2>/dev/null <"$console"); then
		say "the kernel reported a fault:"
		head -n 300 <<<"$report" >&2
		[[ $status != 0 ]] || status=$STATUS_KERNEL
	fi
	[[ ! $status ]] || return "$status"

	if (($1 == STATUS_TIMEOUT)); then
		say "the VM was stopped after $timeout_s s"
		return $STATUS_TIMEOUT
	fi
	say "the VM stopped before the command ended"
	cat "$work/qemu.log" >&2
	[[ $report ]] || tail -n 20 "$console" >&2
	return $STATUS_KERNEL
}

# run_machine [COMMAND...]
run_machine() {
	local status=0

	qemu_pid='' terminal='' terminal_settings='' relays=()
	work=$(mktemp -d -t softib-vm.XXXXXX)
	trap stop_machine EXIT
	trap 'exit 129' HUP
	trap 'exit 130' INT
	trap 'exit 141' PIPE
	trap 'exit 143' TERM
	console=${console:-$work/console}
	: >"$console"

	# Only a foreground job may use its terminal.
	if [[ -t 0 && -t 1 && -t 2 ]] && awk '{ exit $5 != $8 }' /proc/self/stat; then
		terminal=$(stty size)
	fi
	# A copy, so that building again doesn't disturb a VM that is running.
	locked "$BUILD/$kernel/lock" cp -a "$BUILD/$kernel/root/lib/modules/$KERNEL_RELEASE" "$work/modules"
	make_initramfs "$@"
	add_machine
	if [[ ! $terminal ]]; then
		start_on_pipes
	elif (($#)); then
		start_on_terminal on
	else
		say "booting $KERNEL_RELEASE; try 'modprobe softib', then 'ibstat'. 'exit' stops the VM"
		start_on_terminal off
	fi

	wait "$qemu_pid" || status=$?
	qemu_pid=''
	((${#relays[@]} == 0)) || wait "${relays[@]}"
	conclude "$status"
}

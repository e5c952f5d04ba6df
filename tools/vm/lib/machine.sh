# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2154
# One VM: its initramfs and QEMU's command line, as lib/options.sh says. Without
# --nodes there is only node 0. Its files are in $work/node<N>.

# quick_boot: leaves out what is slow to emulate, and of no use here.
quick_boot() {
	# The self tests of ciphers and of the entropy source that only FIPS mode needs, the keys for modules'
	# signatures, and a search for weak functions, which only tidies ftrace's list.
	local skipped=jent_mod_init,crypto_kdf108_init,blake2s_mod_init,load_system_certificate_list

	parameters+=" cryptomgr.notests initcall_blacklist=$skipped,ftrace_check_for_weak_functions"
	# Clearing 64 MiB of bounce buffers.
	parameters+=' swiotlb=2048'
	# The debug kernel keeps its hardening.
	[[ $KERNEL_NAME == debug ]] || parameters+=' rodata=off init_on_alloc=0'
	# Programs start sooner at addresses that QEMU has seen before. guest/start undoes this for the command.
	[[ ! $bring_up ]] || ((nodes)) || parameters+=' norandmaps'
}

# kernel_of NODE
kernel_of() {
	echo "${kernels[$1]-${kernels[0]}}"
}

# console_of NODE
console_of() {
	if [[ ! $console ]]; then
		echo "$work/node$1/console"
	elif (($1 == 0)); then
		echo "$console"
	else
		echo "$console.node$1"
	fi
}

# write_job NODE: what guest/start needs to know, as shell assignments.
write_job() {
	printf '%s=%q\n' directory "$(pwd -P)" modules "$work/node$1/modules" \
		terminal "$terminal" node "$1" nodes "$nodes" forwarding "${forwards[*]}" bring_up "$bring_up" \
		cpus "$cpus"
	printf '%s=(%s)\n' shares "${shares[*]@Q}" up_arguments "${up_arguments[*]@Q}" command "${command[*]@Q}" \
		environment "${environment[*]@Q}"
	printf 'export TERM=%q PATH=%q\n' "${TERM:-dumb}" "$GUEST_PATH"
	[[ ! ${SOFTIB_SHARED-} ]] || printf 'export SOFTIB_SHARED=%q\n' "$SOFTIB_SHARED"
}

# make_initramfs NODE
make_initramfs() {
	local root=$work/node$1/initramfs

	mkdir -p "$root"/{bin,dev,host,memory,modules,new,proc,run,sys,tree,vm/{bin,busybox}}
	cp "$TREE/usr/bin/busybox" "$TOP/tools/vm/guest/init" "$root"
	cp "$TOP"/tools/vm/guest/{start,network,serve} "$root/vm"
	cp "$TOP/tools/vm/guest/softib-on" "$root/vm/bin"
	ln -s "$SOFTIB" "$root/vm/bin/softib"
	if [[ ${HOST_TOOLS-} ]]; then
		{ ldd "$root/busybox" 2>/dev/null || true; } | sed -n 's|^[^/]*\(/[^ ]*\).*|\1|p' |
			xargs -r cp -L --parents -t "$root"
	fi
	cp -r "$KERNEL_DIR/initramfs/." "$root/modules"
	write_job "$1" >"$root/vm/job"
	(cd "$root" && find . | "$HOST_TREE/usr/bin/busybox" cpio -o -H newc -R 0:0 2>/dev/null) \
		>"$work/node$1/initrd"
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

# add_nic NUMBER BACKEND: guest/network knows it by the last byte of its address.
add_nic() {
	qemu+=(-netdev "$2,id=nic$1" -device
		"virtio-net-pci,netdev=nic$1,romfile=,mac=52:54:00:53:$(printf %02x:%02x "$node" "$1")")
}

# add_wire PEER: an Ethernet cable to another node, made of sockets in the private work directory.
add_wire() {
	local path=${work//,/,,}/wire

	add_nic "$1" \
		"dgram,local.type=unix,local.path=$path$node-$1,remote.type=unix,remote.path=$path$1-$node"
}

# emulator: QEMU's program, in the array "qemu".
emulator() {
	qemu=("$HOST_TREE/usr/bin/qemu-system-${CPU_OF[$GUEST_ARCH]}")
	[[ ${HOST_TOOLS-} ]] ||
		qemu=(env "LD_LIBRARY_PATH=$HOST_TREE_LIBS" "QEMU_MODULE_DIR=$HOST_TREE/usr/lib/$HOST_TRIPLET/qemu"
			"${qemu[@]}" -L "$HOST_TREE/usr/share/qemu" -L "$HOST_TREE/usr/share/seabios")
}

check_wires() {
	emulator
	[[ $("${qemu[@]}" -help) == *'-netdev dgram'* ]] ||
		die "--nodes needs QEMU 7.2 or later; this is $("${qemu[@]}" -version | head -n 1)"
}

# add_board_ARCH: the machine and its CPUs. They add to the kernel's "parameters", and may choose
# another "image" of it.
add_board_amd64() {
	# Without ERMS the guest copies by words; QEMU emulates "rep movsb" a byte at a time.
	local cpu=max,-erms

	parameters+=' console=ttyS0 no_timer_check tsc=reliable'
	# QEMU 7 emulates CMPXCHG16B with stray bits in the flags, which can crash a kernel that uses it.
	[[ $accelerator == kvm ]] || parameters+=' clearcpuid=cx16'
	# Each run of the firmware's code that routes an interrupt takes 0.15 s to emulate, and 30 s with
	# KASAN and lockdep. The table that serves instead may have no room for many CPUs.
	if [[ $KERNEL_NAME == debug ]] || { [[ $accelerator != kvm ]] && ((cpus <= 16)); }; then
		parameters+=' acpi=noirq'
	fi
	if [[ $accelerator != kvm ]]; then
		# A fifth level of page tables makes each miss of the emulated TLB dearer.
		cpu+=,-la57
		# No emulated device needs an exact delay loop, and timing it takes 0.1 s for each CPU.
		parameters+=' lpj=10000000'
		image=$(unpacked_image)
	fi
	qemu+=(-cpu "$cpu")
}

add_board_arm64() {
	local cpu=max

	parameters+=' console=ttyAMA0'
	# Pointer authentication and SVE are slow to emulate.
	[[ $accelerator == kvm ]] || cpu+=,pauth=off,sve=off
	qemu+=(-machine "virt,gic-version=max" -cpu "$cpu")
}

add_network() {
	local peer port rules=''

	((node == 0)) || add_wire 0
	for ((peer = 1; node == 0 && peer < nodes; peer++)); do
		add_wire $peer
	done
	for port in "${forwards[@]}"; do
		rules+=,hostfwd=tcp:127.0.0.1:$port-127.0.0.1:$port
	done
	((node)) || [[ ! $rules ]] || add_nic 255 "user,restrict=on,ipv6=off$rules"
}

# prepare_machine NODE: makes its files, and its command line in the array "qemu".
prepare_machine() {
	local node=$1 dir=$work/node$1 parameters='quiet panic=-1 oops=panic log_buf_len=4M' built image log i

	fetch_kernel "$(kernel_of "$node")"
	built=$GUEST_BUILD/$KERNEL_NAME
	mkdir "$dir"
	log=$(console_of "$node")
	: >"$log"
	# A copy, so that building again doesn't disturb a VM that is running.
	locked "$built/lock" cp -a "$built/root/lib/modules/$KERNEL_RELEASE" "$dir/modules"
	make_initramfs "$node"

	emulator
	image=$KERNEL_DIR/vmlinuz
	[[ $accelerator == kvm ]] || quick_boot
	"add_board_$GUEST_ARCH"
	# Each port, even one that is unused, has two queues that QEMU's main loop must poll.
	qemu+=(-nodefaults -no-user-config -accel "$accelerator" -smp "$cpus" -m "$memory"
		-display none -nic none -device "virtio-serial-pci,max_ports=6"
		-chardev "file,id=console,path=${log//,/,,}" -serial chardev:console
		-kernel "$image" -initrd "$dir/initrd" -append "$parameters")
	add_export host / ,readonly=on
	[[ ${HOST_TOOLS-} ]] || add_export tree "$TREE" ,readonly=on
	for i in "${!shares[@]}"; do
		add_export "share$i" "${shares[i]}"
	done
	add_network
	# Node 0's reset ends the session. Another node boots again, and rejoins.
	if ((node == 0)); then
		qemu+=(-no-reboot)
		add_output status "$work/status"
	fi
}

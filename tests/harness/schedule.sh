# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2030,SC2031,SC2154
# What a run of tests/run does when. One VM runs at a time, and leaves part of the cores idle. The
# host's tests, and the builds for later VMs, use that time at the lowest priority. The tests that run
# inside "softib run" have a third lane.

# From times on two cores: the tests', and those of what is not yet built.
announce_duration() {
	local minutes=0 kernels=$HOST_CACHE/kernels

	if [[ $TIER != rest ]]; then
		((minutes += 4))
		[[ -d $BUILD/model || -d $CCACHE_DIR ]] || ((minutes += 3))
	fi
	if [[ $TIER != quick ]]; then
		((minutes += 30))
		compgen -G "$kernels/debug-*/release" >/dev/null || ((minutes += 7))
	fi
	[[ ! $LONG ]] || ((minutes += 180))
	say "on two cores, this takes about $minutes minutes"
}

# What "default" and "oldest" stand for. The two may be the same.
resolve() {
	case $1 in
	default) echo "$DEFAULT_KERNEL" ;;
	oldest) echo "$OLDEST_KERNEL" ;;
	*) echo "$1" ;;
	esac
}

is_native() {
	[[ $1 == native || $1 == native-latest ]]
}

# kernels_of SELECTOR: those that its file lists or, for a named file, "native" and the first other.
kernels_of() (
	load_test_file "${1%:*}"
	read -ra names <<<"$file_kernels"
	if [[ $named && $only_kernel ]] && ! is_native "$only_kernel"; then
		names=("$only_kernel")
	elif [[ $named && ! $only_kernel ]]; then
		for name in "${names[@]}"; do
			is_native "$name" || break
			echo "$name"
		done
		names=("$name")
	fi
	for name in "${names[@]}"; do
		resolve "$name"
	done
)

# selectors_for KERNEL: sets the array "chosen". A stock kernel that no file lists gets the default's.
selectors_for() {
	local selector name=$1

	[[ $named || $1 =~ ^($OLDEST_KERNEL|cluster|debug|latest|arm64|native.*)$ ]] || name=$DEFAULT_KERNEL
	chosen=()
	for selector in "${selectors[@]}"; do
		[[ $'\n'${kernels_by_file[$selector]}$'\n' != *$'\n'"$name"$'\n'* ]] || chosen+=("$selector")
	done
	((${#chosen[@]}))
}

# Installs all that the run needs at once, and sets "machines" to the kernels that it will boot, and
# "natives" to the ways in which it will use "softib run".
plan_run() {
	local lists=(host-test test-libraries) selector name wanted=(default)

	USES=(tests)
	((${#sanitizer_selectors[@]} == 0)) || lists+=(host-fuzz)
	machines=() natives=() DEFAULT_KERNEL=default OLDEST_KERNEL=oldest
	if ((${#selectors[@]} + ${#vm_selectors[@]} == 0)) || is_native "$only_kernel"; then
		install_for_programs "${lists[@]}"
	else
		USES+=(demo manager network nodes)
		[[ $named || $TIER == quick ]] || lists+=(host-debug-kernel)
		has_apt || lists+=(extra workloads pci)
		install_for_vm "${only_kernel:-default}" "${lists[@]}"
		DEFAULT_KERNEL=$(kernel_name default)
		OLDEST_KERNEL=$(kernel_name oldest)
		[[ $only_kernel =~ ^(cluster|)$ ]] || only_kernel=$(kernel_name "$only_kernel")
	fi

	declare -gA kernels_by_file
	for selector in "${selectors[@]}"; do
		kernels_by_file[$selector]=$(kernels_of "$selector")
	done
	[[ $OLDEST_KERNEL == "$DEFAULT_KERNEL" ]] || wanted+=(oldest)
	wanted+=(cluster debug ${LONG:+latest arm64})
	[[ $TIER != quick ]] || wanted=(default)
	[[ $TIER == rest ]] || wanted+=(native ${LONG:+native-latest})
	for name in ${only_kernel:-${wanted[@]}}; do
		name=$(resolve "$name")
		if selectors_for "$name"; then
			is_native "$name" && natives+=("$name") || machines+=("$name")
		fi
	done
}

# in_background COMMAND...: unlike other jobs of a script, it is stopped by Ctrl-C.
in_background() {
	(
		trap - INT QUIT
		"$@"
	) &
}

# can_boot KERNEL: or says why its tests are skipped.
can_boot() {
	if [[ $1 == debug || $1 == latest ]] && [[ $GUEST_ARCH != amd64 ]]; then
		echo "SKIP [$1] (this kernel is only for x86-64)"
	elif [[ $1 =~ ^(debug|latest|arm64)$ ]] && ! has_apt; then
		echo "SKIP [$1] (fetching it takes apt)"
	elif [[ $1 == debug ]] && ! source_package default >/dev/null; then
		echo "SKIP [$1] (apt offers no source of $DEFAULT_KERNEL)"
	else
		return 0
	fi
	return 1
}

# build_kernel_part KERNEL: the module, with its KUnit tests if they are chosen and can be built.
build_kernel_part() {
	local name part=module

	for name in $(machine_kernels "$1" | tr , ' '); do
		[[ ${chosen[*]} != */kunit.sh:* || $name == latest ]] || ! source_for "$name" || part=kunit
		"$TOP/tools/vm/build" --arch "$GUEST_ARCH" --kernel "$name" $part || return
	done
}

# source_for KERNEL: whether KUnit can be built for it. The debug kernel has its own.
source_for() {
	[[ $1 != debug && $1 != host ]] && source_package "$1" >/dev/null
}

# The command, and whichever test programs share its directory.
build_programs() (
	local targets=()

	! grep -qs PROGRAMS /dev/null "${selectors[@]%:*}" || targets+=(verbs_test)
	[[ ! $host ]] || targets+=(cli_tests native_umad_test)
	if ((${#targets[@]})); then
		build_tests softib "${targets[@]}" -k 0
	else
		build_command
	fi || exit
	! grep -qs '^[^#]*softib run' /dev/null "${chosen[@]%:*}" || build_command native
)

# prepare_vm KERNEL: downloads and builds side by side.
prepare_vm() (
	local jobs=() job status=0

	if [[ $1 != host ]] && has_apt; then
		fetch_base
		in_background fetch_tools extra workloads pci
		jobs+=($!)
	fi
	in_background build_programs
	jobs+=($!)
	build_kernel_part "$1" || status=1
	for job in "${jobs[@]}"; do
		wait "$job" || status=1
	done
	return $status
)

# run_machine KERNEL: the tests in "chosen".
run_machine() (
	local label=${CROSS:+$GUEST_ARCH-}$1

	[[ $1 != debug ]] || chosen+=("$here/harness/leaks.sh:*")
	if prepare_vm "$1"; then
		run_in_vm "$1" "$label" "${chosen[@]}"
	else
		echo "FAIL [$label] (the build failed)"
	fi
)

# With pages of 4 KiB and of 16 KiB.
run_arm64() (
	local name

	use_arch arm64
	for name in default default-16k; do
		name=$(kernel_name $name) || { echo "SKIP [arm64] (apt offers no such kernel)" && continue; }
		run_machine "$name"
	done
)

run_on_host_lane() {
	local name selector

	renice -n 19 -p $BASHPID >/dev/null
	for name in "${machines[@]:1}"; do
		# A failure shows when that kernel's turn comes.
		[[ $name == arm64 ]] || ! can_boot "$name" >/dev/null || ! selectors_for "$name" ||
			build_kernel_part "$name" &>/dev/null
	done
	if [[ $host ]]; then
		if (build_model_tests) && build_programs; then
			run_host_tests
		else
			echo "FAIL [host] (the build failed)"
		fi
	fi
	for selector in "${sanitizer_selectors[@]}"; do
		run_on_host "$selector"
	done
}

# These tests mostly wait, and some for short times, so they keep their priority.
run_native_lane() {
	local name selector

	((${#natives[@]})) || return 0
	(build_command native && "$SOFTIB" run --no-sm -- true) || { echo "FAIL [native] (the build failed)" && return; }
	for name in "${natives[@]}"; do
		[[ $name != native-latest ]] || use_latest_diagnostics || continue
		selectors_for "$name"
		for selector in "${chosen[@]}"; do
			run_native_file "$name" "$selector"
		done
	done
}

# relay PID FILE: the results of a lane, until it ends.
relay() {
	tail -n +1 -s 0.2 --pid "$1" -f "$2"
	wait "$1"
}

# run_machines KERNEL...
run_machines() {
	local name

	for name; do
		can_boot "$name" || continue
		selectors_for "$name"
		if [[ $name == arm64 ]]; then
			run_arm64
		else
			run_machine "$name"
		fi
	done
}

run_all() {
	local lane native_lane name selector early=() late=() results=$LOGS/host.results

	! has_apt || is_native "$only_kernel" || (fetch_base) || return
	in_background run_native_lane >"$LOGS/native.results"
	native_lane=$!
	in_background run_on_host_lane >"$results"
	lane=$!
	# The kernels that take long to make come last.
	for name in "${machines[@]}"; do
		[[ $name =~ ^(debug|latest|arm64)$ ]] && late+=("$name") || early+=("$name")
	done
	run_machines "${early[@]}"
	relay $native_lane "$LOGS/native.results" || return
	for selector in "${vm_selectors[@]}"; do
		chosen=() && prepare_vm "$DEFAULT_KERNEL"
		run_on_host "$selector"
	done
	run_machines "${late[@]}"
	relay $lane "$results"
}

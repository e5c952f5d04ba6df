# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# The host's side of a test run: GoogleTest programs, and the VMs that run the rest.

# machine_kernels KERNEL: as --kernel takes them. "cluster" is three nodes.
machine_kernels() {
	if [[ $1 == cluster ]]; then
		echo "$DEFAULT_KERNEL,$DEFAULT_KERNEL,$OLDEST_KERNEL"
	else
		echo "$1"
	fi
}

# run_gtest PROGRAM: a result for each of its tests, or a failure if it crashes.
run_gtest() {
	local name=${1##*/} status=0 log=$LOGS/${1##*/}.log

	timeout 900 "$1" --gtest_color=no >"$log" 2>&1 </dev/null || status=$?
	gtest_results "[host] $name:" "$status" <"$log"
}

run_host_tests() {
	local program count=0

	while read -r program; do
		run_gtest "$program"
		((++count))
	done < <(find "$BUILD"/{host/tests/{cli,native},model/tests/{model,native}} -maxdepth 1 -type f -executable | sort)
	((count)) || echo "FAIL [host] (no test program was built)"
}

# boot LABEL DONE SELECTOR...: relays the results of one VM, as "machine" describes it, and adds the
# tests' names to the file DONE. Fails if tests remain for another VM.
boot() {
	local line running='' patience_s=300 ended='' failed='' status=0 name vm console=$LOGS/$1-$((++boots)).console

	exec {vm}< <(exec "$TOP/tools/vm/run" "${machine[@]}" --console "$console" -- \
		"$TOP/tests/harness/guest" "$@" 2>&1 </dev/null)
	vm_pid=$!
	while IFS= read -r -t "$patience_s" -u "$vm" line || { status=$? && false; }; do
		case $line in
		END) ended=yes ;;
		'RUN '*) read -r _ patience_s running <<<"$line" ;;
		PASS\ * | FAIL\ * | SKIP\ *)
			echo "$line"
			name=${line#* } name=${name%% (*}
			echo "$name" >>"$2"
			[[ $name != "$running" ]] || running=''
			[[ $line != FAIL* ]] || failed=yes
			;;
		*) echo "    ${line#    }" ;;
		esac
	done
	exec {vm}<&-
	((status < 128)) || kill "$vm_pid"
	status=0
	wait "$vm_pid" || status=$?
	vm_pid=''

	if [[ ! $ended ]] && emulator_failed "$console" && ((++second_chances <= 3)); then
		echo "    QEMU ran stale code, which is no test's fault"
		return 1
	fi
	if [[ $running ]]; then
		echo "FAIL $running (the VM crashed or hung)"
		echo "$running" >>"$2"
		return 1
	fi
	if [[ ! $failed ]] && [[ $status != 0 || ! $ended ]]; then
		echo "FAIL [$1] (the VM failed outside any test, with status $status)"
	fi
	[[ $ended || ! $failed ]]
}

# run_in_vm KERNEL LABEL SELECTOR...
run_in_vm() {
	local done=$LOGS/$2.done boots=0 second_chances=0 SHORT_RUN='' TIER=$TIER name
	local machine=(--arch "$GUEST_ARCH" --kernel "$(machine_kernels "$1")" "${VM_OPTIONS[@]}")

	[[ $1 != cluster ]] || machine+=(--nodes 3 --memory 2G)
	[[ $1 != debug && ($1 != "$OLDEST_KERNEL" || $1 == "$DEFAULT_KERNEL" || $LONG) ]] || SHORT_RUN=yes
	# "make test" uses only the default kernel, so elsewhere nothing has run yet.
	[[ $2 == "$DEFAULT_KERNEL" || $TIER != rest ]] || TIER=''
	for name in VERBOSE LONG TIER SHORT_RUN PROGRAMS DEFAULT_KERNEL OLDEST_KERNEL; do
		machine+=(--env "$name=${!name}")
	done
	trap '[[ ! ${vm_pid-} ]] || kill "$vm_pid"' EXIT
	: >"$done"
	until boot "$2" "$done" "${@:3}"; do
		echo "    starting a new VM for the remaining tests"
	done
}

# run_on_host FILE:PATTERN: a test file that needs no VM around it.
run_on_host() (
	local file=${1%:*} name dir

	load_test_file "$file"
	file=${file##*/}
	dir=$(mktemp -d)
	trap 'rm -rf "$dir"' EXIT
	for name in $(chosen_tests "${1##*:}"); do
		mkdir "$dir/$name"
		cd "$dir/$name" || exit
		check "[host] ${file%.sh}:$name" "$name"
	done
)

# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The host's side of a test run: GoogleTest programs, and the VMs that run the rest.

# What a test file gets if it runs on "cluster".
CLUSTER_KERNELS=debian-6.12,debian-6.12,debian-6.1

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
	done < <(find "$BUILD/host/tests" -maxdepth 2 -type f -executable -name '*_test*' ! -path '*/tests/verbs/*' | sort)
	((count)) || echo "FAIL [host] (no test program was built)"
}

# boot KERNEL DONE SELECTOR...: relays one VM's results and adds the tests' names
# to the file DONE. Fails if tests remain for another VM.
boot() {
	local line running='' patience_s=300 ended='' failed='' status=0 name vm
	local machine=(--kernel "$1")

	[[ $1 != cluster ]] || machine=(--nodes 3 --kernel "$CLUSTER_KERNELS" --memory 2G)
	exec {vm}< <(exec "$TOP/tools/vm/run" "${machine[@]}" "${VM_OPTIONS[@]}" \
		--console "$LOGS/$1-$((++boots)).console" -- \
		env VERBOSE="$VERBOSE" LONG="$LONG" "$TOP/tests/harness/guest" "$@" 2>&1 </dev/null)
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

	if [[ ! $ended ]] && emulator_failed "$LOGS/$1-$boots.console" && ((++second_chances <= 3)); then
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

# run_in_vm KERNEL SELECTOR...
run_in_vm() {
	local done=$LOGS/$1.done boots=0 second_chances=0

	trap '[[ ! ${vm_pid-} ]] || kill "$vm_pid"' EXIT
	: >"$done"
	until boot "$1" "$done" "${@:2}"; do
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

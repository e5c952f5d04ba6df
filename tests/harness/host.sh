# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034,SC2154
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

# run_native_file LABEL FILE:PATTERN: each test in a "softib run" of its own.
run_native_file() (
	local file=${2%:*} name dir found=''

	export TOP KERNEL=$1 LONG SKIPPED
	load_test_file "$file"
	dir=$(mktemp -d)
	trap 'rm -rf "$dir"' EXIT
	unset SOFTIB_DEVICE
	for name in $(TIER='' chosen_tests "${2##*:}"); do
		found=yes
		[[ $file_kernel_tests != *" $name "* ]] || continue
		mkdir "$dir/$name"
		cd "$dir/$name" || exit
		check "[$1] $(basename "$file" .sh):$name" "$SOFTIB" run --no-sm -- \
			"$TOP/tests/harness/native" "${limits_s[$name]-${limits_s[file]}}" "$file" "$name"
	done
	[[ $found || ${2##*:} == '*' ]] || echo "FAIL [$1] $(basename "$file" .sh) (no test matches '${2##*:}')"
)

# Puts the diagnostics of conda-forge's rdma-core first on PATH, or says why it can't.
use_latest_diagnostics() {
	local version=65
	local dir=$CACHE/rdma-core-$version

	if [[ ! -x $dir/sbin/ibstat ]]; then
		if ! command -v micromamba >/dev/null; then
			echo "SKIP [native-latest] (fetching rdma-core $version takes micromamba)"
			return 1
		fi
		if ! quietly micromamba create -y -p "$dir" --override-channels -c conda-forge rdma-core=$version; then
			echo "FAIL [native-latest] (rdma-core $version could not be fetched)"
			return 1
		fi
	fi
	PATH=$dir/sbin:$PATH
}

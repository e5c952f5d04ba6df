# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# The options that tools/vm/run and softib-vm share.

MAX_NODES=16
GUEST_PATH=/run/vm/bin:/usr/sbin:/usr/bin:/usr/local/sbin:/usr/local/bin:/run/vm/busybox

kernels=(default) timeout_s=0 memory=4G cpus=2 accelerator=tcg,thread=multi
console='' minimal='' nodes=0 shares=() forwards=() environment=(LANG=C.UTF-8)

# If set, the VM runs "softib up" with these arguments before the command.
bring_up='' up_arguments=()

options_help() {
	cat <<-END
		  --kernel NAME   default or oldest, of those that apt offers; one of them by name, such as
		                  debian-6.12 or debian-6.12-16k; debug (KASAN, lockdep); latest (Debian's
		                  newest backport); or host (this machine's kernel, QEMU and rdma-core),
		                  which is the default without apt
		  --arch ARCH     x86-64 or arm64; the default is this machine's
		  --env NAME[=VALUE]
		                  set a variable for the command, by default to its value here;
		                  may be repeated
		  --share DIR     let the VM change DIR, at the same path; may be repeated
		  --forward PORT  make the VM's TCP port the host's 127.0.0.1:PORT; may be repeated
		  --nodes N       boot node0 to node<N-1> on one subnet, with IPoIB; the command runs
		                  on node0. --kernel may then list one for each, with commas
		  --timeout T     stop the VM after T, as 90s or 5m; building doesn't count
		  --memory SIZE   in MiB, or with M or G; the default is 4G
		  --cpus N        the default is 2
		  --kvm           use KVM rather than emulation
		  --console FILE  keep the kernel's log in FILE, and other nodes' in FILE.node<N>
		  --minimal       fetch only QEMU and the basic RDMA tools
		  --version       print softib's version

		The exit status is the command's. It is 124 after a timeout, and 125 if the VM
		died, or if the command succeeded but the kernel printed a warning or an oops.
	END
}

# check_value OPTION VALUE PATTERN DESCRIPTION
check_value() {
	[[ $2 =~ ^($3)$ ]] || usage_error "$1 takes $4, not '$2'"
}

# check_number OPTION VALUE MOST
check_number() {
	[[ $2 =~ ^[1-9][0-9]{0,5}$ ]] && (($2 <= $3)) ||
		usage_error "$1 takes a number from 1 to $3, not '$2'"
}

# add_variable NAME[=VALUE]. This script has variables of its own, so the caller's are asked for.
add_variable() {
	local entry

	[[ $1 =~ ^[A-Za-z_][A-Za-z0-9_]*(=|$) ]] || usage_error "--env takes NAME or NAME=VALUE, not '$1'"
	[[ $1 == *=* ]] || while IFS= read -rd '' entry; do
		[[ $entry != "$1"=* ]] || set -- "$entry"
	done <"/proc/$$/environ"
	# The VM's own programs stay in reach.
	[[ $1 != PATH=* ]] || set -- "$1:$GUEST_PATH"
	[[ $1 != *=* ]] || environment+=("$1")
}

# set_timeout TIME: spelled as for the softib command.
set_timeout() {
	local number='(([0-9]{1,9})(\.([0-9]{0,6}))?|\.([0-9]{1,6}))' factor=1 exponent=0 fraction

	[[ $1 =~ ^$number\ *(ns|us|µs|ms|s|m|h|)$ ]] ||
		usage_error "--timeout takes a number and one of ns, us, ms, s, m and h, not '$1'"
	case ${BASH_REMATCH[6]} in
	ns) exponent=-9 ;;
	us | µs) exponent=-6 ;;
	ms) exponent=-3 ;;
	m) factor=60 ;;
	h) factor=3600 ;;
	esac
	fraction=${BASH_REMATCH[4]}${BASH_REMATCH[5]}
	LC_ALL=C printf -v timeout_s %.15g \
		"$((10#${BASH_REMATCH[2]}$fraction * factor))e$((exponent - ${#fraction}))"
}

print_version() (
	. "$TOP/dkms.conf"
	echo "softib $PACKAGE_VERSION"
)

set_option() {
	local name

	case $1 in
	--kernel)
		IFS=, read -ra kernels <<<"$2,"
		for name in "${kernels[@]}"; do
			check_kernel_name "$name"
		done
		;;
	--arch) set_arch "$2" ;;
	--env) add_variable "$2" ;;
	--timeout) set_timeout "$2" ;;
	--memory) check_value "$@" '[1-9][0-9]*[MG]?' "a size such as 2048 or 2G" && memory=$2 ;;
	--cpus) check_number "$@" 99 && cpus=$2 ;;
	--nodes) check_number "$@" $MAX_NODES && nodes=$2 ;;
	--forward) check_number "$@" 65535 && forwards+=("$2") ;;
	--console)
		true >"$2" || usage_error "--console: cannot write to '$2'"
		console=$(realpath -- "$2")
		;;
	--share)
		[[ -d $2 ]] || usage_error "--share: '$2' is not a directory"
		shares+=("$(realpath -- "$2")")
		[[ ${shares[-1]} != / ]] || usage_error "--share: cannot share the whole root"
		;;
	esac
}

# parse_options ARGUMENT...: leaves the rest in the array "command". The script supplies
# usage, and own_option ARGUMENT..., which sets "taken" to the number of arguments it used.
parse_options() {
	local taken

	while (($#)); do
		taken=1
		case $1 in
		-h | --help) usage && exit ;;
		--version) print_version && exit ;;
		--) shift && break ;;
		--*=*) set -- "$1" "${1%%=*}" "${1#*=}" "${@:2}" ;;
		--kvm) accelerator=kvm ;;
		--minimal) minimal=yes ;;
		--kernel | --arch | --env | --timeout | --memory | --cpus | --console | --share | --nodes | \
			--forward)
			(($# > 1)) || usage_error "$1 needs a value"
			set_option "$1" "$2"
			taken=2
			;;
		-*) own_option "$@" ;;
		*) break ;;
		esac
		shift "$taken"
	done
	command=("$@")

	((${#kernels[@]} == 1 || ${#kernels[@]} == nodes)) ||
		usage_error "--kernel takes one name, or one for each of --nodes"
	((${#kernels[@]} == 1)) || [[ " ${kernels[*]} " != *' host '* ]] ||
		usage_error "the kernel 'host' can't be mixed with others"
	[[ $accelerator != kvm || ! $CROSS ]] || usage_error "--kvm can't run $GUEST_ARCH on this machine"
	if [[ $accelerator == kvm && ! -w /dev/kvm ]]; then
		die "--kvm needs write access to /dev/kvm: join the group kvm, or leave the option out"
	fi
}

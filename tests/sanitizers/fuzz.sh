# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The fuzzers: a few thousand inputs from a fixed seed, or with --long, FUZZ_SECONDS each.
# shellcheck source=../harness/sanitizer.sh
. "$TOP/tests/harness/sanitizer.sh"

# fuzz TARGET [SAMPLES | OPTION]...: an input that breaks it is left in build/fuzz.
fuzz() {
	local corpus=$PWD limit=(-seed=1 -runs=3000)

	install_packages host-fuzz
	build_variant fuzz fuzzers -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_FLAGS_RELEASE=-O1 \
		-DCMAKE_CXX_FLAGS='-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
	if [[ $LONG ]]; then
		corpus=$BUILD/fuzz/corpus/$1 limit=("-max_total_time=${FUZZ_SECONDS:-600}")
		mkdir -p "$corpus"
	fi
	without_aslr "$BUILD/fuzz/tests/fuzz/fuzzers" "--target=$1" "${limit[@]}" -max_len=2048 \
		-len_control=20 -timeout=60 -artifact_prefix="$BUILD/fuzz/$1-" "$corpus" "${@:2}" \
		&>"$LOGS/fuzz-$1.log" || fail "$(tail -n 60 "$LOGS/fuzz-$1.log")"
	expect_output '^Done [0-9]{4,} runs' tail "$LOGS/fuzz-$1.log"
}

test_packets() {
	fuzz packets
}

test_mads() {
	fuzz mads
}

test_rings() {
	fuzz rings
}

test_frames() {
	fuzz frames
}

# Each input starts a host, so the short form has fewer, and longer ones from the start.
test_clients() {
	if [[ $LONG ]]; then
		fuzz clients
	else
		fuzz clients -runs=1000 -len_control=0 -max_len=256
	fi
}

test_topologies() {
	fuzz topologies "$TOP/tests/fuzz/samples"
}

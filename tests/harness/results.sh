# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Results are lines that start with PASS, FAIL or SKIP. Anything else is indented.

# The exit status of a test that cannot run here.
SKIPPED=77

# indent [FILE...]
indent() {
	sed 's/^/    /' "$@"
}

# Turns results into JUnit XML. What is indented after a failure is its text.
junit_xml() {
	iconv -c -f UTF-8 -t UTF-8 | LC_ALL=C tr -d '\000-\010\013-\037' | LC_ALL=C awk '
		function escaped(text) {
			gsub(/&/, "\\&amp;", text); gsub(/</, "\\&lt;", text)
			gsub(/>/, "\\&gt;", text); gsub(/"/, "\\&quot;", text)
			return text
		}
		function emit(text) { lines[++count] = text }
		function end_failure() { if (failing) emit("</failure></testcase>"); failing = 0 }
		/^(PASS|FAIL|SKIP) / {
			end_failure()
			name = escaped(substr($0, 6)); remark = ""; class = "softib"
			if ((at = index(name, " (")) && name ~ /\)$/) {
				remark = substr(name, at + 2, length(name) - at - 2); name = substr(name, 1, at - 1)
			}
			if (match(name, /^\[[^]]*\] /)) {
				class = substr(name, 2, RLENGTH - 3); name = substr(name, RLENGTH + 1)
			}
			if ((at = index(name, ":"))) {
				class = class "." substr(name, 1, at - 1); name = substr(name, at + 1)
			}
			start = "<testcase classname=\"" class "\" name=\"" name "\""
			if (remark ~ /^[0-9]+ s$/) start = start " time=\"" (remark + 0) "\""
			if ($1 == "PASS") emit(start "/>")
			if ($1 == "SKIP") emit(start "><skipped message=\"" remark "\"/></testcase>")
			if ($1 == "FAIL") { emit(start "><failure message=\"" remark "\">"); failing = 1 }
			++tests; ++totals[$1]
			next
		}
		failing && /^    / { emit(escaped(substr($0, 5))) }
		END {
			end_failure()
			print "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"
			printf "<testsuites><testsuite name=\"softib\" tests=\"%d\" failures=\"%d\" skipped=\"%d\">\n",
				tests, totals["FAIL"], totals["SKIP"]
			for (i = 1; i <= count; i++) print lines[i]
			print "</testsuite></testsuites>"
		}'
}

# summarize [JUNIT_FILE]: copies its input, repeats the failures, and ends on the totals. Fails unless
# all passed.
summarize() {
	local line passed=0 skipped=0 failures=() lines=()

	while LC_ALL=C IFS= read -r line; do
		printf '%s\n' "$line"
		lines+=("$line")
		case $line in
		'PASS '*) ((++passed)) ;;
		'SKIP '*) ((++skipped)) ;;
		'FAIL '*) failures+=("${line#FAIL }") ;;
		esac
	done
	(($# == 0)) || printf '%s\n' "${lines[@]}" | junit_xml >"$1"
	echo
	((${#failures[@]} == 0)) || printf 'failed: %s\n' "${failures[@]}"
	((skipped == 0)) || echo "$skipped skipped"
	echo "$passed passed, ${#failures[@]} failed"
	((passed + skipped > 0 && ${#failures[@]} == 0))
}

# check NAME COMMAND...: one result for a command, with its output if it fails.
# Call it with "set -e" off and outside any condition, or "set -e" cannot hold inside it.
check() {
	local log start=$SECONDS status

	log=$(mktemp)
	(
		set -e
		"${@:2}"
	) >"$log" 2>&1 </dev/null
	status=$?
	if ((status == 0)); then
		echo "PASS $1 ($((SECONDS - start)) s)"
		[[ ! ${VERBOSE-} ]] || indent "$log"
	elif ((status == SKIPPED)); then
		echo "SKIP $1 ($(tail -n 1 "$log"))"
	else
		echo "FAIL $1"
		indent "$log"
	fi
	rm -f "$log"
}

# gtest_results PREFIX STATUS: turns a GoogleTest program's output and exit status into results.
gtest_results() {
	awk -v prefix="$1" -v status="$2" '
		function result(word) { print word, prefix test; test = "" }
		/^\[ RUN +\] / { test = $4; output = ""; next }
		test && /\[ +OK \] / { result("PASS"); output = ""; next }
		test && /\[ +SKIPPED \] / { result("SKIP"); output = ""; next }
		test && /\[ +FAILED +\] / { result("FAIL"); printf "%s", output; failed = 1; next }
		{ output = output "    " $0 "\n" }
		END {
			if (test || (status && !failed))
				printf "FAIL %s (exit status %d)\n%s", prefix test, status, output
		}'
}

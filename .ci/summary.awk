# Shortens the output of go test -v to what failed, what was skipped and why, and the totals.
/^=== (RUN|PAUSE|CONT|NAME) / { test = $3; next }
/^ *--- PASS: / && /^(    )?--- / { if ($0 ~ /^--- /) passed++; delete said[$3]; next }
/^ *--- SKIP: / && /^(    )?--- / {
	why = said[$3]
	sub(/^ *[^ ]+\.go:[0-9]+: /, "", why)
	skips = skips "SKIP " $3 ": " why
	skipped++
	if (why !~ /FIREBREAK_CORPUS/) missing++
	delete said[$3]
	next
}
/^(    )?--- FAIL: / { print; printf "%s", said[$3]; delete said[$3]; if ($0 ~ /^--- /) failed++; next }
/^    / { said[test] = said[test] $0 "\n"; next }
/^(PASS|\?)/ { next }
{ print }
END {
	printf "%s", skips
	printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
	# The public corpus is the one thing that CI may lack.
	if (missing && ENVIRON["CI"]) exit 1
}

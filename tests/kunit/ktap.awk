# SPDX-License-Identifier: GPL-2.0
# KUnit's results as lines of "VERDICT NAME". Every verdict but "pass" is a failure.

/^    # Subtest: / {
	if (open)
		print "incomplete", suite
	suite = $3
	suites++
	open = 1
	planned = seen = failures = skipped = 0
}

/^    1\.\.[0-9]+$/ { planned = substr($1, 4) + 0 }

# At any depth, so that one skipped parameter counts against its case.
/^ +ok .*# SKIP/ { skipped = 1 }

/^    (not )?ok / {
	if ($1 == "not") {
		failures++
		print "failed", suite ":", $4
	} else {
		print (skipped ? "skipped" : "pass"), suite ":", $3
	}
	seen++
	skipped = 0
}

/^(not )?ok / {
	if (!seen)
		print "empty", suite
	else if (seen != planned)
		print "incomplete", suite
	else if ($1 == "not" && !failures)
		print "failed", suite
	open = 0
}

END {
	if (open)
		print "incomplete", suite
	if (!suites)
		print "missing any suite"
}

# SPDX-License-Identifier: GPL-2.0
# One command's --help as a man page. make-man sets name, version and date.

function roff(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	gsub(/`/, "\\(ga", text)
	return "\\&" text
}

BEGIN { printf ".TH %s 8 %s \"%s\" \"nvmeqos manual\"\n.nh\n.ad l\n", toupper(name), date, version }

# A group of commands has a line for each before its usage.
!section && !/^Usage: / {
	summary = summary (summary ? "; " : "") $0
	next
}

/^Usage: / {
	section = "Usage"
	print ".SH NAME\n" name " \\- " substr(roff(tolower(substr(summary, 1, 1)) substr(summary, 2)), 3)
	print ".SH SYNOPSIS\n" roff(substr($0, 8))
	next
}

/^[A-Z][a-z]+:$/ {
	section = substr($0, 1, length($0) - 1)
	print ".SH " toupper(section == "Positionals" ? "Arguments" : section == "Subcommands" ? "Commands" : section)
	next
}

/^$/ { next }

section ~ /^Example/ {
	sub(/^  /, "")
	print ".PP\n" roff($0)
	next
}

/^  [^ ]/ {
	term = substr($0, 3)
	text = ""
	if (match(term, /  +/)) {
		text = substr(term, RSTART + RLENGTH)
		term = substr(term, 1, RSTART - 1)
	}
	sub(/ REQUIRED$/, "", term)
	gsub(/,/, ", ", term)
	print ".TP\n\\fB" roff(term) "\\fR" (section == "Subcommands" ? ", see \\fB" roff(name "-" term) "\\fR(8)" : "")
	if (text)
		print roff(text)
	next
}

/^ / {
	sub(/^ +/, "")
	print ".br\n" roff($0)
	next
}

/^Exit status: / {
	print ".SH EXIT STATUS\n" roff(substr($0, 14))
	next
}

{ print ".PP\n" roff($0) }

END {
	if (name != "nvmeqos")
		print ".SH SEE ALSO\n.BR nvmeqos (8)"
}

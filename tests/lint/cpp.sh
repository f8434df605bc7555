#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# clang-format and clang-tidy over all C++, or over the files given.
. "$(dirname "$0")/lib.sh"

mapfile -t files < <(project_files | grep -E '^(tools/.*\.h|(tools|tests)/.*\.cpp)$')
((${#files[@]})) || die "found no C++"

clang-format --dry-run --Werror "${files[@]}"

# The linker would silently give two such types one copy constructor and one destructor.
twice=$(grep -rhoP '^(struct|class) \K\w+(?=.* \{$)' --include='*.h' tools | sort | uniq -d)
[[ -z $twice ]] || die "two headers define a type of this name: $twice"

# Prints a line of arguments for each translation unit. As in the build, a folder is one unit: the
# library headers take most of the time. Each fuzzer is a program by itself.
units() {
	printf '%s\n' "${files[@]}" | awk '/\.cpp$/ {
			unit = $0
			if (!/fuzz/) sub(/[^/]*$/, "", unit)
			option = unit in arguments ? " --extra-arg=-include" : ""
			arguments[unit] = arguments[unit] option $0
		}
		END { for (unit in arguments) print arguments[unit] }' | sort
}

# Not CMake's own flags: they name a precompiled header that only GCC can read.
flags=$(mktemp -d)
trap 'rm -rf "$flags"' EXIT
read -ra includes < <(pkg-config --cflags libnl-genl-3.0)
printf '%s\n' -std=c++20 -fno-caret-diagnostics -Wall -Wextra -Wno-missing-field-initializers \
	'-DNVMEQOS_VERSION="0"' '-DNVMEQOS_DOCS=""' "-I$TOP" "-I$TOP/tools/nvmeqos/src" "-I$TOP/kmod/common" \
	"${includes[@]/#-I/-isystem}" >"$flags/compile_flags.txt"
units | xargs -r -L1 -P "$(nproc)" clang-tidy --quiet -p "$flags"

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

# Not CMake's own flags: they name a precompiled header that only GCC can read.
read -ra includes < <(pkg-config --cflags libnl-genl-3.0)
printf '%s\n' "${files[@]}" | sed -n '/\.cpp$/p' |
	xargs -r -P "$(nproc)" -I{} clang-tidy --quiet {} -- -std=c++20 -fno-caret-diagnostics \
		-Wall -Wextra -Wno-missing-field-initializers -DNVMEQOS_VERSION='"0"' -DNVMEQOS_DOCS='""' \
		-Itools/nvmeqos/src -Ikmod/common "${includes[@]/#-I/-isystem}"

// SPDX-License-Identifier: GPL-2.0
// Typed views of the objects in a Setup, for the code that reports on them. An attribute that the
// loaded module lacks has the schema's initial value.
#pragma once

#include "model/setup/schema.h"
#include "model/state/snapshot.h"

namespace nvmeqos {

// Ports are sorted by id, and all else in natural order of name.
std::vector<Port> ports_of(const Setup& setup);
std::vector<Class> classes_of(const Setup& setup);  // their counters are left empty
std::vector<Pool> pools_of(const Setup& setup);
std::vector<Rule> rules_of(const Setup& setup);

}  // namespace nvmeqos

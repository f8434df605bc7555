// SPDX-License-Identifier: GPL-2.0
// libFuzzer target for what people hand to the tool: set-up files and connect strings.
#include <cstdlib>

#include "model/connect/connect.h"
#include "model/setup/changes.h"
#include "model/setup/setup_file.h"

namespace nvmeqos {
namespace {

// Returns false if the text is refused.
template <typename Parse>
bool accepted(const Parse& parse) {
    try {
        parse();
    } catch (const Error&) {
        return false;
    }
    return true;
}

void fuzz_connect(const std::string& text) {
    Connect connect;
    if (!accepted([&] { connect = parse_connect(text, {}, true); }))
        return;
    complete_identity(connect, {}, {});
    const std::string sent = connect.kernel_string();
    if (has_control(sent) || parse_connect(sent, {}, true).values != connect.values ||
        contains(connect.shown_string(), "DHHC-"))
        std::abort();
}

void fuzz_setup(const std::string& text) {
    Warnings warnings;
    Setup goal;
    if (!accepted([&] { goal = resolve({}, load_setup("file", text, true, warnings), true); }))
        return;
    for (const Change& change : changes_between({}, goal)) {
        // A disk's path is looked up, and only a name that the kernel has is used.
        if (change.id.kind == Kind::PoolDisk)
            continue;
        const std::string path = change.id.path() + "/";
        if (contains(path, "/../") || contains(change.id.name + change.attribute, "/") ||
            has_control(path + change.value) || contains(describe(change), "DHHC-"))
            std::abort();
    }
    load_setup("saved", save_setup(goal), true, warnings);
}

}  // namespace
}  // namespace nvmeqos

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const std::string text(data, data + size);
    (text.starts_with('{') ? nvmeqos::fuzz_setup : nvmeqos::fuzz_connect)(text);
    return 0;
}

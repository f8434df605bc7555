// SPDX-License-Identifier: GPL-2.0
#include "model/base/error.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace nvmeqos {

Error::Error(int status, const std::string& message, const std::string& remedy, int code)
    : std::runtime_error(message), status_(status), code_(code), remedy_(remedy) {}

std::string Error::remedy(const std::vector<std::string>& given) const {
    const std::string remedy = remedy_.what();
    if (option_ == nullptr || std::ranges::find(given, option_) != given.end())
        return remedy_.what();
    return remedy + (remedy.empty() ? "" : "\n") + option_line_.what();
}

Error Error::or_give(const char* option, const std::string& line) const {
    Error error = *this;
    error.option_ = option;
    error.option_line_ = std::runtime_error(line);
    return error;
}

Error bad_input(const std::string& object, const std::string& cause, const std::string& remedy) {
    return {kExitUsage, object + ": " + cause, remedy};
}

Error failure(const std::string& object, const std::string& cause, const std::string& remedy) {
    return {kExitFailed, object + ": " + cause, remedy};
}

Error os_failure(const std::string& object, int code, const std::string& remedy) {
    const bool needs_root = remedy.empty() && (code == EACCES || code == EPERM) && geteuid() != 0;
    return {kExitFailed, object + ": " + std::strerror(code),
            needs_root ? "this needs root: run it again with sudo" : remedy, code};
}

}  // namespace nvmeqos

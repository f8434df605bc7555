// SPDX-License-Identifier: GPL-2.0
// The one exception type, and the exit statuses.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace nvmeqos {

inline constexpr int kExitOk = 0;
inline constexpr int kExitFailed = 1;  // failed, or found a problem
inline constexpr int kExitUsage = 2;   // bad usage or input

// what() reads "object: cause". main() prints it, then the remedy, and exits with status().
class Error : public std::runtime_error {
public:
    Error(int status, const std::string& message, const std::string& remedy, int code = 0);

    int status() const { return status_; }
    int code() const { return code_; }  // the errno behind it, or 0
    // `given` lists the options on the command line, so that the remedy does not suggest them
    // again.
    std::string remedy(const std::vector<std::string>& given = {}) const;

    // Returns the same error with one more line of remedy, which suggests `option`.
    Error or_give(const char* option, const std::string& line) const;

private:
    int status_;
    int code_;
    // These are strings. Unlike std::string, a runtime_error can be copied without throwing.
    std::runtime_error remedy_;
    std::runtime_error option_line_{""};
    const char* option_ = nullptr;
};

Error bad_input(const std::string& object, const std::string& cause,
                const std::string& remedy = "");
Error failure(const std::string& object, const std::string& cause, const std::string& remedy = "");
// Makes a failure from an errno. If no remedy is given and permission was denied, it suggests sudo.
Error os_failure(const std::string& object, int code, const std::string& remedy = "");

// Warnings are about input that is valid but probably a mistake. The model collects them, and
// commands print them.
using Warnings = std::vector<std::string>;

}  // namespace nvmeqos

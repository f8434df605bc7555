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
    std::string remedy() const { return remedy_.what(); }

private:
    int status_;
    int code_;
    std::runtime_error remedy_;  // a string that can be copied without throwing
};

Error bad_input(const std::string& object, const std::string& cause,
                const std::string& remedy = "");
Error failure(const std::string& object, const std::string& cause, const std::string& remedy = "");
// A failure whose cause is an errno. Without a remedy, it says when root is needed.
Error os_failure(const std::string& object, int code, const std::string& remedy = "");

// Things that are allowed but probably not meant. The model collects them; commands print them.
using Warnings = std::vector<std::string>;

}  // namespace nvmeqos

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
    // `given` are the options of the command line, which it does not suggest.
    std::string remedy(const std::vector<std::string>& given = {}) const;

    // The same error with one more line of remedy, which suggests `option`.
    Error or_give(const char* option, const std::string& line) const;

private:
    int status_;
    int code_;
    // Strings that can be copied without throwing.
    std::runtime_error remedy_;
    std::runtime_error option_line_{""};
    const char* option_ = nullptr;
};

Error bad_input(const std::string& object, const std::string& cause,
                const std::string& remedy = "");
Error failure(const std::string& object, const std::string& cause, const std::string& remedy = "");
// A failure whose cause is an errno. Without a remedy, it says when root is needed.
Error os_failure(const std::string& object, int code, const std::string& remedy = "");

// Things that are allowed but probably not meant. The model collects them; commands print them.
using Warnings = std::vector<std::string>;

}  // namespace nvmeqos

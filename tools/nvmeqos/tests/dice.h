// SPDX-License-Identifier: GPL-2.0
// Seeded choices that are the same with every standard library.
#pragma once

#include "model/base/text.h"

namespace nvmeqos {

class Dice {
public:
    explicit Dice(uint64_t seed) : state_(seed) {}

    size_t below(size_t limit) {
        state_ = state_ * 6364136223846793005U + 1442695040888963407U;
        return (state_ >> 33) % limit;
    }
    bool often() { return below(4) != 0; }
    std::string pick(const Strings& choices) { return choices[below(choices.size())]; }

private:
    uint64_t state_;
};

}  // namespace nvmeqos

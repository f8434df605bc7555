// SPDX-License-Identifier: GPL-2.0
// Owns a C library's handle: Owned<ibv_pd, ibv_dealloc_pd>.
#pragma once

#include <memory>

namespace nvmeqos {

template <auto Release>
struct Releaser {
    void operator()(auto* handle) const { Release(handle); }
};
template <typename T, auto Release>
using Owned = std::unique_ptr<T, Releaser<Release>>;

}  // namespace nvmeqos

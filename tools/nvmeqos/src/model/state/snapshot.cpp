// SPDX-License-Identifier: GPL-2.0
#include "model/state/snapshot.h"

namespace nvmeqos {

uint64_t ClassStat::get(const std::string& key) const {
    const auto found = counters.find(key);
    return found == counters.end() ? 0 : found->second;
}

uint64_t ClassStat::ios() const {
    return get("read_ios") + get("write_ios") + get("other_ios");
}

const std::vector<LatencyBucket>& ClassStat::histogram() const {
    return fine_latency.empty() ? latency : fine_latency;
}

std::string Queue::controller() const {
    return instance ? "nvme" + std::to_string(*instance) : "";
}

ClassStat parse_class_stat(const std::string& text, const std::string& histogram) {
    constexpr std::string_view kBucket = "latency_us_";
    ClassStat stat;
    for (const std::string& line : split(text, "\n")) {
        const Strings words = split(line, " \t");
        const auto value = words.size() == 2 ? to_unsigned(words[1]) : std::nullopt;
        if (!value)
            continue;
        const std::string bound =
            words[0].starts_with(kBucket) ? words[0].substr(kBucket.size()) : "";
        if (bound == "inf" || to_unsigned(bound))
            stat.latency.push_back({to_unsigned(bound), *value});
        else
            stat.counters[words[0]] = *value;
    }
    for (const std::string& line : split(histogram, "\n")) {
        const Strings words = split(line, " \t");
        const auto count = words.size() == 2 ? to_unsigned(words[1]) : std::nullopt;
        if (count && (words[0] == "inf" || to_unsigned(words[0])))
            stat.fine_latency.push_back({to_unsigned(words[0]), *count});
    }
    return stat;
}

}  // namespace nvmeqos

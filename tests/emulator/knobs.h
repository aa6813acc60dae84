// What kind of card the emulator plays. WAVETILE_EMULATOR_<NAME> sets a knob at start-up, and a test can
// reach one at any time through the exported `emulator_knob`.
#pragma once
#include <atomic>
#include <cstdlib>
#include <map>
#include <string>

namespace emulator {
using Knob = std::atomic<long long>;

inline auto& knobs = *new std::map<std::string, Knob>;

inline Knob& knob(const std::string& name, long long usual) {
  const char* text = getenv(("WAVETILE_EMULATOR_" + name).c_str());
  knobs[name] = text ? atoll(text) : usual;
  return knobs[name];
}

inline Knob& devices = knob("DEVICES", 1);
inline Knob& driver_version = knob("DRIVER", 13000);
inline Knob& capability = knob("CAPABILITY", 90);
inline Knob& multiprocessors = knob("SMS", 2);
inline Knob& blocks_per_multiprocessor = knob("BLOCKS_PER_SM", 2);
// Unless 0, only this many blocks really run at once, as on a card that another process shares.
inline Knob& really_resident = knob("RESIDENT", 0);
inline Knob& reversed = knob("REVERSED", 0);
inline Knob& cooperative = knob("COOPERATIVE", 1);
inline Knob& memory_bytes = knob("MEMORY", 4ll << 30);
// Every driver call counts this down, and the one that finds 1 fails with FAIL_CODE.
inline Knob& fail_call = knob("FAIL_CALL", 0);
inline Knob& fail_code = knob("FAIL_CODE", 911);
// The contexts, modules, allocations, streams and events that are alive.
inline Knob& resources = knob("RESOURCES", 0);
// Unless 0, a process that ends with any of them says so and fails.
inline Knob& report_leaks = knob("LEAKS", 0);
}  // namespace emulator

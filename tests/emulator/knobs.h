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
// Unless 0, every device but the first reports this many instead, which must be no more.
inline Knob& other_multiprocessors = knob("OTHER_SMS", 0);
// The clocks that it reports make it this many times slower than an H100.
inline Knob& slowdown = knob("SLOWDOWN", 1);
inline Knob& blocks_per_multiprocessor = knob("BLOCKS_PER_SM", 2);
// Unless 0, only this many blocks really run at once, as on a card that another process shares.
inline Knob& really_resident = knob("RESIDENT", 0);
inline Knob& reversed = knob("REVERSED", 0);
inline Knob& cooperative = knob("COOPERATIVE", 1);
inline Knob& watchdog = knob("WATCHDOG", 0);
// How many times faster than real time a kernel's clock runs.
inline Knob& clock_rate = knob("CLOCK_RATE", 1);
// Unless 0, no module loads, and this is the code.
inline Knob& module_error = knob("MODULE_ERROR", 0);
inline Knob& memory_bytes = knob("MEMORY", 4ll << 30);
// Unless 0, a kernel waits for any other to end, as on a card that the other fills.
inline Knob& one_at_a_time = knob("ONE_AT_A_TIME", 0);
// A fill leaves this in its first byte. A chain then loses so many tickets, and waits for them for ever.
inline Knob& lost_tickets = knob("LOST_TICKETS", 0);
// Every call of the driver or NVRTC counts this down, and the one that finds 1 fails with FAIL_CODE.
inline Knob& fail_call = knob("FAIL_CALL", 0);
inline Knob& fail_code = knob("FAIL_CODE", 915);
// Unless 0, so do all later calls, as after a kernel's fault.
inline Knob& sticky = knob("STICKY", 0);
// How many have been asked for.
inline Knob& launches = knob("LAUNCHES", 0);
inline Knob& copied_bytes = knob("COPIED_BYTES", 0);
inline Knob& compilations = knob("COMPILATIONS", 0);
// The pushes of a context that no pop has undone.
inline Knob& contexts_entered = knob("CONTEXTS_ENTERED", 0);
// The contexts, modules, allocations, streams, events and programs that are alive.
inline Knob& resources = knob("RESOURCES", 0);
// Unless 0, a process that ends with any of them says so and fails.
inline Knob& report_leaks = knob("LEAKS", 0);

// The code with which this call is to fail, or 0.
inline int injected() {
  long long left = fail_call;
  while (left > 0 && !(left == 1 && sticky) && !fail_call.compare_exchange_weak(left, left - 1)) {
  }
  return left == 1 ? fail_code.load() : 0;
}
}  // namespace emulator

#define EXPORT extern "C" [[gnu::visibility("default")]]
#define MAY_FAIL \
  if (const int code = emulator::injected()) return code

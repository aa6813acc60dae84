// The chain: every counter, fence and wait between blocks is in this file.
//
// A strip's progress counter says how many of its columns are finished, borders written. A task waits on two
// counters: its own strip's, once, for the span to its left; and that of the strip above, before each tile.
//
// A task waits only for lower tickets, which rules out a deadlock (docs/chain.md). So do a stencil's sweeps
// and a front's visits, whose waits the host lists (src/grid/stencil/visits.rs, src/grid/front/rounds.rs).
//
// It cannot read stale data. The writer goes: data, barrier, release fence, counter. The reader goes:
// counter, acquire fence, barrier, data. Counters are volatile, so each poll is a new load.
#pragma once
#include "params.cuh"

DEVICE Index read(const Counter& counter) { return *static_cast<const volatile Index*>(&counter.value); }
DEVICE void write(Counter& counter, Index value) { *static_cast<volatile Index*>(&counter.value) = value; }

// Returns the counter's earlier value.
DEVICE Index add(Counter& counter, Index amount) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(&counter.value), (unsigned long long)amount);
}

DEVICE bool is_leader() { return lane() == 0; }

constexpr Index EVERYTHING = ~0ull >> 1;

// A display's watchdog kills long kernels. So blocks stop at the end of a time slice, which the first of them
// starts, and the host launches again. What a drawn ticket waits for was drawn before it, and still ends.
DEVICE bool is_out_of_time(const Control& control) {
  if (control.time_slice_ns == 0) return false;
  const Index deadline = read(control.counters->deadline), now = nanoseconds();
  if (deadline == 0) write(control.counters->deadline, now + control.time_slice_ns);
  return deadline != 0 && now > deadline;
}

DEVICE Index draw_ticket(const Control& control) {
  return is_out_of_time(control) ? EVERYTHING : add(control.counters->tickets, 1);
}

DEVICE Index draw_for_warp(const Control& control) {
  return __shfl_sync(WHOLE_WARP, is_leader() ? draw_ticket(control) : 0, 0);
}

DEVICE bool is_aborted(const Control& control) { return read(control.counters->aborted) != 0; }

// A whole card manages about a million trips to host memory a second, and blocks queue behind each other for
// them. So one block at a time makes the trip, and tells the others of an abort.
constexpr Index NANOSECONDS_PER_SIGNAL = 2'000'000;
constexpr unsigned POLLS_PER_SIGNAL = 1 << 10;

// Says whether to go on.
DEVICE bool signal_if_due(const Control& control) {
  Counters& counters = *control.counters;
  const Index due = read(counters.next_signal), now = nanoseconds();
  bool aborted = is_aborted(control);
  if (now >= due) {
    write(counters.next_signal, now + NANOSECONDS_PER_SIGNAL);
    volatile Signals& signals = *control.signals;
    signals.cells_done = read(counters.cells_done);
    // The first to come only starts the clock, which spares a short launch the wait for an answer.
    if (due != 0 && signals.abort) write(counters.aborted, aborted = true);
  }
  return !aborted;
}

// Counts a warp's finished cells towards the host's progress report, and says whether to go on.
DEVICE bool report(const Control& control, Index cells) {
  bool go_on = true;
  if (is_leader()) {
    add(control.counters->cells_done, cells);
    go_on = signal_if_due(control);
  }
  return __all_sync(WHOLE_WARP, go_on);
}

// Reports a strip's columns by the clock, since one may cost anything from nanoseconds to milliseconds.
class Reporter {
 public:
  DEVICE Reporter(const Control& control, int rows) : control_(control), rows_(rows) {}

  // Both say whether to go on.
  DEVICE bool count(int columns) {
    columns_ += columns;
    return __all_sync(WHOLE_WARP, unsigned(nanoseconds()) - reported_at_ < NANOSECONDS_PER_SIGNAL) || flush();
  }

  DEVICE bool flush() {
    const bool go_on = report(control_, Index(columns_) * rows_);
    columns_ = 0;
    reported_at_ = unsigned(nanoseconds());
    return go_on;
  }

 private:
  const Control& control_;
  const int rows_;
  int columns_ = 0;
  unsigned reported_at_ = unsigned(nanoseconds());
};

DEVICE Counter* progress_counters(const Control& control) {
  return reinterpret_cast<Counter*>(control.counters + 1);
}

// Nanoseconds between polls. Even a short sleep doubles a hand-off's time, so a warp that has nothing else to
// do and is not in a busy compute warp's way takes none.
constexpr unsigned NO_BACKOFF = 0, SHORT_BACKOFF_NS = 32, LONG_BACKOFF_NS = 600;

// The whole warp waits until `counter` reaches `wanted`, and gets its value. After an abort nothing is waited
// for. What is then computed is never used.
DEVICE Index await(const Control& control, const Counter& counter, Index wanted, unsigned backoff_ns = SHORT_BACKOFF_NS) {
  Index seen = 0;
  if (is_leader()) {
    for (unsigned polls = 1; (seen = read(counter)) < wanted; polls++) {
      back_off(backoff_ns);
      if (polls % POLLS_PER_SIGNAL == 0 && !signal_if_due(control)) {
        seen = EVERYTHING;
        break;
      }
    }
    fence_acquire();
  }
  __syncwarp();
  return __shfl_sync(WHOLE_WARP, seen, 0);
}

// Releases all that the warp has written, if anyone may be waiting.
DEVICE void announce(Counter& counter, Index value, bool is_awaited = true) {
  __syncwarp();
  if (is_awaited && is_leader()) {
    fence_release();
    write(counter, value);
  }
}

// One strip's place in the chain. A whole warp calls `await_*` and `publish` together.
class Link {
 public:
  DEVICE Link(const Plan& plan, const Rectangle& rectangle, Index strip)
      : plan_(plan),
        own_(progress_counters(plan.control) + rectangle.first_strip + strip),
        seen_(plan.schedule == Schedule::CHAIN && strip > 0 ? 0 : EVERYTHING) {}

  // Waits until this strip's earlier spans, which end at `columns`, are finished.
  DEVICE void await_left(Index columns) {
    if (plan_.schedule == Schedule::CHAIN) await(plan_.control, *own_, columns);
  }

  // Waits until the strip above has finished its first `columns`.
  DEVICE void await_above(Index columns, unsigned backoff_ns) {
    if (seen_ < columns) seen_ = await(plan_.control, own_[-1], columns, backoff_ns);
  }

  // Announces that this strip's first `columns` are finished. If other warps wrote the borders, a barrier
  // across the block must come first.
  DEVICE void publish(Index columns) { announce(*own_, columns, plan_.schedule == Schedule::CHAIN); }

 private:
  const Plan& plan_;
  Counter* own_;
  Index seen_;  // of the strip above
};

// One ticket's place in a chain of sweeps. It counts tiles, and waits for the tickets that are not -1.
class SweepLink {
 public:
  DEVICE SweepLink(const Control& control, Index ticket, int above, int before, int earlier)
      : control_(control), ticket_(ticket), above_(above), before_(before), earlier_(earlier) {}

  DEVICE void await_above(Index tiles) { follow(above_, tiles); }
  DEVICE void await_before(Index tiles) { follow(before_, tiles); }
  DEVICE void await_earlier(Index tiles) { follow(earlier_, tiles); }
  DEVICE void publish(Index tiles) { announce(progress_counters(control_)[ticket_], tiles); }

 private:
  struct Awaited {
    int ticket;
    Index seen;
    DEVICE Awaited(int ticket) : ticket(ticket), seen(ticket < 0 ? EVERYTHING : 0) {}
  };

  DEVICE void follow(Awaited& other, Index tiles) {
    if (other.seen < tiles) other.seen = await(control_, progress_counters(control_)[other.ticket], tiles);
  }

  const Control& control_;
  const Index ticket_;
  Awaited above_, before_, earlier_;
};

// A front's visit is a single step. Of the `count` tickets, it waits for those that are not -1.
DEVICE void await_visits(const Control& control, const int* tickets, int count) {
  const int own = lane() < count ? tickets[lane()] : -1;
  for (unsigned left = __ballot_sync(WHOLE_WARP, own >= 0); left != 0; left &= left - 1)
    await(control, progress_counters(control)[__shfl_sync(WHOLE_WARP, own, __ffs(left) - 1)], 1);
}

// A barrier across the block must come first.
DEVICE void publish_visit(const Control& control, Index ticket) { announce(progress_counters(control)[ticket], 1); }

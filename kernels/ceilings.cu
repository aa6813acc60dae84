// What no rule can beat on this card: the rate of one instruction, and the time of one hand-off.
#include "chain.cuh"
#include "lanes.cuh"

struct CeilingParams {
  Control control;
  int* totals;      // one for each thread
  int repeats;      // rounds of instructions, or hand-offs
  int step, floor;  // 1 and 0, which the compiler must not know
  int padding;
};

// A round takes each of a thread's independent values through DEPTH instructions.
constexpr int ISSUING_THREADS = 256, VALUES = 8, DEPTH = 32;

template <class Lanes> struct AddMax {
  using Value = unsigned;
  static DEVICE Value from(int number) { return Lanes::splat(number); }
  static DEVICE Value next(Value value, Value step, Value floor) {
    return Lanes::add_max(value, step, floor);
  }
  static DEVICE int number(Value value) {
    return min(Lanes::part(value, 0), Lanes::part(value, Lanes::PARTS - 1));
  }
};

template <class T> struct Add {
  using Value = T;
  static DEVICE Value from(int number) { return number; }
  static DEVICE Value next(Value value, Value step, Value) { return value + step; }
  static DEVICE int number(Value value) { return value; }
};

// Every instruction adds 1 to a value, so a thread's total says how many it ran.
template <class Instruction> DEVICE void issue(const CeilingParams& params) {
  using Value = typename Instruction::Value;
  const Value step = Instruction::from(params.step), floor = Instruction::from(params.floor);
  Value values[VALUES];
#pragma unroll
  for (int v = 0; v < VALUES; v++) values[v] = Instruction::from(threadIdx.x + v);

#pragma unroll 1
  for (int round = 0; round < params.repeats; round++) {
#pragma unroll
    for (int k = 0; k < DEPTH * VALUES; k++) {
      values[k % VALUES] = Instruction::next(values[k % VALUES], step, floor);
    }
  }

  int total = 0;
#pragma unroll
  for (int v = 0; v < VALUES; v++) total += Instruction::number(values[v]) - int(threadIdx.x + v);
  params.totals[blockIdx.x * ISSUING_THREADS + threadIdx.x] = total;
}

KERNEL(add_max_16x2, ISSUING_THREADS, CeilingParams) { issue<AddMax<Shorts>>(params); }
KERNEL(add_max_32, ISSUING_THREADS, CeilingParams) { issue<AddMax<Wide>>(params); }
KERNEL(add_f32, ISSUING_THREADS, CeilingParams) { issue<Add<float>>(params); }
KERNEL(add_f64, ISSUING_THREADS, CeilingParams) { issue<Add<double>>(params); }

// A chain with no cells. Each ticket waits for the one before it and passes on one more than it was handed,
// so the last counter holds the number of hand-offs. Only an abort hands over more than the ticket's own
// number.
KERNEL(hand_off, 32, CeilingParams) {
  Counter* counters = progress_counters(params.control);
  for (Index ticket; (ticket = draw_for_warp(params.control)) < params.repeats;) {
    announce(counters[ticket + 1], min(await(params.control, counters[ticket], ticket, NO_BACKOFF), ticket) + 1);
  }
}

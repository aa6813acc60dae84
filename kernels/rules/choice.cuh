// The soft and the hard maximum of scores, as src/rules/trellis.rs defines them. No score is NaN or +inf.
//
// A choice between two is recorded as the loser's *odds* against the winner, from 0 to 1, with the sign set if
// the second has won. A tie goes to the first.
#pragma once
#include "lanes.cuh"
#include "rules/real.cuh"

template <class T> DEVICE T quick_exp(T a) { return exp(a); }
template <class T> DEVICE T quick_log(T a) { return log(a); }
template <class T> DEVICE T quick_inverse(T a) { return 1 / a; }

// The special-function unit's own, which err by a few parts in 10^7. CUDA's would first look for subnormals.
#ifdef __CUDA_ARCH__
DEVICE float quick_exp(float a) {
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(a) : "f"(a * 1.44269504f));
  return a;
}
DEVICE float quick_log(float a) {
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(a));
  return a * 0.693147181f;
}
DEVICE float quick_inverse(float a) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(a));
  return a;
}
#endif

// A flow, in the shares of a choice.
template <class Flow> struct Split {
  Flow first, second;
};

// log(sum(exp)). Only differences meet the transcendentals, so those may be in floats.
template <class T> struct Soft {
  using Real = T;
  using Flow = double;
  using Choice = T;
  using Record = Pack<T, 2>;

  // Between two impossible scores, the gap is NaN.
  static DEVICE T odds(T gap) { return quick_exp(fmax(gap, -infinity<T>())); }

  static DEVICE double maximum(double first, double second, T& choice, bool = false) {
    const T loser = odds(-fabs(T(first - second)));
    choice = second > first ? -loser : loser;
    return (second > first ? second : first) + quick_log(1 + loser);
  }

  static DEVICE Split<double> in_order(double winner, double loser, T choice) {
    return {signbit(choice) ? loser : winner, signbit(choice) ? winner : loser};
  }

  // One gets what is left, so that rounding loses no flow. A share of 0 or 1 is exact.
  static DEVICE Split<double> split(double flow, T choice) {
    const double loser = flow * double(fabs(choice) * quick_inverse(1 + fabs(choice)));
    return in_order(flow - loser, loser, choice);
  }

  static DEVICE Record record(T first, T second) { return {first, second}; }
  static DEVICE T recorded(const Record& record, int k) { return record.at[k]; }
};

// The loser gets nothing, so a choice is just its sign.
template <class T> struct Hard {
  using Real = T;
  using Flow = T;
  using Choice = bool;
  using Record = unsigned char;

  static DEVICE double maximum(double first, double second, bool& choice, bool second_wins_ties = false) {
    choice = second > first || (second_wins_ties && second == first);
    return choice ? second : first;
  }

  // A product, so that a NaN goes both ways.
  static DEVICE Split<T> split(T flow, bool choice) { return {flow - flow * choice, flow * choice}; }

  static DEVICE Record record(bool first, bool second) { return first + 2 * second; }
  static DEVICE bool recorded(Record record, int k) { return record >> k & 1; }
};

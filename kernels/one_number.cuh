// What the sequence walker asks of any rule whose cell is one number, the same in registers as in memory.
#pragma once
#include "lanes.cuh"

template <class T> struct OneNumber {
  using Edge = T;
  using Carry = T;
  static constexpr int PARTS = 1;
  static constexpr bool HAS_PEAK = false;

  static DEVICE T hand_down(T own, T first) {
    const T rotated = rotate_down(own);
    return threadIdx.x == 0 ? first : rotated;
  }
};

// The same for the rule's Rows.
template <class T> struct OneNumberRows {
  template <int STEP> DEVICE void begin_tile(T (&)[STEP]) {}
  DEVICE void end_tile() {}
  DEVICE T to_carry(T edge) const { return edge; }
  DEVICE T to_edge(T carry, int) const { return carry; }
};

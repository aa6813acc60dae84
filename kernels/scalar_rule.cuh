// What the sequence walker asks of any rule whose cell is one number, the same in registers as in memory.
#pragma once
#include "lanes.cuh"

template <class T> struct ScalarRule {
  using Edge = T;
  using Carry = T;
  static constexpr int PARTS = 1;
  static constexpr bool HAS_PEAK = false, HAS_STAND_INS = false;

  static DEVICE T hand_down(T own, T first) {
    const T rotated = rotate_down(own);
    return lane() == 0 ? first : rotated;
  }

  // Numbers are absolute.
  template <class Inputs> static DEVICE int base_near(const Inputs&, T) { return 0; }
  template <class Inputs> static DEVICE T to_carry(const Inputs&, T edge, int) { return edge; }
  template <class Inputs> static DEVICE T to_edge(const Inputs&, T carry, int, int) { return carry; }
};

// The same for the rule's Rows.
template <class T> struct ScalarRows {
  template <int STEP> DEVICE void rebase(int, T (&)[STEP]) {}
};

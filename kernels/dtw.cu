// Time warping and the discrete Frechet distance, for one pair of any length and for all pairs of two sets.
// src/backend/gpu/kernel_table/ lists the entry points.
#include "formula.cuh"
#include "pair_walker.cuh"

// With m the least of its three neighbours, a cell is cost + m, or max(cost, m) if the first number is not 0.
// PLAIN is for the sum over one channel with squared costs. Its samples are names, and a cell is four instructions.
template <class T, bool PLAIN, bool WITH_TABLE = false, bool WITH_BAND = true> struct Warping {
  using Real = T;
  static constexpr int STATES = 1, SLOTS = 1, ROWS = PLAIN, COLUMNS = PLAIN, GRIDS = 0;
  static constexpr bool HAS_COSTS = !PLAIN, HAS_BAND = WITH_BAND, WRITES_TABLE = WITH_TABLE;

  static DEVICE Pack<T, 1> wall() { return {infinity<T>()}; }

  static DEVICE Pack<T, 1> cell(const Operands<T, 1>& at) {
    const T before = minimum_of_positives(at.nw.at[0], at.w.at[0], at.n.at[0]);
    if constexpr (PLAIN) return {(at.row[0] - at.column[0]) * (at.row[0] - at.column[0]) + before};
    return {at.number[0] != 0 ? maximum(at.cost, before) : at.cost + before};
  }
};

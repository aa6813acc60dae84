// Dynamic time warping and the discrete Frechet distance. With q the squared distance between two samples and
// m the least of a cell's three neighbours, a cell is q + m, sqrt(q) + m or max(q, m). Nothing is fused.
#pragma once
#include "../lanes.cuh"
#include "real.cuh"

enum class Measure : int { SQUARED, EUCLIDEAN, FRECHET };

// N cells of one column. Unless ANY_MEASURE, the measure is SQUARED.
template <class T, int N, bool ANY_MEASURE> struct DtwCells {
  T cell[N];
  T corner;  // above the first of them

  // Moves one column east, given each row's q.
  DEVICE T advance(T north, T (&cost)[N], Measure measure, const Mask<1>& mask) {
    if (ANY_MEASURE && measure == Measure::EUCLIDEAN) {
#pragma unroll
      for (T& q : cost) q = square_root(q);
    }
    // Selects, and no branch, so that neighbouring columns can still interleave.
    T diagonal = corner;
    corner = mask.inside[0] ? north : corner;
#pragma unroll
    for (int r = 0; r < N; r++) {
      const T before = minimum_of_positives(diagonal, cell[r], north);
      north = ANY_MEASURE && measure == Measure::FRECHET ? select_max(cost[r], before) : cost[r] + before;
      if (!(mask.rows_in_band >> r & 1)) north = infinity<T>();
      diagonal = cell[r];
      cell[r] = mask.inside[0] ? north : cell[r];
    }
    return north;
  }

  // The same for samples of one channel.
  DEVICE T advance(T north, const T (&x)[N], T y, Measure measure, const Mask<1>& mask) {
    T cost[N];
#pragma unroll
    for (int r = 0; r < N; r++) cost[r] = (x[r] - y) * (x[r] - y);
    return advance(north, cost, measure, mask);
  }
};

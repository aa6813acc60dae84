// A rule over real numbers, whose cell is one number or several *states*. dtw.cu has such rules, and
// src/backend/gpu/rules/formula_source.rs writes one for NVRTC from a typed rule or a step pattern. Each is a
// struct with
//
//   Real                   float or double
//   STATES, SLOTS          the numbers in a cell, of which the table shows the first; and their room in a border
//   ROWS, COLUMNS, GRIDS   how many names of each kind it reads
//   HAS_COSTS              whether it reads the cost of matching two series' samples
//   HAS_BAND, WRITES_TABLE
//   wall()                 a cell outside the band
//   cell(operands)
//
// The operations mean what src/rules/formula/tree.rs says. A NaN spreads to the last cell, so nothing here
// looks for one.
#pragma once
#include "rules/costs.cuh"

template <class T> DEVICE T min_or_nan(T a, T b) { return a < b || a != a ? a : b; }
template <class T> DEVICE T max_or_nan(T a, T b) { return a > b || a != a ? a : b; }

// One instruction each. Older cards and the emulator take the templates.
#if __CUDA_ARCH__ >= 800
DEVICE float min_or_nan(float a, float b) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
DEVICE float max_or_nan(float a, float b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
#endif

// A long rule calls these. Inlining 90 logarithms and quotients of doubles took NVRTC 9 s.
#ifdef IS_LONG_RULE
#define COSTLY __device__ __noinline__
#else
#define COSTLY DEVICE
#endif
template <class T> COSTLY T quotient(T a, T b) { return a / (b + T(0)); }
template <class T> COSTLY T root(T a) { return sqrt(a); }
template <class T> COSTLY T exponential(T a) { return exp(a); }
template <class T> COSTLY T logarithm(T a) { return log(a); }
template <class T> COSTLY T log_add_exp(T a, T b) {
  return max_or_nan(a, b) + log1p(exp(a == b ? T(0) : -fabs(a - b)));
}

template <class T> struct FormulaInputs {
  const T* rows;     // row by row, with ROWS names in each
  const T* columns;  // as the walker wants them
  T* slab;  // where row 0 would be. Each row holds the grids side by side; the table replaces the first.
  Index pitch;
  CostInputs<T> costs;
  T numbers[32];
};

template <class T, int STATES> struct Operands {
  Pack<T, STATES> n, w, nw;
  const T *row, *column, *grid, *number;
  T cost;
};

// The first TO of the numbers, with zeros for those that are lacking.
template <int TO, class T, int FROM> DEVICE Pack<T, TO> resized(const Pack<T, FROM>& from) {
  Pack<T, TO> to = {};
#pragma unroll
  for (int k = 0; k < (TO < FROM ? TO : FROM); k++) to.at[k] = from.at[k];
  return to;
}

// Selects, and no branch, so that neighbouring columns can still interleave.
template <class T, int COUNT> DEVICE Pack<T, COUNT> choose(bool first, Pack<T, COUNT> a, const Pack<T, COUNT>& b) {
#pragma unroll
  for (int k = 0; k < COUNT; k++) a.at[k] = first ? a.at[k] : b.at[k];
  return a;
}

// N cells of one column, in a lane's registers.
template <class Formula, int N> struct FormulaCells {
  using T = typename Formula::Real;
  using Cell = Pack<T, Formula::STATES>;
  static constexpr int ROWS = Formula::ROWS, GRIDS = Formula::GRIDS;

  Cell cell[N];
  Cell corner;  // above the first of them
  T names[N][ROWS + 1];

  DEVICE void read_names(const FormulaInputs<T>& in, Index row) {
#pragma unroll
    for (int r = 0; r < N; r++) {
#pragma unroll
      for (int k = 0; k < ROWS; k++) names[r][k] = in.rows[(row + r) * ROWS + k];
    }
  }

  // Moves one column east, and gives its last cell. `slab` is at its first.
  DEVICE Cell advance(const FormulaInputs<T>& in, Cell north, const T* column, const T (&costs)[N],
                      const T* slab, const Mask<1>& mask) {
    Cell diagonal = corner;
    corner = choose(mask.inside[0], north, corner);
#pragma unroll
    for (int r = 0; r < N; r++) {
      T grids[GRIDS + 1];
#pragma unroll
      for (int k = 0; k < GRIDS; k++) grids[k] = slab[r * in.pitch + k * (in.pitch / (GRIDS + !GRIDS))];
      north = Formula::cell({north, cell[r], diagonal, names[r], column, grids, in.numbers, costs[r]});
      north = choose(mask.rows_in_band >> r & 1, north, Formula::wall());
      diagonal = cell[r];
      cell[r] = choose(mask.inside[0], north, cell[r]);
    }
    return north;
  }
};

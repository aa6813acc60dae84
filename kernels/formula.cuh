// Plugs a rule that the user typed into the sequence walker. NVRTC compiles this at run time, together with
// a struct that src/backend/gpu/rules/formula.rs writes:
//
//   Real                       float or double
//   ROWS, COLUMNS, GRIDS       how many names of each kind the rule reads
//   WRITES_TABLE
//   cell(n, w, nw, row, column, grid, number)
//
// The operations mean what src/problems/formula/tree.rs says. A NaN spreads to the last cell, so nothing here
// looks for one.
#pragma once
#include "scalar_rule.cuh"
#include "sequence_walker.cuh"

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

template <class T> struct FormulaInputs {
  const T* rows;     // row by row, with ROWS names in each
  const T* columns;  // likewise
  T* slab;  // where row 0 would be. Each row holds the grids side by side; the table replaces the first.
  Index pitch;
  T numbers[32];
};

template <class Formula> struct FormulaRule : ScalarRule<typename Formula::Real> {
  using T = typename Formula::Real;
  using Inputs = FormulaInputs<T>;
  using Column = Pack<T, Formula::COLUMNS>;  // a power of two
  static constexpr bool HAS_BAND = false;

  template <int N> static DEVICE Column stage(const Inputs& in, Index column) {
    return reinterpret_cast<const Column*>(in.columns)[column];
  }

  template <int N> class Rows : public ScalarRows<T> {
   public:
    DEVICE Rows(const Inputs& in, void*, Index row, int places)
        : in_(in),
          first_(first_row_of<N>(0, places)),
          is_in_strip_(lane() < places),
          slab_(in.slab + (row + first_) * in.pitch) {
#pragma unroll
      for (int r = 0; r < N; r++) {
#pragma unroll
        for (int k = 0; k < ROWS; k++) names_[r][k] = in.rows[(row + first_ + r) * ROWS + k];
      }
    }

    DEVICE void enter(const Piece<FormulaRule>& piece) {
      next_ = slab_ + piece.first_column;
      corner_ = piece.left_at(first_ - 1);
#pragma unroll
      for (int r = 0; r < N; r++) cells_[r] = piece.left_at(first_ + r);
    }

    DEVICE void leave(T* right) const {
      if (!is_in_strip_) return;
#pragma unroll
      for (int r = 0; r < N; r++) right[first_ + r] = cells_[r];
    }

    // The slab's accesses are scattered, but the link to the host is slower still.
    DEVICE T advance(T north, const Column (&columns)[1], const Mask<1>& mask) {
      if (!mask.inside[0] || (USES_BAND && !is_in_strip_)) return north;
      T diagonal = corner_;
      corner_ = north;
#pragma unroll
      for (int r = 0; r < N; r++) {
        T grids[GRIDS + 1];
#pragma unroll
        for (int k = 0; k < GRIDS; k++) grids[k] = next_[r * in_.pitch + k * (in_.pitch / PLANES)];
        north = Formula::cell(north, cells_[r], diagonal, names_[r], columns[0].at, grids, in_.numbers);
        diagonal = cells_[r];
        cells_[r] = north;
      }
      if constexpr (Formula::WRITES_TABLE) {
#pragma unroll
        for (int r = 0; r < N; r++) next_[r * in_.pitch] = cells_[r];
      }
      next_++;
      return north;
    }

   private:
    static constexpr int ROWS = Formula::ROWS, GRIDS = Formula::GRIDS, PLANES = GRIDS > 0 ? GRIDS : 1;
    static constexpr bool USES_BAND = GRIDS > 0 || Formula::WRITES_TABLE;

    const Inputs& in_;
    const int first_;
    const bool is_in_strip_;
    T* const slab_;  // at this lane's first row
    T* next_;        // the same, at its next column
    T names_[N][ROWS + 1];
    T cells_[N];
    T corner_;  // above the first of them
  };
};

// The problems that are fed by a matrix. src/backend/gpu/kernel_table/ lists the entry points.
#include "matrix_walker.cuh"
#include "rules/real.cuh"

// The cheapest path: D[i, j] = cost[i, j] + min(D[i-1, j-1], D[i-1, j], D[i, j-1]).
template <class T> struct MinPlus {
  using Edge = T;
  using Inputs = MatrixInputs<T>;
  static constexpr bool HAS_BAND = true, HAS_STAND_INS = false;
  static DEVICE T outside() { return infinity<T>(); }

  // West was computed last, so it is used last.
  static DEVICE T cell(T cost, T north_west, T north, T& west) {
    return west = cost + minimum(minimum(north_west, north), west);
  }
};

// Summed areas. A row's running sum passes east, so nothing is ever subtracted.
template <class T> struct SummedArea {
  using Edge = T;
  using Inputs = MatrixInputs<T>;
  static constexpr bool HAS_BAND = false, HAS_STAND_INS = false;

  static DEVICE T cell(T pixel, T, T north, T& west) { return north + (west += pixel); }
};

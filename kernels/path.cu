// The cheapest path through a cost matrix: D[i, j] = cost[i, j] + min(D[i-1, j-1], D[i-1, j], D[i, j-1]).
#include "matrix_walker.cuh"

DEVICE float minimum(float a, float b) { return fminf(a, b); }
DEVICE double minimum(double a, double b) { return b < a ? b : a; }  // fmin would spend time on NaN

template <class T> struct MinPlus {
  using Edge = T;
  using Inputs = MatrixInputs<T>;

  // West was computed last, so it is used last.
  static DEVICE T cell(T cost, T north_west, T north, T west) {
    return cost + minimum(minimum(north_west, north), west);
  }
};

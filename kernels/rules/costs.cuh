// The cost of matching two samples, as src/rules/cost.rs defines it.
//
// A lane works out a block of costs at once, like a small matrix product: a sample is loaded once for a whole
// row or column of the block, and each cost is still summed from the first channel to the last.
#pragma once
#include "lanes.cuh"
#include "rules/real.cuh"

enum class Cost : int { SQUARED, EUCLIDEAN, COSINE, MANHATTAN, HAVERSINE };

// Each series lies channel by channel, so many samples apart.
template <class T> struct CostInputs {
  const T *x, *y;
  Index x_pitch, y_pitch;
  int channels;
  Cost cost;
};

// Too long to repeat for each cost of a block.
template <class T> __device__ __noinline__ T metres_of(T squared_chord) {
  const T sine = select_min(square_root(squared_chord) * T(0.5), T(1));
  const bool is_far = sine > T(0.5);
  const T z = is_far ? (1 - sine) * T(0.5) : sine * sine, s = is_far ? square_root(z) : sine;
  const T terms[] = {T(0.028757851367421566), T(-0.014851887071247204), T(0.01740087944269402),
                     T(0.005457506718640358), T(0.01032281435018578),   T(0.011479177415184906),
                     T(0.013971212973552933), T(0.017352392720869973),  T(0.02237217294214989),
                     T(0.030381944138531247), T(0.04464285714635543),   T(0.07499999999998433),
                     T(0.16666666666666669)};
  T sum = 0;
#pragma unroll
  for (T term : terms) sum = (sum + term) * z;
  const T angle = s + s * sum;
  return T(2 * 6371e3) * (is_far ? T(1.5707963267948966) - (angle + angle) : angle);
}

// N rows by COLUMNS columns. The samples of `y` come RUN at a time, and the runs are STRIDE samples apart.
template <class T, int N, int COLUMNS> struct CostBlock {
  T at[COLUMNS][N];

  template <int RUN, int STRIDE> DEVICE void fill(const CostInputs<T>& in, Index row, Index column) {
    if (in.cost == Cost::COSINE) {
      sum<RUN, STRIDE>(in, row, column, [](T sum, T x, T y) { return fma(x, y, sum); });
      update([](T cosine) { return select_max(1 - cosine, T(0)); });
    } else if (in.cost == Cost::MANHATTAN) {
      sum<RUN, STRIDE>(in, row, column, [](T sum, T x, T y) { return sum + fabs(x - y); });
    } else {
      sum<RUN, STRIDE>(in, row, column, [](T sum, T x, T y) { return sum + (x - y) * (x - y); });
      if (in.cost == Cost::EUCLIDEAN) update([](T square) { return square_root(square); });
      if (in.cost == Cost::HAVERSINE) update([](T square) { return metres_of(square); });
    }
  }

  // Drops the first column. In an unrolled loop this only renames registers.
  DEVICE void shift() {
#pragma unroll
    for (int c = 1; c < COLUMNS; c++) {
#pragma unroll
      for (int r = 0; r < N; r++) at[c - 1][r] = at[c][r];
    }
  }

 private:
  static constexpr int AHEAD = 3;

  template <int RUN, int STRIDE> struct Channel {
    Pack<T, N> x;
    Pack<T, RUN> y[COLUMNS / RUN];

    DEVICE void load(const T* down, const T* across) {
      x = *reinterpret_cast<const Pack<T, N>*>(down);
#pragma unroll
      for (int k = 0; k < COLUMNS / RUN; k++) y[k] = *reinterpret_cast<const Pack<T, RUN>*>(across + k * STRIDE);
    }
  };

  // A channel is asked for AHEAD channels before it is added, which hides the second-level cache.
  template <int RUN, int STRIDE, class Add>
  DEVICE void sum(const CostInputs<T>& in, Index row, Index column, Add add) {
    const T *x = in.x + row, *y = in.y + column;
    Channel<RUN, STRIDE> ring[AHEAD];
    const auto fetch = [&](int slot, int channel) {
      if (channel >= in.channels) return;
      ring[slot].load(x, y);
      x += in.x_pitch, y += in.y_pitch;
    };
#pragma unroll
    for (int slot = 0; slot < AHEAD; slot++) fetch(slot, slot);
    update([](T) { return T(0); });
#pragma unroll 1
    for (int first = 0; first < in.channels; first += AHEAD) {
#pragma unroll
      for (int slot = 0; slot < AHEAD; slot++) {
        if (slot > 0 && first + slot >= in.channels) continue;
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
#pragma unroll
          for (int r = 0; r < N; r++) at[c][r] = add(at[c][r], ring[slot].x.at[r], ring[slot].y[c / RUN].at[c % RUN]);
        }
        fetch(slot, first + slot + AHEAD);
      }
    }
  }

  template <class Update> DEVICE void update(Update update) {
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
#pragma unroll
      for (T& cost : at[c]) cost = update(cost);
    }
  }
};

// DTW of many pairs of series with one channel. src/backend/gpu/kernel_table.rs lists the entry points.
#include "batch_walker.cuh"
#include "rules/dtw.cuh"

template <class T> struct DtwBatchInputs {
  const T *x, *y;  // series by series
  T* results;
  int height, width;    // the samples in a series of each
  int lowest, highest;  // the band
  Measure measure;
  int has_band;
};

template <class T, bool ANY_MEASURE> struct DtwBatch {
  using Inputs = DtwBatchInputs<T>;
  using Carry = T;
  using Column = T;
  static constexpr int PARTS = 1;

  static DEVICE T hand_down(T own, T first) { return hand_down_in_group(own, first); }

  template <int N, int STEP> class Grids {
   public:
    DEVICE Grids(const Inputs& in, const Pair (&pairs)[1], void*)
        : in_(in),
          x_(in.x + Index(pairs[0].query) * in.height),
          y_(in.y + Index(pairs[0].target) * in.width) {}

    DEVICE int height(int) const { return in_.height; }
    DEVICE int width(int) const { return in_.width; }
    DEVICE bool masks_every_step() const { return in_.has_band; }
    DEVICE T column(int, int column) const { return __ldg(y_ + column); }
    DEVICE T top(int) const { return infinity<T>(); }

    DEVICE void finish(const Pair (&pairs)[1], const T* bottom) const {
      if (member() == 0 && pairs[0].result >= 0) in_.results[pairs[0].result] = bottom[in_.width - 1];
    }

    class Strip {
     public:
      // An infinite sample makes a row of padding infinite, like the top border.
      DEVICE Strip(const Grids& grids, int rows_from_end, int)
          : in_(grids.in_), row_(in_.height + rows_from_end) {
        const auto left = [](int row) { return row == -1 ? T(0) : infinity<T>(); };
        cells_.corner = left(row_ - 1);
#pragma unroll
        for (int r = 0; r < N; r++) {
          x_[r] = row_ + r < 0 ? infinity<T>() : __ldg(grids.x_ + row_ + r);
          cells_.cell[r] = left(row_ + r);
        }
      }

      template <bool MASKED> DEVICE T advance(T north, const T (&y)[1], Mask<1> mask, int column) {
        if (MASKED)
          mask.rows_in_band = bits_between(column - row_ - in_.highest, column - row_ - in_.lowest);
        return cells_.advance(north, x_, y[0], in_.measure, mask);
      }

      DEVICE void leave() {}

     private:
      const Inputs& in_;
      const int row_;
      T x_[N];
      DtwCells<T, N, ANY_MEASURE> cells_;
    };

   private:
    const Inputs& in_;
    const T *x_, *y_;
  };
};

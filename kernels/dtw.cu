// DTW of one pair of series, of any length. src/backend/gpu/kernel_table.rs lists the entry points.
#include "scalar_rule.cuh"
#include "rules/dtw.cuh"
#include "sequence_walker.cuh"

template <class T> struct DtwInputs {
  const T* x;  // channel by channel, `pitch` samples apart, which keeps each on a 16-byte boundary
  const T* y;  // sample by sample
  Index pitch;
  T* table;  // where row 0 would be, or null. Only AnySamples writes it.
  Index table_pitch;
  int channels;
  Measure measure;
};

// One channel and squared costs. The rows' samples stay in registers, and a cell is four instructions.
template <class T, int N> struct PlainSamples {
  static constexpr bool ANY_MEASURE = false;
  using Column = T;
  static DEVICE Column stage(const DtwInputs<T>& in, Index column) { return __ldg(in.y + column); }

  DEVICE PlainSamples(const DtwInputs<T>& in, Index row, bool) {
#pragma unroll
    for (int r = 0; r < N; r++) x[r] = __ldg(in.x + row + r);
  }

  template <class Cells>
  DEVICE T advance(const DtwInputs<T>& in, Cells& cells, T north, T y, const Mask<1>& mask) const {
    return cells.advance(north, x, y, in.measure, mask);
  }

  T x[N];
};

// Any number of channels and any measure. Samples come through the first-level cache.
template <class T, int N> struct AnySamples {
  static constexpr bool ANY_MEASURE = true;
  using Column = Index;
  static DEVICE Column stage(const DtwInputs<T>&, Index column) { return column; }

  DEVICE AnySamples(const DtwInputs<T>&, Index row, bool is_in_strip) : row(row), is_in_strip(is_in_strip) {}

  template <class Cells>
  DEVICE T advance(const DtwInputs<T>& in, Cells& cells, T north, Index column, const Mask<1>& mask) const {
    T cost[N] = {};
    for (int channel = 0; channel < in.channels; channel++) {
      const auto samples = *reinterpret_cast<const Pack<T, N>*>(in.x + channel * in.pitch + row);
      const T sample = __ldg(in.y + column * in.channels + channel);
#pragma unroll
      for (int r = 0; r < N; r++) cost[r] += (samples.at[r] - sample) * (samples.at[r] - sample);
    }
    north = cells.advance(north, cost, in.measure, mask);
    // These stores are scattered, but the link to the host is slower still.
    if (in.table != nullptr && is_in_strip && mask.inside[0]) {
#pragma unroll
      for (int r = 0; r < N; r++) in.table[(row + r) * in.table_pitch + column] = cells.cell[r];
    }
    return north;
  }

  const Index row;
  const bool is_in_strip;
};

template <class T, template <class, int> class Samples> struct Dtw : ScalarRule<T> {
  using Inputs = DtwInputs<T>;
  using Column = typename Samples<T, 1>::Column;
  static constexpr bool HAS_BAND = true;
  static DEVICE T outside() { return infinity<T>(); }

  template <int N> static DEVICE Column stage(const Inputs& in, Index column) {
    return Samples<T, N>::stage(in, column);
  }

  template <int N> class Rows : public ScalarRows<T> {
   public:
    DEVICE Rows(const Inputs& in, void*, Index row, int places)
        : in_(in), samples_(in, row + first_row_of<N>(0, places), lane() < places), places_(places) {}

    DEVICE void enter(const Piece<Dtw>& piece) {
      cells_.corner = piece.left_at(first_row_of<N>(0, places_) - 1);
#pragma unroll
      for (int r = 0; r < N; r++) cells_.cell[r] = piece.left_at(first_row_of<N>(0, places_) + r);
    }

    DEVICE void leave(T* right) const {
      if (lane() >= places_) return;
#pragma unroll
      for (int r = 0; r < N; r++) right[lane() * N + r] = cells_.cell[r];
    }

    DEVICE T advance(T north, const Column (&columns)[1], const Mask<1>& mask) {
      return samples_.advance(in_, cells_, north, columns[0], mask);
    }

   private:
    const Inputs& in_;
    const Samples<T, N> samples_;
    DtwCells<T, N, Samples<T, N>::ANY_MEASURE> cells_;
    const int places_;
  };
};

// A tile of the sequence walker on its way through shared memory: staged, solved, delivered. Each of the
// three is a whole warp's work.
//
// In the compute warp, a *place* owns N consecutive rows. Lane l is place l and, where a register holds two cells,
// place 32 + l too. In each step a place takes STEP columns, which the place above took one step earlier:
//
//   place 0   . . . . . . . . # #      <- above[], from the strip above
//   place 1   . . . . . . # #
//   place 2   . . . . # #              each hands its last row down by a shuffle
//   place 3   . . # #                  -> below[], for the strip below
//
// In the first and last tiles of a piece some places are outside it; only those tiles are compiled with the
// masks that hold them still.
#pragma once
#include "lanes.cuh"
#include "piece.cuh"

// The rows that one block walks: `places` of N rows each, from `row`.
template <class Rule, int N, int STEP> struct Strip {
  const ChainParams<Rule>& params;
  const Rectangle& rectangle;
  const Index row;
  const int places;

  DEVICE int height() const { return places * N; }

  // The columns by which the last place trails the first.
  DEVICE int skew() const { return (places - 1) * STEP; }
};

template <class Rule, int STEP, int TILE> struct alignas(16) SequenceTile {
  using Edge = typename Rule::Edge;
  using Carry = typename Rule::Carry;
  using Column = typename Rule::Column;
  template <class T> using Step = Pack<T, STEP>;

  static constexpr int PARTS = Rule::PARTS, PLACES = 32 * PARTS, STEPS = TILE / STEP;
  static_assert(TILE % 32 == 0 && TILE % STEP == 0);

  // No rule has these bases.
  static constexpr int ABORTED = 1 << 31, NO_BASE = ABORTED + 1;

  Step<Carry> above[STEPS], below[STEPS];
  Step<Column> columns[STEPS + PLACES];  // from the last place's first step to one step after the tile
  int base;                              // of `above`, or ABORTED; once solved, of `below`

  // Waits for the strip above, and stages a tile's symbols and top border.
  template <int N, unsigned BACKOFF_NS> class Fetcher {
   public:
    DEVICE Fetcher(const Strip<Rule, N, STEP>& strip, Link& link)
        : inputs_(strip.params.inputs),
          row_(strip.row),
          link_(link),
          reporter_(strip.params.plan.control, strip.height()) {}

    // Returns false if the launch was aborted.
    DEVICE bool stage(SequenceTile& tile, const Piece<Rule>& piece, int left) {
      const bool go_on = reporter_.count(max(0, min(TILE, piece.width - left)));
      const auto nearest = [&](int first) { return max(0, min(first + lane(), piece.width - 1)); };

      // The symbols are asked for first, to arrive during the wait.
      constexpr int SYMBOLS = (STEPS + PLACES) * STEP / 32;
      Column symbols[SYMBOLS];
#pragma unroll
      for (int k = 0; k < SYMBOLS; k++) {
        const int column = nearest(left - (PLACES - 1) * STEP + 32 * k);
        symbols[k] = Rule::template stage<N>(inputs_, piece.first_column + column);
      }
      if (left < piece.width) {
        link_.await_above(piece.first_column + min(left + TILE, piece.width), BACKOFF_NS);
        Edge edges[TILE / 32];
#pragma unroll
        for (int k = 0; k < TILE / 32; k++) {
          const int column = nearest(left + 32 * k);
          last_ = piece.top_at(column);
          edges[k] = Rule::tilted(inputs_, last_, row_ - 1 + piece.first_column + column);
        }
        if (PARTS > 1) base_ = __shfl_sync(WHOLE_WARP, Rule::base_near(inputs_, edges[0]), 0);
#pragma unroll
        for (int k = 0; k < TILE / 32; k++) own(tile.above, k) = Rule::to_carry(inputs_, edges[k], base_);
      }
#pragma unroll
      for (int k = 0; k < SYMBOLS; k++) own(tile.columns, k) = symbols[k];
      if (is_leader()) tile.base = go_on ? base_ : ABORTED;
      return go_on;
    }

    // Everyone must have read this piece's corner by now.
    DEVICE void leave(const Piece<Rule>& piece) const {
      if (lane() == 31) *piece.next_corner = last_;
    }

    DEVICE void report() { reporter_.flush(); }

   private:
    const typename Rule::Inputs& inputs_;
    const Index row_;
    Link& link_;
    Reporter reporter_;
    int base_ = 0;
    Edge last_;  // of the top border, in lane 31
  };

  // Holds a strip's cells in registers. Its loops are unrolled UNROLL times, or MASKED_UNROLL.
  template <int N, int UNROLL, int MASKED_UNROLL> class Compute {
   public:
    DEVICE Compute(const Strip<Rule, N, STEP>& strip, void* shared)
        : strip_(strip), rows_(strip.params.inputs, shared, strip.row, strip.places) {}

    DEVICE void enter(const Piece<Rule>& piece) {
      rows_.enter(piece);
      carried_ = {};
      base_ = NO_BASE;
    }

    // Returns false if the launch was aborted.
    DEVICE bool solve(SequenceTile& tile, const Piece<Rule>& piece, int left) {
      // All that is rare hides behind one test.
      if (Rule::HAS_OWN_BASES || tile.base != base_) {
        base_ = tile.base;
        if (base_ == ABORTED) return false;
        rows_.rebase(base_, carried_.at);
        look_ahead(tile, 0);
      }
      if constexpr (Rule::HAS_OWN_BASES) {
        __syncwarp();
        const int last = strip_.places - 1;
        if (lane() == last % 32) tile.base = last < 32 ? rows_.base(0) : rows_.base(1);
      }
      const int skew = strip_.skew();
      if (left >= skew && left + TILE <= piece.width &&
          piece.band_covers(strip_.height(), left - skew, left + TILE)) {
        walk<false, UNROLL>(tile, piece, left, STEPS);
      } else {
        walk<true, MASKED_UNROLL>(tile, piece, left, divide_up(min(TILE, piece.width + skew - left), STEP));
      }
      return true;
    }

    DEVICE void leave(const Piece<Rule>& piece, Index strip) const {
      rows_.leave(piece);
      if constexpr (Rule::HAS_PEAK) {
        const int peak = rows_.peak();
        if (is_leader()) {
          record_peak(strip_.rectangle, strip_.params.borders.peaks, strip, piece.first_column, peak);
        }
      }
    }

   private:
    template <bool MASKED, int GROUP>
    DEVICE void walk(SequenceTile& tile, const Piece<Rule>& piece, int left, int steps) {
      static_assert(STEPS % GROUP == 0);
#pragma unroll 1
      for (int first = 0; first < steps; first += GROUP) {
        if constexpr (Rule::HAS_COSTS) {
          rows_.template find_costs<STEP>(piece.first_column + left + (first - lane()) * STEP);
        }
        // Stores come last, since the compiler lifts no load above one.
        Step<Carry> finished[GROUP];
#pragma unroll
        for (int k = 0; k < GROUP; k++) finished[k] = step<MASKED>(tile, piece, left, first + k);
#pragma unroll
        for (int k = 0; k < GROUP; k++) {
          if (lane() == (strip_.places - 1) % 32) tile.below[first + k] = finished[k];
        }
      }
    }

    template <bool MASKED>
    DEVICE Step<Carry> step(const SequenceTile& tile, const Piece<Rule>& piece, int left, int index) {
      Step<Column> now[PARTS];
#pragma unroll
      for (int part = 0; part < PARTS; part++) now[part] = next_[part];
      look_ahead(tile, index + 1);
      const Step<Carry> above = tile.above[index];
#pragma unroll
      for (int c = 0; c < STEP; c++) carried_.at[c] = Rule::hand_down(carried_.at[c], above.at[c]);
#pragma unroll
      for (int c = 0; c < STEP; c++) {
        const int column = left + (index - lane()) * STEP + c;
        Column columns[PARTS];
        Mask<PARTS> mask;
#pragma unroll
        for (int part = 0; part < PARTS; part++) {
          columns[part] = now[part].at[c];
          mask.inside[part] = !MASKED || unsigned(column - 32 * STEP * part) < unsigned(piece.width);
        }
        if (MASKED && Rule::HAS_BAND) mask.rows_in_band = piece.band_bits(lane() * N, column);
        carried_.at[c] = rows_.advance(carried_.at[c], columns, mask);
      }
      return carried_;
    }

    DEVICE void look_ahead(const SequenceTile& tile, int index) {
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        next_[part] = tile.columns[index + PLACES - 1 - (32 * part + lane())];
      }
    }

    const Strip<Rule, N, STEP>& strip_;
    typename Rule::template Rows<N> rows_;
    Step<Carry> carried_;
    Step<Column> next_[PARTS];
    int base_;
  };

  // Writes and announces the bottom border that the tile at `left` gave. A piece's last columns are
  // announced later, with its right border.
  template <int N>
  DEVICE void deliver(const Strip<Rule, N, STEP>& strip, const Piece<Rule>& piece, int left, Link& link) {
    const int first = left - strip.skew(), part = (strip.places - 1) / 32;
#pragma unroll
    for (int k = 0; k < TILE / 32; k++) {
      const int column = first + 32 * k + lane();
      if (unsigned(column) < unsigned(piece.width)) {
        const Edge edge = Rule::to_edge(strip.params.inputs, own(below, k), part, base);
        const Index antidiagonal = strip.row + strip.height() - 1 + piece.first_column + column;
        piece.bottom[column] = Rule::tilted(strip.params.inputs, edge, antidiagonal, -1);
      }
    }
    __syncwarp();  // before the next tile is staged here
    if (first + TILE > 0 && first + TILE < piece.width) link.publish(piece.first_column + first + TILE);
  }

 private:
  // This lane's item among the k-th 32.
  template <class T> static DEVICE T& own(Step<T>* steps, unsigned k) {
    const unsigned item = 32 * k + lane();
    return steps[item / STEP].at[item % STEP];
  }
};

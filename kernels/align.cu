// Alignment of one pair, of any length. src/backend/gpu/kernel_table.rs lists the entry points.
//
// Borders in memory are absolute and 32 bits wide. Packed registers hold scores less a `base` that follows
// the strip from tile to tile: nearby cells differ by a bounded amount, and the host picks Packed only where
// the whole tile then lies between 0 and 2^15. The base stays `headroom` or a little more below the cell
// above the tile's first, and if LOCAL never falls below 0, so the floor acts exactly where it should.
#include "rules/affine.cuh"
#include "sequence_walker.cuh"

struct AlignInputs {
  const unsigned char *query, *target;
  Scoring scoring;
  int headroom, padding;
};

// A base is a multiple of this, so that it seldom moves.
constexpr int BASE_STEP = 1024;

template <class Lanes, template <class, int> class PairScores, bool LOCAL, class Gap> struct Align {
  using Inputs = AlignInputs;
  using Edge = Scores<Gap::PIECES>;
  using Carry = AffineCarry<Gap::PIECES>;
  using Column = unsigned;
  static constexpr int PARTS = Lanes::PARTS;
  static constexpr bool HAS_PEAK = LOCAL, HAS_BAND = false, HAS_STAND_INS = true, HAS_COSTS = false;

  // What the inner loop wants to know about `column`.
  template <int N> static DEVICE Column stage(const Inputs& in, Index column) {
    return PairScores<Lanes, N>::stage(in.scoring, __ldg(in.target + column));
  }

  static DEVICE Carry hand_down(Carry own, Carry first) {
    return own.map([](unsigned own, unsigned first) { return Lanes::hand_down(own, first); }, first);
  }

  // The score of a gap that leads so many `steps` on from a `known` cell.
  static DEVICE Edge stand_in(const Inputs& in, Edge known, int steps) {
    const int best = known.best - in.scoring.gap_cost<Gap::PIECES>(steps);
    return outside_gaps<Gap::PIECES>(in.scoring, LOCAL ? max(best, 0) : best);
  }

  static DEVICE int base_near(const Inputs& in, Edge edge) {
    if (PARTS == 1) return 0;
    const int base = (edge.best - in.headroom) & -BASE_STEP;
    return LOCAL ? max(0, base) : base;
  }

  // A carry for part 0.
  static DEVICE Carry to_carry(const Inputs& in, Edge edge, int base) {
    return carry_of(in.scoring, edge, base);
  }

  static DEVICE Edge to_edge(const Inputs& in, Carry carry, int part, int base) {
    return edge_of<Lanes>(in.scoring, carry, part, base);
  }

  // One lane's N rows of a strip, in each part of its registers.
  template <int N> class Rows {
   public:
    DEVICE Rows(const Inputs& in, void* shared, Index row, int places)
        : in_(in),
          pairs_(in.scoring, shared,
                 [&](int part, int r) { return __ldg(in.query + row + first_row_of<N>(part, places) + r); }),
          cells_(in.scoring),
          places_(places) {}

    // Takes up a piece at its left border.
    DEVICE void enter(const Piece<Align>& piece) {
      base_ = base_near(in_, piece.corner);
      cells_.peak = peak_ = 0;
      const auto left = [&](int r) {
        return joined_carry<Lanes>(in_.scoring, base_, [&](int part) {
          const int row = first_row_of<N>(part, places_) + r;
          return r < 0 ? piece.left_at(row) : piece.left[row];
        });
      };
      cells_.corner = left(-1).g;
#pragma unroll
      for (int r = 0; r < N; r++) cells_.rows[r] = left(r);
    }

    // Leaves the piece's right border.
    DEVICE void leave(Edge* right) const {
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        if (!is_in_strip(part)) continue;
#pragma unroll
        for (int r = 0; r < N; r++) {
          right[first_row_of<N>(part, places_) + r] = to_edge(in_, cells_.rows[r], part, base_);
        }
      }
    }

    template <int STEP> DEVICE void rebase(int base, Carry (&carried)[STEP]) {
      if (PARTS == 1 || base == base_) return;
      const auto shifted = [shift = Lanes::splat(base_ - base)](unsigned word) {
        return Lanes::add(word, shift);
      };
      peak_ = own_peak();
      base_ = base;
      cells_.peak = 0;
      cells_.corner = shifted(cells_.corner);
#pragma unroll
      for (Carry& row : cells_.rows) row = row.map(shifted);
#pragma unroll
      for (Carry& carry : carried) carry = carry.map(shifted);
    }

    DEVICE Carry advance(Carry above, const Column (&columns)[PARTS], const Mask<PARTS>& mask) {
      return cells_.advance(above, typename PairScores<Lanes, N>::Column(pairs_, columns), mask.inside);
    }

    // The piece's highest score, in every lane.
    DEVICE int peak() const { return max_among<32>(own_peak()); }

   private:
    DEVICE bool is_in_strip(int part) const { return 32 * part + lane() < places_; }

    DEVICE int own_peak() const {
      int peak = peak_;
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        if (is_in_strip(part)) peak = max(peak, base_ + Lanes::part(cells_.peak, part));
      }
      return peak;
    }

    const Inputs& in_;
    const PairScores<Lanes, N> pairs_;
    AffineCells<Lanes, N, LOCAL, Gap> cells_;
    const int places_;
    int base_;
    int peak_;  // from before the base last moved
  };
};

// Alignment of one pair, of any length. src/backend/gpu/kernel_table/ lists the entry points.
//
// Borders in memory are absolute and 32 bits wide. Packed registers hold scores less a `base` that follows
// the strip from tile to tile: nearby cells differ by a bounded amount, and the host packs only where the
// whole tile then lies between 0 and Lanes::HIGHEST. The base stays `headroom` or a little more below the cell
// above the tile's first, and if LOCAL never falls below 0, so the floor acts exactly where it should.
//
// Halves are too narrow for a whole strip, so there each place follows its own corner in the same way.
#include "rules/affine.cuh"
#include "sequence_walker.cuh"

struct AlignInputs {
  const unsigned char *query, *target;
  Scoring scoring;
  int headroom, padding;
};

template <class Lanes, template <class, int> class PairScores, bool LOCAL, class Gap> struct Align {
  using Inputs = AlignInputs;
  using Edge = Scores<Gap::PIECES>;
  using Carry = AffineCarry<Gap::PIECES>;
  using Column = unsigned;
  static constexpr int PARTS = Lanes::PARTS;
  static constexpr bool HAS_PEAK = LOCAL, HAS_BAND = false, HAS_STAND_INS = true, HAS_COSTS = false;
  static constexpr bool HAS_OWN_BASES = !Lanes::HOLDS_A_STRIP;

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

  // The cell on that `antidiagonal` as registers want it, or with a `direction` of -1, as memory does. A tilted
  // carry holds H, so `best` gains what `carry_of` takes off.
  static DEVICE Edge tilted(const Inputs& in, Edge edge, Index antidiagonal, int direction = 1) {
    if constexpr (Gap::IS_TILTED) {
      const int tilt = direction * in.scoring.pieces[0].extend * int(antidiagonal);
      return {edge.best + tilt + direction * in.scoring.first_cost(), {edge.gaps[0] + tilt}};
    }
    return edge;
  }

  // It is rounded, so that it seldom moves.
  static DEVICE int base_near(const Inputs& in, Edge edge) {
    int base = 0;
    if constexpr (PARTS > 1) base = (edge.best - in.headroom) & -Lanes::BASE_STEP;
    return LOCAL ? max(0, base) : base;
  }

  // A carry for part 0.
  static DEVICE Carry to_carry(const Inputs& in, Edge edge, int base) {
    return carry_of(in.scoring, edge, base).map(Lanes::splat);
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
          row_(row),
          places_(places) {}

    // Takes up a piece at its left border.
    DEVICE void enter(const Piece<Align>& piece) {
      const auto at = [&](Edge edge, int row) { return tilted(in_, edge, row_ + row + piece.first_column - 1); };
      const auto edge = [&](int part, int r) {
        const int row = first_row_of<N>(part, places_) + r;
        return at(r < 0 ? piece.left_at(row) : piece.left[row], row);
      };
#pragma unroll
      for (int k = 0; k < BASES; k++) {
        bases_[k] = base_near(in_, HAS_OWN_BASES ? edge(k, -1) : at(piece.corner, -1));
      }
      const auto left = [&](int r) {
        return joined_carry<Lanes>([&](int part) { return carry_of(in_.scoring, edge(part, r), base(part)); });
      };
      cells_.peak = peak_ = 0;
      cells_.corner = left(-1).g;
#pragma unroll
      for (int r = 0; r < N; r++) cells_.rows[r] = left(r);
    }

    // Leaves the piece's right border.
    DEVICE void leave(const Piece<Align>& piece) const {
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        if (!is_in_strip(part)) continue;
#pragma unroll
        for (int r = 0; r < N; r++) {
          const int row = first_row_of<N>(part, places_) + r;
          const Edge edge = to_edge(in_, cells_.rows[r], part, base(part));
          piece.right[row] = tilted(in_, edge, row_ + row + piece.end_column() - 1, -1);
        }
      }
    }

    DEVICE int base(int part) const { return bases_[part % BASES]; }

    // Before a tile whose top border has `top_base`.
    template <int STEP> DEVICE void rebase(int top_base, Carry (&carried)[STEP]) {
      if constexpr (HAS_OWN_BASES) {
        const auto near_corner = [&](int part) {
          return base_near(in_, {Lanes::part(cells_.corner, part) + base(part) + in_.scoring.first_cost()});
        };
        const int low = near_corner(0), high = near_corner(1);
        if (__any_sync(WHOLE_WARP, low != base(0) || high != base(1))) move_to({low, high}, carried);
        const int above_low = rotate_down(low), above_high = rotate_down(high);
        from_above_ = lane() == 0 ? Lanes::join({top_base - low, above_low - high})
                                  : Lanes::join({above_low - low, above_high - high});
      } else if constexpr (PARTS > 1) {
        if (top_base != base(0)) move_to({top_base}, carried);
      }
    }

    DEVICE Carry advance(Carry above, const Column (&columns)[PARTS], const Mask<PARTS>& mask) {
      if (HAS_OWN_BASES) above = above.map([&](unsigned word) { return Lanes::add(word, from_above_); });
      return cells_.advance(above, typename PairScores<Lanes, N>::Column(pairs_, columns), mask.inside);
    }

    // The piece's highest score, in every lane.
    DEVICE int peak() const { return max_among<32>(own_peak()); }

   private:
    static constexpr int BASES = HAS_OWN_BASES ? PARTS : 1;

    template <int STEP> DEVICE void move_to(const int (&bases)[BASES], Carry (&carried)[STEP]) {
      const unsigned shift = Lanes::join({base(0) - bases[0], base(1) - bases[1 % BASES]});
      const auto shifted = [&](unsigned word) { return Lanes::add(word, shift); };
      peak_ = own_peak();
#pragma unroll
      for (int k = 0; k < BASES; k++) bases_[k] = bases[k];
      cells_.peak = 0;
      cells_.corner = shifted(cells_.corner);
#pragma unroll
      for (Carry& row : cells_.rows) row = row.map(shifted);
#pragma unroll
      for (Carry& carry : carried) carry = carry.map(shifted);
    }

    DEVICE bool is_in_strip(int part) const { return 32 * part + lane() < places_; }

    DEVICE int own_peak() const {
      int peak = peak_;
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        if (is_in_strip(part)) peak = max(peak, base(part) + Lanes::part(cells_.peak, part));
      }
      return peak;
    }

    const Inputs& in_;
    const PairScores<Lanes, N> pairs_;
    AffineCells<Lanes, N, LOCAL, Gap> cells_;
    const Index row_;
    const int places_;
    int bases_[BASES];
    unsigned from_above_;  // the base of the place above, less this one's
    int peak_;             // from before the base last moved
  };
};

// Alignment of one pair, of any length. src/backend/gpu/table.rs lists the entry points.
//
// Borders in memory are absolute and 32 bits wide. Packed registers hold scores less a `base` that follows
// the strip from tile to tile: nearby cells differ by a bounded amount, and the host picks Packed only where
// the whole tile then lies between 0 and 2^15. The base stays `headroom` below one of the tile's cells, and
// if LOCAL never falls below 0, so the floor acts exactly where it should.
#include "rules/affine.cuh"
#include "sequence_walker.cuh"

struct AlignInputs {
  const unsigned char *query, *target;
  Scoring scoring;
  int headroom, padding;
};

struct alignas(8) Scores {
  int best;  // H
  int gap;   // F going south, E going east
};

template <class Lanes, template <class, int> class PairScores, bool LOCAL> struct Align {
  using Inputs = AlignInputs;
  using Edge = Scores;
  using Carry = AffineCarry;
  using Column = unsigned;
  static constexpr int PARTS = Lanes::PARTS;
  static constexpr bool HAS_PEAK = LOCAL, HAS_WINDOW = false;

  // What the inner loop wants to know about `column`.
  template <int N> static DEVICE Column stage(const Inputs& in, Index column) {
    return PairScores<Lanes, N>::stage(in.scoring, __ldg(in.target + column));
  }

  static DEVICE Carry hand_down(Carry own, Carry first) {
    return {Lanes::hand_down(own.g, first.g), Lanes::hand_down(own.f, first.f)};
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
      base_ = base_below(piece.corner.best);
      peak_ = 0;
      const auto left = [&](int r) {
        int g[PARTS], e[PARTS];
#pragma unroll
        for (int part = 0; part < PARTS; part++) {
          const int row = first_row_of<N>(part, places_) + r;
          const Carry carry = to_carry(r < 0 ? piece.left_at(row) : piece.left[row]);
          g[part] = carry.g;
          e[part] = carry.f;
        }
        return Carry{Lanes::join(g), Lanes::join(e)};
      };
      cells_.corner = left(-1).g;
#pragma unroll
      for (int r = 0; r < N; r++) {
        const Carry edge = left(r);
        cells_.g[r] = edge.g;
        cells_.e[r] = edge.f;
      }
    }

    // Leaves the piece's right border.
    DEVICE void leave(Edge* right) const {
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        if (!is_in_strip(part)) continue;
#pragma unroll
        for (int r = 0; r < N; r++)
          right[first_row_of<N>(part, places_) + r] = to_edge({cells_.g[r], cells_.e[r]}, part);
      }
    }

    template <int STEP> DEVICE void begin_tile(Carry (&carried)[STEP]) {
      cells_.peak = 0;
      if constexpr (PARTS > 1) {
        const int base = base_below(to_edge({__shfl_sync(WHOLE_WARP, cells_.g[0], 0), 0}, 0).best);
        const unsigned shift = Lanes::splat(base_ - base);
        base_ = base;
        cells_.corner = Lanes::add(cells_.corner, shift);
#pragma unroll
        for (int r = 0; r < N; r++) {
          cells_.g[r] = Lanes::add(cells_.g[r], shift);
          cells_.e[r] = Lanes::add(cells_.e[r], shift);
        }
#pragma unroll
        for (Carry& carry : carried) carry = {Lanes::add(carry.g, shift), Lanes::add(carry.f, shift)};
      }
    }

    DEVICE Carry advance(Carry above, const Column (&columns)[PARTS], const Mask<PARTS>& mask) {
      return cells_.advance(above, typename PairScores<Lanes, N>::Column(pairs_, columns), mask.inside);
    }

    DEVICE void end_tile() {
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        if (is_in_strip(part)) peak_ = greatest(peak_, base_ + Lanes::part(cells_.peak, part));
      }
    }

    // The piece's highest score, in every lane.
    DEVICE int peak() const { return greatest_among<32>(peak_); }

    // A carry for part 0.
    DEVICE Carry to_carry(Edge edge) const {
      return {unsigned(edge.best) - in_.scoring.first_cost - base_, unsigned(edge.gap) - base_};
    }

    DEVICE Edge to_edge(Carry carry, int part) const {
      return {Lanes::part(carry.g, part) + in_.scoring.first_cost + base_,
              Lanes::part(carry.f, part) + base_};
    }

   private:
    DEVICE bool is_in_strip(int part) const { return 32 * part + int(threadIdx.x) < places_; }

    DEVICE int base_below(int score) const {
      if (PARTS == 1) return 0;
      return LOCAL ? greatest(0, score - in_.headroom) : score - in_.headroom;
    }

    const Inputs& in_;
    const PairScores<Lanes, N> pairs_;
    AffineCells<Lanes, N, LOCAL> cells_;
    const int places_;
    int base_, peak_;
  };
};

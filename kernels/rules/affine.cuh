// Alignment with affine gaps. With G = H - first_cost:
//
//   E[i, j] = max(E[i, j-1] - extend_cost, G[i, j-1])
//   F[i, j] = max(F[i-1, j] - extend_cost, G[i-1, j])
//   H[i, j] = max(G[i-1, j-1] + first_cost + pair(i, j), E[i, j], F[i, j])     and 0, if LOCAL
//
// Borders in memory are absolute and 32 bits wide. Packed registers hold scores less a `base` that follows
// the strip from tile to tile: nearby cells differ by a bounded amount, and the host picks Packed only where
// the whole tile then lies between 0 and 2^15. The base stays `headroom` below one of the tile's cells, and
// if LOCAL never falls below 0, so the floor acts exactly where it should.
#pragma once
#include "pair_scores.cuh"

struct alignas(8) Scores {
  int best;  // H
  int gap;   // F going south, E going east
};

template <class Lanes, template <class, int> class PairScores, bool LOCAL> struct Affine {
  using Inputs = AlignInputs;
  using Edge = Scores;
  using Column = unsigned;
  struct Carry {
    unsigned g, f;
  };
  static constexpr int PARTS = Lanes::PARTS;
  static constexpr bool HAS_PEAK = LOCAL;

  // What the inner loop wants to know about `column`.
  template <int N> static DEVICE Column stage(const Inputs& in, Index column) {
    return PairScores<Lanes, N>::stage(in, __ldg(in.target + column));
  }

  static DEVICE Carry hand_down(Carry own, Carry first) {
    return {Lanes::hand_down(own.g, first.g), Lanes::hand_down(own.f, first.f)};
  }

  // One lane's N rows, in each part of its registers.
  template <int N> class Rows {
   public:
    DEVICE Rows(const Inputs& in, void* shared, Index row, int places)
        : in_(in),
          pairs_(in, shared, row, places),
          places_(places),
          less_first_(Lanes::splat(-in.first_cost)),
          less_extend_(Lanes::splat(-in.extend_cost)) {}

    // Takes up a piece at its left border.
    DEVICE void enter(const Edge* left, Edge corner) {
      base_ = base_below(corner.best);
      peak_ = 0;
#pragma unroll
      for (int r = -1; r < N; r++) {
        int g[PARTS], e[PARTS];
#pragma unroll
        for (int part = 0; part < PARTS; part++) {
          const int row = first_row_of<N>(part, places_) + r;
          const Carry carry = to_carry(r < 0 && row < 0 ? corner : left[row]);
          g[part] = carry.g;
          e[part] = carry.f;
        }
        (r < 0 ? corner_ : g_[r]) = Lanes::join(g);
        if (r >= 0) e_[r] = Lanes::join(e);
      }
    }

    // Leaves the piece's right border.
    DEVICE void leave(Edge* right) const {
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        if (!is_in_strip(part)) continue;
#pragma unroll
        for (int r = 0; r < N; r++) right[first_row_of<N>(part, places_) + r] = to_edge({g_[r], e_[r]}, part);
      }
    }

    template <int STEP> DEVICE void begin_tile(Carry (&carried)[STEP]) {
      tile_peak_ = 0;
      if constexpr (PARTS > 1) {
        const int base = base_below(to_edge({__shfl_sync(WHOLE_WARP, g_[0], 0), 0}, 0).best);
        const unsigned shift = Lanes::splat(base_ - base);
        base_ = base;
        corner_ = Lanes::add(corner_, shift);
#pragma unroll
        for (int r = 0; r < N; r++) {
          g_[r] = Lanes::add(g_[r], shift);
          e_[r] = Lanes::add(e_[r], shift);
        }
#pragma unroll
        for (Carry& carry : carried) carry = {Lanes::add(carry.g, shift), Lanes::add(carry.f, shift)};
      }
    }

    // Moves one column east, in the parts that are `inside` the piece.
    DEVICE Carry advance(Carry above, const Column (&columns)[PARTS], const bool (&inside)[PARTS]) {
      const typename PairScores<Lanes, N>::Column pairs(pairs_, columns);
      unsigned diagonal = corner_, g = above.g, f = above.f, peak = tile_peak_, held = 0;
      corner_ = Lanes::select(inside, g, corner_);
#pragma unroll
      for (int r = 0; r < N; r++) {
        const unsigned paired = pairs.add(diagonal, r), e = Lanes::add_max(e_[r], less_extend_, g_[r]);
        f = Lanes::add_max(f, less_extend_, g);
        g = Lanes::add(LOCAL ? Lanes::max3_or_0(paired, e, f) : Lanes::max3(paired, e, f), less_first_);
        diagonal = g_[r];
        g_[r] = Lanes::select(inside, g, g_[r]);
        e_[r] = Lanes::select(inside, e, e_[r]);
        // The first of the best cells ends in a pair. One max3 serves two rows.
        if (LOCAL && (r % 2 == 1 || r == N - 1)) peak = Lanes::max3(peak, held, paired);
        held = paired;
      }
      tile_peak_ = Lanes::select(inside, peak, tile_peak_);
      return {g, f};
    }

    DEVICE void end_tile() {
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        if (is_in_strip(part)) peak_ = greatest(peak_, base_ + Lanes::part(tile_peak_, part));
      }
    }

    // The piece's highest score, in every lane.
    DEVICE int peak() const {
      int peak = peak_;
#pragma unroll
      for (int by = 16; by > 0; by /= 2) peak = greatest(peak, __shfl_xor_sync(WHOLE_WARP, peak, by));
      return peak;
    }

    // A carry for part 0.
    DEVICE Carry to_carry(Edge edge) const {
      return {unsigned(edge.best) - in_.first_cost - base_, unsigned(edge.gap) - base_};
    }

    DEVICE Edge to_edge(Carry carry, int part) const {
      return {Lanes::part(carry.g, part) + in_.first_cost + base_, Lanes::part(carry.f, part) + base_};
    }

   private:
    DEVICE bool is_in_strip(int part) const { return 32 * part + int(threadIdx.x) < places_; }

    DEVICE int base_below(int score) const {
      if (PARTS == 1) return 0;
      return LOCAL ? greatest(0, score - in_.headroom) : score - in_.headroom;
    }

    const Inputs& in_;
    const PairScores<Lanes, N> pairs_;
    const int places_;
    const unsigned less_first_, less_extend_;
    unsigned g_[N], e_[N], corner_, tile_peak_;
    int base_, peak_;
  };
};

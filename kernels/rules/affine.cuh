// Alignment with affine gaps. With G = H - first_cost:
//
//   E[i, j] = max(E[i, j-1] - extend_cost, G[i, j-1])
//   F[i, j] = max(F[i-1, j] - extend_cost, G[i-1, j])
//   H[i, j] = max(G[i-1, j-1] + first_cost + pair(i, j), E[i, j], F[i, j])     and 0, if LOCAL
#pragma once
#include "pair_scores.cuh"

// A border's cell in memory.
struct alignas(8) Scores {
  int best;  // H
  int gap;   // F going south, E going east
};

// What passes from a lane's last row to the next lane's first.
struct AffineCarry {
  unsigned g, f;
};

// Gap costs as the parameters give them, or as constants. Instructions on two cells take an immediate operand
// but no uniform register, so constants spare a fifth of the loop's register reads.
struct AnyGap {
  static DEVICE int first_cost(const Scoring& scoring) { return scoring.first_cost; }
  static DEVICE int extend_cost(const Scoring& scoring) { return scoring.extend_cost; }
};

template <int OPEN, int EXTEND> struct FixedGap {
  static DEVICE int first_cost(const Scoring&) { return OPEN + EXTEND; }
  static DEVICE int extend_cost(const Scoring&) { return EXTEND; }
};

// N cells of one column, in each part of a lane's registers.
template <class Lanes, int N, bool LOCAL, class Gap = AnyGap> struct AffineCells {
  // A few rows wait on each other more than they fill the pipe. A gap never opens from a gap, so the row
  // below can start without F: one more instruction a row, but F then passes down in one instead of three.
  static constexpr bool IS_SHORT = N <= 4;

  unsigned g[N], e[N];
  unsigned corner;  // G above the first of them
  unsigned peak;    // the highest H, if LOCAL
  const unsigned less_first, less_extend;

  DEVICE AffineCells(const Scoring& scoring)
      : less_first(Lanes::splat(-Gap::first_cost(scoring))),
        less_extend(Lanes::splat(-Gap::extend_cost(scoring))) {}

  // Moves one column east, in the parts that are `inside`.
  template <class Pairs>
  DEVICE AffineCarry advance(AffineCarry above, const Pairs& pairs, const bool (&inside)[Lanes::PARTS]) {
    unsigned diagonal = corner, north = above.g, f = above.f, highest = 0, held = 0, cell;
    corner = Lanes::select(inside, north, corner);
    // Outside, E only rises to G, which changes nothing that follows and needs no mask in each row.
    const unsigned less_east = Lanes::select(inside, less_extend, 0);
#pragma unroll
    for (int r = 0; r < N; r++) {
      const unsigned paired = pairs.add(diagonal, r), east = Lanes::add_max(e[r], less_east, g[r]);
      f = Lanes::add_max(f, less_extend, north);
      const unsigned last = IS_SHORT ? east : f;
      north = Lanes::add(LOCAL ? Lanes::max3_or_0(paired, east, last) : Lanes::max3(paired, east, last),
                         less_first);
      cell = IS_SHORT ? Lanes::add_max(f, less_first, north) : north;
      diagonal = g[r];
      g[r] = Lanes::select(inside, cell, g[r]);
      e[r] = east;
      // The first of the best cells ends in a pair. One max3 serves two rows.
      if (r % 2 == 0) highest = r == 0 ? paired : Lanes::max3(highest, held, paired);
      held = paired;
    }
    // The peak joins last, so that neighbouring columns do not wait for each other.
    if (LOCAL) peak = Lanes::select(inside, Lanes::max3(highest, held, peak), peak);
    return {cell, f};
  }
};

// Alignment with affine gaps. With G = H - first_cost:
//
//   E[i, j] = max(E[i, j-1] - extend_cost, G[i, j-1])
//   F[i, j] = max(F[i-1, j] - extend_cost, G[i-1, j])
//   H[i, j] = max(G[i-1, j-1] + first_cost + pair(i, j), E[i, j], F[i, j])     and 0, if LOCAL
#pragma once
#include "pair_scores.cuh"

// What passes from a lane's last row to the next lane's first.
struct AffineCarry {
  unsigned g, f;
};

// N cells of one column, in each part of a lane's registers.
template <class Lanes, int N, bool LOCAL> struct AffineCells {
  unsigned g[N], e[N];
  unsigned corner;  // G above the first of them
  unsigned peak;    // the highest H, if LOCAL
  const unsigned less_first, less_extend;

  DEVICE AffineCells(const Scoring& scoring)
      : less_first(Lanes::splat(-scoring.first_cost)), less_extend(Lanes::splat(-scoring.extend_cost)) {}

  // Moves one column east, in the parts that are `inside`.
  template <class Pairs>
  DEVICE AffineCarry advance(AffineCarry above, const Pairs& pairs, const bool (&inside)[Lanes::PARTS]) {
    unsigned diagonal = corner, north = above.g, f = above.f, highest = peak, held = 0;
    corner = Lanes::select(inside, north, corner);
#pragma unroll
    for (int r = 0; r < N; r++) {
      const unsigned paired = pairs.add(diagonal, r), east = Lanes::add_max(e[r], less_extend, g[r]);
      f = Lanes::add_max(f, less_extend, north);
      north =
          Lanes::add(LOCAL ? Lanes::max3_or_0(paired, east, f) : Lanes::max3(paired, east, f), less_first);
      diagonal = g[r];
      g[r] = Lanes::select(inside, north, g[r]);
      e[r] = Lanes::select(inside, east, e[r]);
      // The first of the best cells ends in a pair. One max3 serves two rows.
      if (LOCAL && (r % 2 == 1 || r == N - 1)) highest = Lanes::max3(highest, held, paired);
      held = paired;
    }
    peak = Lanes::select(inside, highest, peak);
    return {north, f};
  }
};

// Alignment with affine gaps. With G = H - first, where `first` is the cost of a gap's first letter:
//
//   E[i, j] = max(E[i, j-1] - extend, G[i, j-1])                          and 0, if LOCAL, which floors H
//   F[i, j] = max(F[i-1, j] - extend, G[i-1, j])
//   H[i, j] = max(G[i-1, j-1] + first + pair(i, j), E[i, j], F[i, j])
//
// Two-piece costs add an E and an F for long gaps. Registers hold those one cell *ahead*, so both open from H
// while it is at hand: no second G is kept, and only three more instructions need the min/max pipe.
#pragma once
#include "pair_scores.cuh"

// A border's cell in memory.
template <int PIECES> struct alignas(PIECES == 1 ? 8 : 4) Scores {
  int best;          // H
  int gaps[PIECES];  // F going south, E going east
};

// What a cell passes on in registers: G, and each piece's F going south or E going east.
template <int PIECES> struct AffineCarry {
  unsigned g, gaps[PIECES];

  // Takes `change` of each word, and of the same word of the `others`.
  template <class Change, class... Others> DEVICE AffineCarry map(Change change, Others... others) const {
    AffineCarry changed = {change(g, others.g...)};
#pragma unroll
    for (int p = 0; p < PIECES; p++) changed.gaps[p] = change(gaps[p], others.gaps[p]...);
    return changed;
  }
};

// Gap costs as the parameters give them, or as constants. Instructions on two cells take an immediate operand
// but no uniform register, so constants spare a fifth of the loop's register reads.
template <int COUNT> struct AnyGap {
  static constexpr int PIECES = COUNT;
  static constexpr bool IS_TILTED = false;
  static DEVICE GapPiece piece(const Scoring& scoring, int p) { return scoring.pieces[p]; }
};

template <int OPEN, int EXTEND> struct FixedGap : AnyGap<1> {
  static DEVICE GapPiece piece(const Scoring&, int) { return {OPEN + EXTEND, EXTEND}; }
};

// One piece, in scores that have `extend` added for each row and each column. A gap then costs only its
// opening. A floor would not be level.
struct TiltedGap {
  static constexpr int PIECES = 1;
  static constexpr bool IS_TILTED = true;
};

// A cell that is inside no gap. One of `best - open` ties with opening a new one, so no border needs a minus
// infinity.
template <int PIECES> DEVICE Scores<PIECES> outside_gaps(const Scoring& scoring, int best) {
  Scores<PIECES> scores = {best};
#pragma unroll
  for (int p = 0; p < PIECES; p++) scores.gaps[p] = best - scoring.pieces[p].open();
  return scores;
}

// A border's cell less `base`, in plain integers.
template <int PIECES>
DEVICE AffineCarry<PIECES> carry_of(const Scoring& scoring, Scores<PIECES> edge, int base) {
  AffineCarry<PIECES> carry = {unsigned(edge.best) - scoring.first_cost() - base,
                               {unsigned(edge.gaps[0]) - base}};
  if constexpr (PIECES == 2) {
    const GapPiece piece = scoring.pieces[1];
    carry.gaps[1] = unsigned(max(edge.gaps[1] - piece.extend, edge.best - piece.first)) - base;
  }
  return carry;
}

template <class Lanes, int PIECES>
DEVICE Scores<PIECES> edge_of(const Scoring& scoring, AffineCarry<PIECES> carry, int part, int base) {
  const auto score = [&](unsigned word) { return Lanes::part(word, part) + base; };
  Scores<PIECES> edge = {score(carry.g) + scoring.first_cost(), {score(carry.gaps[0])}};
  if constexpr (PIECES == 2) edge.gaps[1] = score(carry.gaps[1]) + scoring.pieces[1].extend;
  return edge;
}

// The carry whose parts are the plain ones that `carry(part)` gives.
template <class Lanes, class Carries> DEVICE auto joined_carry(Carries carry) {
  if constexpr (Lanes::PARTS == 1) {
    return carry(0);
  } else {
    return carry(0).map([](int a, int b) { return Lanes::join({a, b}); }, carry(1));
  }
}

// N cells of one column, in each part of a lane's registers.
template <class Lanes, int N, bool LOCAL, class Gap> struct AffineCells {
  using Carry = AffineCarry<Gap::PIECES>;
  static constexpr int LONG = Gap::PIECES - 1;
  static constexpr bool HAS_LONG = LONG > 0;
  // A few rows wait on each other more than they fill the pipe. A gap never opens from a gap, so the row
  // below can start without F: one more instruction a row, but F then passes down in one instead of three.
  static constexpr bool IS_SHORT = N <= 4 && !HAS_LONG;

  Carry rows[N];    // going east
  unsigned corner;  // G above the first of them
  unsigned peak;    // the highest H, if LOCAL
  unsigned less_first[Gap::PIECES], less_extend[Gap::PIECES];

  DEVICE AffineCells(const Scoring& scoring) {
#pragma unroll
    for (int p = 0; p < Gap::PIECES; p++) {
      less_first[p] = Lanes::splat(-Gap::piece(scoring, p).first);
      less_extend[p] = Lanes::splat(-Gap::piece(scoring, p).extend);
    }
  }

  // Moves one column east, in the parts that are `inside`.
  template <class Pairs>
  DEVICE Carry advance(Carry above, const Pairs& pairs, const bool (&inside)[Lanes::PARTS]) {
    unsigned diagonal = corner, north = above.g, highest = 0, held = 0;
    Carry south = above;
    corner = Lanes::select(inside, north, corner);
    // Outside, E only rises to G, which changes nothing that follows and needs no mask in each row.
    const unsigned less_east = Lanes::select(inside, less_extend[0], 0);
#pragma unroll
    for (int r = 0; r < N; r++) {
      auto& [g, e] = rows[r];
      auto& f = south.gaps;
      const unsigned paired = pairs.add(diagonal, r);
      e[0] = LOCAL ? Lanes::add_max_or_0(e[0], less_east, g) : Lanes::add_max(e[0], less_east, g);
      f[0] = Lanes::add_max(f[0], less_extend[0], north);
      // The row above is waited for only in the last maximum. With `paired` first, ptxas would move its sum
      // to the min/max pipe.
      const unsigned from_west = HAS_LONG ? Lanes::max3(e[0], e[LONG], paired) : paired;
      const unsigned second = HAS_LONG ? f[LONG] : e[0], third = IS_SHORT ? e[0] : f[0];
      const unsigned best = Lanes::max3(from_west, second, third);
      north = Lanes::add(best, less_first[0]);
      south.g = IS_SHORT ? Lanes::add_max(f[0], less_first[0], north) : north;
      diagonal = g;
      g = Lanes::select(inside, south.g, g);
      if constexpr (HAS_LONG) {
        const unsigned opened = Lanes::add(best, less_first[LONG]);
        e[LONG] = Lanes::select(inside, Lanes::add_max(e[LONG], less_extend[LONG], opened), e[LONG]);
        f[LONG] = Lanes::add_max(f[LONG], less_extend[LONG], opened);
      }
      // The first of the best cells ends in a pair. One max3 serves two rows.
      if (r % 2 == 0) highest = r == 0 ? paired : Lanes::max3(highest, held, paired);
      held = paired;
    }
    // The peak joins last, so that neighbouring columns do not wait for each other.
    if (LOCAL) peak = Lanes::select(inside, Lanes::max3(highest, held, peak), peak);
    return south;
  }
};

// The same without G, whose place in a carry H takes.
template <class Lanes, int N> struct AffineCells<Lanes, N, false, TiltedGap> {
  using Carry = AffineCarry<1>;

  Carry rows[N];
  unsigned corner, peak, less_open;

  DEVICE AffineCells(const Scoring& scoring) : less_open(Lanes::splat(-scoring.pieces[0].open())) {}

  template <class Pairs>
  DEVICE Carry advance(Carry above, const Pairs& pairs, const bool (&inside)[Lanes::PARTS]) {
    unsigned diagonal = corner, north = above.g, f = above.gaps[0];
    corner = Lanes::select(inside, north, corner);
#pragma unroll
    for (int r = 0; r < N; r++) {
      auto& [h, e] = rows[r];
      const unsigned paired = pairs.add(diagonal, r);
      e[0] = Lanes::add_max(h, less_open, e[0]);
      f = Lanes::add_max(north, less_open, f);
      north = Lanes::max3(paired, e[0], f);
      diagonal = h;
      h = Lanes::select(inside, north, h);
    }
    return {north, {f}};
  }
};

// Plugs a rule over real numbers into the sequence walker, for one grid of any size.
#pragma once
#include "rules/formula.cuh"
#include "sequence_walker.cuh"

// A column's names lie side by side, in whole loads.
__host__ __device__ constexpr int room_for(int names) { return names <= 1 ? 1 : 2 * room_for((names + 1) / 2); }

template <class Formula> struct FormulaRule {
  using T = typename Formula::Real;
  using Inputs = FormulaInputs<T>;
  using Edge = Pack<T, Formula::SLOTS>;
  using Carry = Pack<T, Formula::STATES>;
  static constexpr int PARTS = 1;
  static constexpr bool HAS_PEAK = false, HAS_STAND_INS = false, HAS_OWN_BASES = false;
  static constexpr bool HAS_BAND = Formula::HAS_BAND, HAS_COSTS = Formula::HAS_COSTS;
  using Column = Pack<T, room_for(Formula::COLUMNS)>;

  // A lane holds 64 registers of costs.
  static constexpr int MOST_COSTS = 256 / sizeof(T);

  static DEVICE Edge outside() { return resized<Formula::SLOTS>(Formula::wall()); }

  // Numbers are absolute.
  static DEVICE Edge tilted(const Inputs&, const Edge& edge, Index, int = 1) { return edge; }
  static DEVICE int base_near(const Inputs&, const Edge&) { return 0; }
  static DEVICE Carry to_carry(const Inputs&, const Edge& edge, int) { return resized<Formula::STATES>(edge); }
  static DEVICE Edge to_edge(const Inputs&, const Carry& carry, int, int) { return resized<Formula::SLOTS>(carry); }

  static DEVICE Carry hand_down(Carry own, const Carry& first) {
#pragma unroll
    for (T& state : own.at) state = rotate_down(state);
    return choose(lane() == 0, first, own);
  }

  template <int N> static DEVICE Column stage(const Inputs& in, Index column) {
    return Formula::COLUMNS == 0 ? Column{} : reinterpret_cast<const Column*>(in.columns)[column];
  }

  template <int N> class Rows {
   public:
    static constexpr int COSTED_COLUMNS = HAS_COSTS ? MOST_COSTS / (N < 4 ? 4 : N) : 1;

    DEVICE Rows(const Inputs& in, void*, Index row, int places)
        : in_(in), first_(first_row_of<N>(0, places)), row_(row + first_), is_in_strip_(lane() < places) {
      cells_.read_names(in, row_);
    }

    template <int STEP> DEVICE void rebase(int, Carry (&)[STEP]) {}

    DEVICE void enter(const Piece<FormulaRule>& piece) {
      next_ = in_.slab + row_ * in_.pitch + piece.first_column;
      cells_.corner = to_carry(in_, piece.left_at(first_ - 1), 0);
#pragma unroll
      for (int r = 0; r < N; r++) cells_.cell[r] = to_carry(in_, piece.left_at(first_ + r), 0);
    }

    DEVICE void leave(const Piece<FormulaRule>& piece) const {
      if (!is_in_strip_) return;
#pragma unroll
      for (int r = 0; r < N; r++) piece.right[first_ + r] = to_edge(in_, cells_.cell[r], 0, 0);
    }

    // For the next COSTED_COLUMNS, some of which may be in the margins of the series.
    template <int STEP> DEVICE void find_costs(Index column) {
      costs_.template fill<STEP, STEP>(in_.costs, row_, column);
    }

    // The slab's accesses are scattered, but the link to the host is slower still.
    DEVICE Carry advance(Carry north, const Column (&columns)[1], const Mask<1>& mask) {
      const bool is_real = mask.inside[0] && is_in_strip_;
      if (Formula::GRIDS == 0 || is_real) {
        north = cells_.advance(in_, north, columns[0].at, costs_.at[0], next_, mask);
      }
      if (Formula::WRITES_TABLE && is_real) {
#pragma unroll
        for (int r = 0; r < N; r++) next_[r * in_.pitch] = cells_.cell[r].at[0];
      }
      next_ += mask.inside[0];
      costs_.shift();
      return north;
    }

   private:
    const Inputs& in_;
    const int first_;  // this lane's first row, in the strip
    const Index row_;  // the same, in the inputs
    const bool is_in_strip_;
    T* next_;  // the slab at that row, and this lane's next column
    FormulaCells<Formula, N> cells_;
    CostBlock<T, N, COSTED_COLUMNS> costs_ = {};
  };
};

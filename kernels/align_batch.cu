// Alignment of many small pairs, one to each part of a register. src/backend/gpu/kernel_table/ lists the
// entry points.
//
// Scores are absolute. The host packs only pairs that cannot overflow, or local ones, in which a peak near
// Lanes::HIGHEST shows that a cell might have: such a pair is marked, and solved again on the chain.
#include "batch_walker.cuh"
#include "rules/affine.cuh"
#include "rules/batch_inputs.cuh"
#include "rules/small_alignment.cuh"

// If TRACE, each strip leaves its G in scratch memory, and a lane of the group then traces back through it.
template <class Lanes, template <class, int> class PairScores, bool TRACE, bool LOCAL, class Gap>
struct AlignBatch {
  using Inputs = AlignBatchInputs;
  using Carry = AffineCarry<Gap::PIECES>;
  using Column = unsigned;
  static constexpr int PARTS = Lanes::PARTS;
  static constexpr int DECLINED = -0x7fffffff - 1;

  static DEVICE Carry hand_down(Carry own, Carry first) {
    return own.map([](unsigned own, unsigned first) { return hand_down_in_group(own, first); }, first);
  }

  template <int N, int STEP> class Grids {
    // Four rows of one column for each lane, so that stores are wide and coalesced.
    using TableLine = Pack<unsigned, 4>[(N + 3) / 4][32];

   public:
    DEVICE Grids(const Inputs& in, const Pair (&pairs)[PARTS], void* scratch)
        : in_(in), borders_{in.scoring, in.mode}, table_(static_cast<TableLine*>(scratch)) {
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        height_[part] = in.queries.look_up(pairs[part].query, query_[part]);
        width_[part] = in.targets.look_up(pairs[part].target, target_[part]);
        // Ending before the first column is an alignment too.
        best_[part] = in.mode == Mode::GLOBAL ? End(DECLINED, -1) : End(borders_.left(height_[part] - 1), -1);
      }
    }

    DEVICE int height(int part) const { return height_[part]; }
    DEVICE int width(int part) const { return width_[part]; }
    DEVICE Column column(int part, int column) const { return __ldg(target_[part] + column); }

    DEVICE Carry top(int column) const {
      return on_border(Lanes::splat(borders_.top(column) - in_.scoring.first_cost()));
    }

    class Strip {
     public:
      DEVICE Strip(Grids& grids, int rows_from_end, int steps)
          : grids_(grids),
            pairs_(grids.in_.scoring, &shared_memory<char>(),
                   [&](int part, int r) { return grids.letter(part, rows_from_end + r); }),
            cells_(grids.in_.scoring),
            table_(grids.table_ + Index(grids.strips_++) * steps * STEP) {
        grids.table_columns_ = steps * STEP;
        cells_.peak = 0;
        cells_.corner = grids.left(rows_from_end - 1).g;
#pragma unroll
        for (int r = 0; r < N; r++) cells_.rows[r] = grids.left(rows_from_end + r);
      }

      template <bool MASKED>
      DEVICE Carry advance(Carry above, const Column (&letters)[PARTS], const Mask<PARTS>& mask, int column) {
        using Pairs = PairScores<Lanes, N>;
        unsigned staged[PARTS];
#pragma unroll
        for (int part = 0; part < PARTS; part++)
          staged[part] = Pairs::stage(grids_.in_.scoring, letters[part]);
        const unsigned earlier_peak = cells_.peak;
        const Carry below = cells_.advance(above, typename Pairs::Column(pairs_, staged), mask.inside);
        if constexpr (TRACE) {
#pragma unroll
          for (int part = 0; part < PARTS; part++) {
            if (LOCAL && Lanes::part(cells_.peak ^ earlier_peak, part) != 0) peak_column_[part] = column;
          }
#pragma unroll
          for (int r = 0; r < N; r += 4) (*table_)[r / 4][threadIdx.x] = {g(r), g(r + 1), g(r + 2), g(r + 3)};
          table_++;
        }
        return below;
      }

      // Offers the strip's own places to end: anywhere if local, and the last column in an overlap.
      DEVICE void leave() {
        unsigned last_column = g(0);
#pragma unroll
        for (int r = 1; r < N; r += 2) last_column = Lanes::max3(last_column, g(r), g(min(r + 1, N - 1)));
#pragma unroll
        for (int part = 0; part < PARTS; part++) {
          if (LOCAL) {
            grids_.offer(part, Lanes::part(cells_.peak, part), peak_column_[part]);
          } else if (grids_.in_.mode == Mode::OVERLAP) {
            grids_.offer(part, grids_.score_of(last_column, part), grids_.width_[part] - 1);
          }
        }
      }

     private:
      DEVICE unsigned g(int r) const { return cells_.rows[r].g; }

      Grids& grids_;
      const PairScores<Lanes, N> pairs_;
      AffineCells<Lanes, N, LOCAL, Gap> cells_;
      TableLine* table_;
      int peak_column_[PARTS] = {};
    };

    DEVICE void finish(const Pair (&pairs)[PARTS], const Carry* bottom) {
      Grid own = {};
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        if (!LOCAL) {
          const int first = in_.mode == Mode::GLOBAL ? width_[part] - 1 : 0;
          for (int j = first + member(); j < width_[part]; j += GROUP)
            offer(part, score_of(bottom[j].g, part), j);
        }
        const End end(max_among<GROUP>(best_[part].rank));
        if (member() == part) {
          own = {query_[part], target_[part], height_[part],     width_[part],
                 end.score(),  end.column(),  pairs[part].result};
        }
      }
      if (member() >= PARTS || own.result < 0) return;
      bool overflowed = false;
      if constexpr (LOCAL && PARTS > 1) overflowed = own.score > Lanes::HIGHEST - 128;
      in_.scores[own.result] = overflowed ? DECLINED : own.score;
      if constexpr (TRACE) {
        if (!overflowed) in_.traces[own.result] = trace(own);
      }
    }

   private:
    // A higher rank is a higher score, or the same further left.
    struct End {
      Index rank;
      End() = default;
      DEVICE explicit End(Index rank) : rank(rank) {}
      DEVICE End(int score, int column) : rank(score * (Index(1) << 32) + (0x7ffffffe - column)) {}
      DEVICE int score() const { return int(rank >> 32); }
      DEVICE int column() const { return 0x7ffffffe - int(unsigned(rank)); }
    };

    struct Grid {
      const unsigned char *query, *target;
      int height, width, score, end_column;
      Index result;
    };

    DEVICE int letter(int part, int rows_from_end) const {
      const int row = height_[part] + rows_from_end;
      return row < 0 ? in_.scoring.query_letters - 1 : __ldg(query_[part] + row);
    }

    // A border's gaps need only be no better than newly opened ones, so none needs a minus infinity.
    DEVICE Carry on_border(unsigned g) const {
      Carry carry = {g, {g}};
      if constexpr (Gap::PIECES == 2) {
        carry.gaps[1] = Lanes::add(g, Lanes::splat(in_.scoring.first_cost() - in_.scoring.pieces[1].first));
      }
      return carry;
    }

    DEVICE Carry left(int rows_from_end) const {
      int g[PARTS];
#pragma unroll
      for (int part = 0; part < PARTS; part++)
        g[part] = borders_.left(height_[part] + rows_from_end) - in_.scoring.first_cost();
      return on_border(Lanes::join(g));
    }

    DEVICE int score_of(unsigned g, int part) const {
      return Lanes::part(g, part) + in_.scoring.first_cost();
    }
    DEVICE void offer(int part, int score, int column) {
      best_[part].rank = max(best_[part].rank, End(score, column).rank);
    }

    // The lane that is member p of its group traces part p.
    DEVICE Trace trace(const Grid& grid) const {
      const int padding = strips_ * GROUP * N - grid.height;
      const auto table = [&](int i, int j) {
        const unsigned row = i + padding, strip = row / (GROUP * N), owner = row / N % GROUP, r = row % N;
        const TableLine& line = table_[Index(strip) * table_columns_ + owner * STEP + j];
        return score_of(line[r / 4][threadIdx.x - member() + owner].at[r % 4], member());
      };
      const bool in_any_row = LOCAL || (in_.mode == Mode::OVERLAP && grid.end_column == grid.width - 1);
      return trace_back(borders_, grid.query, grid.target, grid.height, in_any_row, grid.end_column,
                        grid.score, table, in_.operations + grid.result * in_.operation_words);
    }

    const Inputs& in_;
    const ModeBorders<Gap::PIECES> borders_;
    const unsigned char *query_[PARTS], *target_[PARTS];
    int height_[PARTS], width_[PARTS];
    End best_[PARTS];
    TableLine* const table_;
    int strips_ = 0, table_columns_ = 0;
  };
};

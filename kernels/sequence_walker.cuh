// Walks a strip whose cells are fed by two sequences. A block is one warp, and the cells stay in registers.
//
// A *place* owns ROWS consecutive rows. Lane l is place l and, where a register holds two cells, place 32 + l
// too. In each step a place takes STEP columns, which the place above took one step earlier:
//
//   place 0   . . . . . . . . # #      <- above[], from the strip above
//   place 1   . . . . . . # #
//   place 2   . . . . # #              each hands its last row down by a shuffle
//   place 3   . . # #                  -> below[], for the strip below
//
// Every TILE columns the warp waits for the strip above and publishes its own progress. In the first and last
// tiles of a piece some places are outside it; only those tiles are compiled with the masks that hold them
// still.
//
// A rule provides Edge (a border cell in memory), Carry (the same in registers), Column (a staged symbol),
// Inputs, PARTS (cells to a register), HAS_PEAK, HAS_WINDOW, stage() and the class Rows<N>: see align.cu.
#pragma once
#include "lanes.cuh"
#include "piece.cuh"

template <class Rule, int ROWS, int STEP, int TILE> struct SequenceWalker {
  using Edge = typename Rule::Edge;
  using Carry = typename Rule::Carry;
  using Column = typename Rule::Column;

  static constexpr int THREADS = 32, PARTS = Rule::PARTS, PLACES = 32 * PARTS, STRIP = PLACES * ROWS;
  static constexpr int SKEW = (PLACES - 1) * STEP;
  static_assert(TILE % 32 == 0 && TILE % STEP == 0 && ROWS <= 32);

  template <class T> using Step = Several<T, STEP>;

  struct Staging {
    Step<Carry> above[TILE / STEP], below[TILE / STEP];
    Step<Column> columns[TILE / STEP + PLACES];  // from SKEW before the tile to one step after it
  };

  // The rows left over after the last whole place form a strip of their own, with one row to a place. So the
  // bottom border is always some place's last row, and no inner loop has to look for it.
  static DEVICE void walk(const Job<Rule>& job, const Task& task, Link& link) {
    const Plan& plan = job.plan;
    const Index row = plan.first_row + task.strip * STRIP;
    const int left_over = int((plan.end_row - plan.first_row) % ROWS);
    const Index rows_in_whole_places = plan.end_row - left_over - row;
    if (rows_in_whole_places > 0) {
      Strip<ROWS>(job, link, row, int(least<Index>(rows_in_whole_places / ROWS, PLACES))).walk(task);
    } else {
      Strip<1>(job, link, plan.end_row - left_over, left_over).walk(task);
    }
  }

 private:
  template <int N> class Strip {
   public:
    DEVICE Strip(const Job<Rule>& job, Link& link, Index row, int places)
        : job_(job),
          link_(link),
          staging_(shared_memory<Shared<SequenceWalker>>().staging),
          row_(row),
          places_(places),
          rows_(job.inputs, &shared_memory<Shared<SequenceWalker>>() + 1, row, places) {}

    DEVICE void walk(const Task& whole) {
      const Task task = clip_to_window<Rule, TILE>(job_.plan, whole, row_, places_ * N);
      for (Index column = task.first_column; column < task.end_column;) {
        const Piece<Rule> piece(job_.plan, job_.borders, task, row_, column);
        if (!walk_piece(piece)) return;
        if constexpr (Rule::HAS_PEAK) {
          const int peak = rows_.peak();
          if (lane() == 0) record_peak(job_.plan, job_.borders, task.strip, column, peak);
        }
        column = piece.end_column();
        if (column < task.end_column) link_.publish(column);
      }
      link_.publish(whole.end_column);
      report(job_.plan.control, unreported_ * Index(places_ * N));
    }

   private:
    static DEVICE int lane() { return threadIdx.x; }

    // Returns false if the launch was aborted.
    DEVICE bool walk_piece(const Piece<Rule>& piece) {
      const int skew = (places_ - 1) * STEP;
      rows_.enter(piece);
      Step<Carry> carried = {};
      for (int left = 0; left < piece.width + skew; left += TILE) {
        rows_.begin_tile(carried.at);
        fetch(piece, left);
        if (left >= skew && left + TILE <= piece.width &&
            piece.window_covers(places_ * N, left - skew, left + TILE)) {
          walk_tile<false>(piece, carried, left, TILE / STEP);
        } else {
          walk_tile<true>(piece, carried, left, divide_up(least(TILE, piece.width + skew - left), STEP));
        }
        rows_.end_tile();
        deliver(piece, left - skew);

        unreported_ += greatest(0, least(TILE, piece.width - left));
        // By the clock, since a column may cost anything from nanoseconds to milliseconds.
        if (__any_sync(WHOLE_WARP, unsigned(nanoseconds()) - reported_at_ >= NANOSECONDS_PER_SIGNAL)) {
          if (!report(job_.plan.control, unreported_ * Index(places_ * N))) return false;
          unreported_ = 0;
          reported_at_ = unsigned(nanoseconds());
        }
      }
      rows_.leave(piece.right);
      return true;
    }

    // Stages the tile's symbols and top border. The symbols are asked for first, to arrive during the wait.
    DEVICE void fetch(const Piece<Rule>& piece, int left) {
      constexpr int SYMBOLS = (TILE + PLACES * STEP) / 32;
      Column symbols[SYMBOLS];
#pragma unroll
      for (int k = 0; k < SYMBOLS; k++) {
        const int column = greatest(0, least(left - SKEW + 32 * k + lane(), piece.width - 1));
        symbols[k] = Rule::template stage<N>(job_.inputs, piece.first_column + column);
      }
      link_.await_above(piece.first_column + least(left + TILE, piece.width));
      Edge edges[TILE / 32] = {};
#pragma unroll
      for (int k = 0; k < TILE / 32; k++) {
        if (left + 32 * k + lane() < piece.width) edges[k] = piece.top_at(left + 32 * k + lane());
      }
#pragma unroll
      for (int k = 0; k < SYMBOLS; k++) item(staging_.columns, 32 * k + lane()) = symbols[k];
      __syncwarp();  // every lane has read the piece's corner by now
#pragma unroll
      for (int k = 0; k < TILE / 32; k++) {
        if (left + 32 * k + lane() == piece.width - 1) *piece.next_corner = edges[k];
        item(staging_.above, 32 * k + lane()) = rows_.to_carry(edges[k]);
      }
      __syncwarp();
    }

    template <bool MASKED>
    DEVICE void walk_tile(const Piece<Rule>& piece, Step<Carry>& carried, int left, int steps) {
      const bool holds_last_place = lane() == (places_ - 1) % 32;
      const Step<Column>* symbols = staging_.columns + PLACES - 1 - lane();
      Step<Column> next[PARTS];
#pragma unroll
      for (int part = 0; part < PARTS; part++) next[part] = symbols[-32 * part];

      // Masked tiles are rare, except under a window, where they are the chain's whole critical path.
      constexpr bool IS_SHORT = N * STEP <= 16, IS_HOT = N > 1 && (!MASKED || (Rule::HAS_WINDOW && IS_SHORT));
      constexpr int UNROLL = !IS_HOT ? 1 : IS_SHORT ? 4 : 2;
#pragma unroll UNROLL
      for (int k = 0; k < steps; k++) {
        Step<Column> now[PARTS];
#pragma unroll
        for (int part = 0; part < PARTS; part++) {
          now[part] = next[part];
          next[part] = symbols[k + 1 - 32 * part];
        }
        const Step<Carry> above = staging_.above[k];
#pragma unroll
        for (int c = 0; c < STEP; c++) carried.at[c] = Rule::hand_down(carried.at[c], above.at[c]);
#pragma unroll
        for (int c = 0; c < STEP; c++) {
          const int column = left + (k - lane()) * STEP + c;
          Column columns[PARTS];
          Mask<PARTS> mask;
#pragma unroll
          for (int part = 0; part < PARTS; part++) {
            columns[part] = now[part].at[c];
            mask.inside[part] = !MASKED || unsigned(column - 32 * STEP * part) < unsigned(piece.width);
          }
          if (MASKED && Rule::HAS_WINDOW) mask.rows_in_window = piece.window_bits(lane() * N, column);
          carried.at[c] = rows_.advance(carried.at[c], columns, mask);
        }
        if (holds_last_place) staging_.below[k] = carried;
      }
      __syncwarp();
    }

    // Writes the bottom border from column `first`. The piece's last columns are published with its right
    // border.
    DEVICE void deliver(const Piece<Rule>& piece, int first) {
#pragma unroll
      for (int k = lane(); k < TILE + lane(); k += 32) {
        if (unsigned(first + k) < unsigned(piece.width)) {
          piece.bottom[first + k] = rows_.to_edge(item(staging_.below, k), (places_ - 1) / 32);
        }
      }
      if (first + TILE > 0 && first + TILE < piece.width) link_.publish(piece.first_column + first + TILE);
    }

    template <class T> static DEVICE T& item(Step<T>* steps, unsigned k) {
      return steps[k / STEP].at[k % STEP];
    }

    const Job<Rule>& job_;
    Link& link_;
    Staging& staging_;
    const Index row_;
    const int places_;
    typename Rule::template Rows<N> rows_;
    int unreported_ = 0;  // columns
    unsigned reported_at_ = unsigned(nanoseconds());
  };
};

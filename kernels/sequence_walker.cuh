// Walks a strip whose cells are fed by two sequences. The cells stay in one warp's registers, and every TILE
// columns the block waits for the strip above and publishes its own progress.
//
// A block of one warp does all that in turn, and needs other blocks on its scheduler to fill its waits. Where
// the chain is too short for that, or the rule leaves no room, a block has two warps, which meet after each
// tile. Hand-offs then cost the compute warp so little that tiles can be short:
//
//   the compute warp   computes tile t
//   the I/O warp       delivers tile t - 1 to the strip below, then fetches tile t + 1 from the strip above
//
// A rule provides Edge (a border cell in memory), Carry (the same in registers, relative to its tile's base),
// Column (a staged symbol), Inputs, PARTS (cells to a register), HAS_PEAK, HAS_BAND, HAS_STAND_INS,
// HAS_COSTS, HAS_OWN_BASES, the conversions between these, and the class Rows<N>: see align.cu and formula.cuh.
#pragma once
#include "sequence_tile.cuh"

// Steps in one turn of the compute warp's loop, in full tiles and masked ones; and how the fetcher waits.
struct Tuning {
  int unroll, masked_unroll;
  unsigned backoff_ns;
};

// Both loops must fit the instruction cache together: with 240 registers of cells in one, an H200 scores 3.4
// Tcell/s instead of 4.9. Masked tiles are rare, but they are the critical path of a short chain, and of a
// narrow band.
__host__ __device__ constexpr Tuning tuning(int rows, int step, bool has_io_warp, bool has_band) {
  const int cells = rows * step;
  if (rows == 1) return {1, 1, SHORT_BACKOFF_NS};
  if (!has_io_warp) return {cells <= 16 ? 4 : 2, cells <= 16 && has_band ? 4 : 1, SHORT_BACKOFF_NS};
  if (cells <= 8) return {64 / cells, 64 / cells, NO_BACKOFF};
  if (cells <= 16) return {8, has_band ? 4 : 2, NO_BACKOFF};
  return {cells <= 32 ? 4 : 2, 1, LONG_BACKOFF_NS};
}

template <class Rule, int ROWS, int STEP, int TILE, int WARPS> struct SequenceWalker {
  using Tile = SequenceTile<Rule, STEP, TILE>;
  static constexpr bool HAS_IO_WARP = WARPS == 2;
  static constexpr int THREADS = 32 * WARPS, STRIP = Tile::PLACES * ROWS;
  static_assert(WARPS <= 2 && ROWS <= Tile::PLACES);

  using Staging = Tile[WARPS];

  // The rows left over after the last whole place form a strip of their own, with one row to a place. So the
  // bottom border is always some place's last row, and no inner loop has to look for it.
  static DEVICE void walk(const ChainParams<Rule>& params, const Rectangle& rectangle, const Task& task,
                          Link& link) {
    const Index row = rectangle.first_row + task.strip * STRIP;
    const int left_over = int((rectangle.end_row - rectangle.first_row) % ROWS);
    const Index end_row = rectangle.end_row - left_over;
    if (row < end_row) {
      const int places = int(min<Index>((end_row - row) / ROWS, Tile::PLACES));
      Walk<ROWS>{{params, rectangle, row, places}, task, link}.run();
    } else {
      Walk<1>{{params, rectangle, end_row, left_over}, task, link}.run();
    }
  }

 private:
  // A rule with costs finds those of one turn at a time.
  template <int N> static __host__ __device__ constexpr int unroll(int tuned) {
    if constexpr (Rule::HAS_COSTS) tuned = Rule::template Rows<N>::COSTED_COLUMNS / STEP;
    return tuned;
  }

  template <int N> struct Walk {
    static constexpr Tuning TUNING = tuning(N, STEP, HAS_IO_WARP, Rule::HAS_BAND);
    using Compute = typename Tile::template Compute<N, unroll<N>(TUNING.unroll), unroll<N>(TUNING.masked_unroll)>;
    using Fetcher = typename Tile::template Fetcher<N, TUNING.backoff_ns>;

    const Strip<Rule, N, STEP> strip;
    const Task& whole;
    Link& link;
    Shared<SequenceWalker>* const shared = keep_in_register(&shared_memory<Shared<SequenceWalker>>());

    DEVICE void run() const {
      if constexpr (HAS_IO_WARP) {
        is_compute_warp() ? run_compute_warp() : run_io_warp();
      } else {
        run_both_roles();
      }
    }

    // Chooses the compute warp from %warpid, so that four blocks use four schedulers: ids 0, 2, 5 and 7.
    static DEVICE bool is_compute_warp() {
      const auto is_odd = [] { return (hardware_warp_id() / 4 + hardware_warp_id()) % 2 == 1; };
      return threadIdx.x / 32 == (__syncthreads_or(threadIdx.x == 0 && is_odd()) != 0);
    }

    DEVICE void run_both_roles() const {
      Compute compute(strip, shared + 1);
      Fetcher fetcher(strip, link);
      for_each_piece<true, true>([&](const Piece<Rule>& piece) {
        Tile& tile = tile_at(0);
        compute.enter(piece);
        for (int left = 0; has_tile(piece, left); left += TILE) {
          fetcher.stage(tile, piece, left);
          __syncwarp();
          if (!compute.solve(tile, piece, left)) return false;
          __syncwarp();
          tile.deliver(strip, piece, left, link);
        }
        compute.leave(piece, whole.strip);
        fetcher.leave(piece);
        return true;
      });
      fetcher.report();
    }

    // The two warps meet before each tile of a piece, and once more after the last.
    DEVICE void run_compute_warp() const {
      Compute compute(strip, shared + 1);
      for_each_piece<true, false>([&](const Piece<Rule>& piece) {
        compute.enter(piece);
        for (int left = 0; has_tile(piece, left); left += TILE) {
          sync_warps();
          if (!compute.solve(tile_at(left), piece, left)) return false;
        }
        compute.leave(piece, whole.strip);
        sync_warps();
        return true;
      });
    }

    DEVICE void run_io_warp() const {
      Fetcher fetcher(strip, link);
      for_each_piece<false, true>([&](const Piece<Rule>& piece) {
        bool go_on = fetcher.stage(tile_at(0), piece, 0);
        sync_warps();
        for (int left = 0; go_on && has_tile(piece, left); left += TILE) {
          if (has_tile(piece, left + TILE)) {
            go_on = fetcher.stage(tile_at(left + TILE), piece, left + TILE);
          } else {
            fetcher.leave(piece);
          }
          sync_warps();
          tile_at(left).deliver(strip, piece, left, link);
        }
        return go_on;
      });
      fetcher.report();
    }

    // Stops once `walk_piece` returns false, which means that the launch was aborted.
    template <bool COMPUTES, bool PUBLISHES, class WalkPiece>
    DEVICE void for_each_piece(WalkPiece walk_piece) const {
      for (Index column = task().first_column; column < task().end_column;) {
        Piece<Rule> piece(strip.rectangle, strip.params.borders, task(), strip.row, column);
        if constexpr (COMPUTES && Rule::HAS_STAND_INS) begin_in_band(piece);
        if (!walk_piece(piece)) return;
        column = piece.end_column();
        if constexpr (PUBLISHES && Rule::HAS_STAND_INS) end_in_band(piece);
        if (PUBLISHES && column < task().end_column) link.publish(column);
      }
      if (PUBLISHES) link.publish(whole.end_column);
    }

    DEVICE void begin_in_band(Piece<Rule>& piece) const {
      const Rectangle& rectangle = strip.rectangle;
      if (piece.first_column != strip.row + rectangle.lowest || piece.first_column == rectangle.left) return;
      link.await_above(piece.first_column, TUNING.backoff_ns);
      piece.complete_left(strip.params.inputs, strip.height());
    }

    DEVICE void end_in_band(const Piece<Rule>& piece) const {
      const Rectangle& rectangle = strip.rectangle;
      if (piece.end_column() != strip.row + strip.height() + rectangle.highest) return;
      const Index columns_left = rectangle.left + rectangle.width - piece.end_column();
      piece.complete_bottom(strip.params.inputs, int(min<Index>(STRIP, columns_left)));
    }

    // Worked out afresh each time, to keep it out of the compute warp's registers.
    DEVICE Task task() const {
      return clip_to_band<Rule, TILE>(strip.rectangle, whole, strip.row, strip.height());
    }

    DEVICE bool has_tile(const Piece<Rule>& piece, int left) const {
      return left < piece.width + strip.skew();
    }
    DEVICE Tile& tile_at(int left) const { return shared->staging[unsigned(left) / TILE % WARPS]; }
    static DEVICE void sync_warps() { sync_roles<THREADS>(); }
  };
};

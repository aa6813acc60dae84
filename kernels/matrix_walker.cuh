// Walks a strip whose cells are fed by a matrix, and writes its table. Memory sets the pace, so the warps of
// a block have roles, and meet at a barrier after each round. In round t:
//
//   the compute warp  computes tile t, in place in shared memory
//   the fetcher       waits for the strip above and stages the top border of tile t + 1
//   the publisher     announces tile t - 1
//   four movers       store tile t - 2, start loading tile t + 2 in its place, and check tile t + 1
//
// The compute warp's lane l owns ROWS rows and takes one 16-byte chunk of each in a step, a step behind lane
// l - 1. Eight steps make a tile, so each group of eight lanes runs a whole tile behind the group above, and
// its rows are moved that much later. Global memory thus sees only whole, aligned 128-byte lines, and a
// group's lanes meet eight different sets of banks. Rows that are not aligned, or not contiguous, move cell
// by cell.
//
// A rule provides Edge, the cell's type, HAS_BAND, and cell(input, north_west, north, west), which
// returns the table's cell and turns `west` into what passes east.
#pragma once
#include "lanes.cuh"
#include "piece.cuh"

// The launch's rows of each rectangle.
template <class T> struct MatrixInputs {
  Strided<const T> matrices;
  Strided<T> tables;  // may be `matrices`, or null
  int* refusals;      // unless it is null, raised for a rectangle with a cell that is not `least` or more
  double least;
  Index has_free_start;  // the first row takes nothing from the west
};

template <class Rule, int ROWS, int STEP, int TILE> struct MatrixWalker {
  using T = typename Rule::Edge;
  enum Role { COMPUTE, FETCHER, PUBLISHER, FIRST_MOVER };
  static constexpr int MOVERS = 4;
  static constexpr int THREADS = 32 * (FIRST_MOVER + MOVERS), STRIP = 32 * ROWS, STEPS = TILE / STEP,
                       RING = 4 * STEPS;
  static_assert(sizeof(T) * STEP == 16 && STEPS == 8);

  using Chunk = Pack<T, STEP>;

  struct Staging {
    Chunk ring[ROWS][32][RING];  // by row within a lane, lane, and chunk of the piece modulo RING
    Chunk above[2][STEPS];
  };

  static DEVICE void walk(const ChainParams<Rule>& params, const Rectangle& rectangle, const Task& whole,
                          Link& link) {
    const Index row = rectangle.first_row + whole.strip * STRIP;
    const int height = int(min<Index>(STRIP, rectangle.end_row - row));
    const Task task = clip_to_band<Rule, TILE>(rectangle, whole, row, height);
    const bool is_followed = 2 * params.plan.rectangle_count <= gridDim.x + 1;
    for (Index column = task.first_column; column < task.end_column;) {
      const Piece<Rule> piece(rectangle, params.borders, task, row, column);
      auto& [cursor, staging] = shared_memory<Shared<MatrixWalker>>();
      Walk{params.inputs, staging, piece, cursor.rectangle_index, task.strip * STRIP, height}.run(
          link, is_followed);
      column = piece.end_column();
      __syncthreads();
      if (warp() == PUBLISHER && column < task.end_column) link.publish(column);
    }
    if (warp() == PUBLISHER) {
      link.publish(whole.end_column);
      report(params.plan.control, height * max<Index>(0, task.end_column - task.first_column));
    }
  }

 private:
  static DEVICE int warp() { return threadIdx.x / 32; }

  // One lane of the compute.
  struct Front {
    T west[ROWS], corner;
    Chunk carried;
  };

  // How finely a round must tell what is inside the piece and the band. Each step up costs time.
  enum class Masked { NOTHING, CHUNKS, CELLS };

  struct Walk {
    const MatrixInputs<T>& inputs;
    Staging& staging;
    const Piece<Rule>& piece;
    const Index matrix, first_row;
    const int height;
    const bool starts_freely = inputs.has_free_start && first_row == 0;
    const int last_lane = (height - 1) / ROWS, tiles = divide_up(piece.width, TILE);

    // A fence holds up its round, so a strip that is not closely followed publishes seldom.
    DEVICE void run(Link& link, bool is_followed) const {
      Front front;
      if (warp() == COMPUTE) enter(front);
      const int compute_rounds = tiles + last_lane / STEPS + 1;
      for (int t = -2; t <= compute_rounds; t++) {
        if (warp() >= FIRST_MOVER) {
          move(t);
        } else if (warp() == FETCHER) {
          if (t + 1 >= 0 && t + 1 < tiles) fetch(link, t + 1);
        } else if (warp() == PUBLISHER) {
          const int finished = t * TILE - last_lane * STEP;
          const bool is_due = is_followed || t % 8 == 0;
          if (is_due && finished > 0 && finished < piece.width) link.publish(piece.first_column + finished);
        } else if (t >= 0 && t < compute_rounds) {
          switch (mask_for(t)) {
            case Masked::NOTHING:
              solve<Masked::NOTHING>(front, t);
              break;
            case Masked::CHUNKS:
              solve<Masked::CHUNKS>(front, t);
              break;
            case Masked::CELLS:
              solve<Masked::CELLS>(front, t);
          }
          deliver(t);
        }
        __syncthreads();
      }
      if (warp() == COMPUTE) leave(front);
    }

    DEVICE Chunk& staged(int row_in_lane, int owner, int chunk) const {
      return staging.ring[row_in_lane][owner][unsigned(chunk) % RING];
    }

    // Rows below the strip's end are computed from whatever is staged, and never stored.
    DEVICE void enter(Front& front) const {
#pragma unroll
      for (int r = 0; r < ROWS; r++) front.west[r] = piece.left_at(min(lane() * ROWS + r, height - 1));
      front.corner = piece.left_at(min(lane() * ROWS, height) - 1);
      front.carried = {};
    }

    DEVICE void leave(const Front& front) const {
#pragma unroll
      for (int r = 0; r < ROWS; r++) {
        if (lane() * ROWS + r < height) piece.right[lane() * ROWS + r] = front.west[r];
      }
    }

    DEVICE Masked mask_for(int t) const {
      const bool meets_end = (t + 1) * TILE > piece.width;
      const bool is_in_band = piece.band_covers(STRIP, t * TILE - 31 * STEP, (t + 1) * TILE);
      if (!is_in_band || starts_freely || (meets_end && piece.width % STEP != 0)) return Masked::CELLS;
      return t * STEPS < 31 || meets_end ? Masked::CHUNKS : Masked::NOTHING;
    }

    template <Masked MASKED> DEVICE void solve(Front& front, int t) const {
      const int first = t * STEPS - lane();
      const auto columns_from = [&](int chunk) { return MASKED == Masked::NOTHING ? STEP : cells_in(chunk); };
      Chunk next[ROWS];
      const auto load = [&](int chunk) {
#pragma unroll
        for (int r = 0; r < ROWS; r++) next[r] = columns_from(chunk) > 0 ? staged(r, lane(), chunk) : Chunk{};
      };
      load(first);
#pragma unroll
      for (int q = 0; q < STEPS; q++) {
        Chunk cells[ROWS], north;
#pragma unroll
        for (int r = 0; r < ROWS; r++) cells[r] = next[r];
        if (q + 1 < STEPS) load(first + q + 1);
#pragma unroll
        for (int c = 0; c < STEP; c++) north.at[c] = __shfl_up_sync(WHOLE_WARP, front.carried.at[c], 1);
        if (lane() == 0) north = staging.above[t % 2][q];

        const int columns = columns_from(first + q);
        if (columns <= 0) continue;
        T corner = front.corner;
        front.corner = north.at[STEP - 1];
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
          T north_west = corner;
          corner = front.west[r];
#pragma unroll
          for (int c = 0; c < STEP; c++) {
            T east = front.west[r];
            if constexpr (MASKED == Masked::CELLS && Rule::HAS_BAND) {
              if (r == 0 && starts_freely && lane() == 0) east = Rule::outside();
            }
            T cell = Rule::cell(cells[r].at[c], north_west, north.at[c], east);
            if constexpr (MASKED == Masked::CELLS && Rule::HAS_BAND) {
              const int column = (first + q) * STEP + c;
              if (!piece.in_band(lane() * ROWS + r, column)) cell = east = Rule::outside();
            }
            cells[r].at[c] = cell;
            north_west = north.at[c];
            if (MASKED != Masked::CELLS || c < columns) front.west[r] = east;
          }
          staged(r, lane(), first + q) = north = cells[r];
        }
        front.carried = north;
      }
    }

    // Writes the part of the bottom border that round t computed.
    DEVICE void deliver(int t) const {
      __syncwarp();
      const int column = t * TILE - last_lane * STEP + lane();
      if (lane() < TILE && unsigned(column) < unsigned(piece.width)) {
        piece.bottom[column] = staged((height - 1) % ROWS, last_lane, column / STEP).at[column % STEP];
      }
    }

    DEVICE void fetch(Link& link, int t) const {
      link.await_above(piece.first_column + min((t + 1) * TILE, piece.width), SHORT_BACKOFF_NS);
      const int column = t * TILE + lane();
      if (lane() >= TILE || column >= piece.width) return;
      const T edge = piece.top_at(column);
      staging.above[t % 2][lane() / STEP].at[lane() % STEP] = edge;
      if (column == piece.width - 1) *piece.next_corner = edge;
    }

    // Eight threads serve a lane of the compute warp at a time, one for each chunk of a tile.
    template <class Serve> DEVICE void for_each_owner(int tile, Serve serve) const {
      const int mover = threadIdx.x - 32 * FIRST_MOVER;
#pragma unroll 1
      for (int owner = mover / STEPS; owner < 32; owner += 32 * MOVERS / STEPS) {
        serve(owner, (tile - owner / STEPS) * STEPS + mover % STEPS);
      }
    }

    DEVICE void move(int t) const {
      const auto store = [](const auto& staged, auto& cells) { cells = staged; };
      const auto load = [](auto& staged, const auto& cells) {
        copy_async<sizeof staged, true>(&staged, &cells);
      };
      for_each_owner(t, [&](int owner, int chunk) {
        if (inputs.tables.first) pair_up(inputs.tables, owner, chunk - 2 * STEPS, store);
        pair_up(inputs.matrices, owner, chunk + 2 * STEPS, load);
      });
      commit_copies();
      await_copies<1>();
      if (inputs.refusals) for_each_owner(t + 1, [&](int owner, int chunk) { check(owner, chunk); });
    }

    // How many cells of a chunk are in the piece, or STEP or more.
    DEVICE int cells_in(int chunk) const { return chunk < 0 ? 0 : piece.width - chunk * STEP; }

    // Gives `copy` the staged and the global form of a chunk in each of a lane's rows, whole if it can.
    template <class Cell, class Copy>
    DEVICE void pair_up(const Strided<Cell>& global, int owner, int chunk, Copy copy) const {
      const int rows = height - owner * ROWS, cells = cells_in(chunk);
      if (cells <= 0) return;
      Cell* const first = global.at(matrix, first_row + owner * ROWS, piece.first_column + chunk * STEP);
      if (cells >= STEP && global.column == 1 && global.row % STEP == 0 && Index(first) % 16 == 0) {
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
          if (r < rows) copy(staged(r, owner, chunk), *(Chunk*)(first + r * global.row));
        }
        return;
      }
#pragma unroll 1
      for (int r = 0; r < min(rows, ROWS); r++) {
        Cell* const row = first + r * global.row;
#pragma unroll
        for (int c = 0; c < STEP; c++) {
          if (c < cells) copy(staged(r, owner, chunk).at[c], row[c * global.column]);
        }
      }
    }

    // A pass of its own would take as long as the sweep.
    DEVICE void check(int owner, int chunk) const {
      const int rows = height - owner * ROWS, cells = cells_in(chunk);
      if (cells <= 0) return;
      const T least = T(inputs.least);
      bool is_clean = true;
#pragma unroll
      for (int r = 0; r < ROWS; r++) {
        const Chunk loaded = staged(r, owner, chunk);
#pragma unroll
        for (int c = 0; c < STEP; c++) is_clean &= r >= rows || c >= cells || loaded.at[c] >= least;
      }
      if (!is_clean) inputs.refusals[matrix] = 1;
    }
  };
};

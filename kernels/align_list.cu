// What a list of pairs needs before and after the chain has swept it, so that its borders never cross the
// link. A warp takes a pair. src/backend/gpu/kernel_table/ lists the entry points.
#include "rectangle_walker.cuh"
#include "rules/affine.cuh"
#include "rules/traceback.cuh"

struct AlignListInputs {
  const unsigned char *query, *target;
  Scoring scoring;
  int* scores;
  Trace* traces;  // or null, for scores alone
  unsigned* operations;
  const Index* first_words;  // of each pair's operations
  int strip_rows;
  Mode mode;
};

// Each rule here takes one pair. Its rows and columns count from 0, so its borders are at -1.
template <int PIECES> struct ListBorders {
  using Edge = Scores<PIECES>;
  using Inputs = AlignListInputs;
  const Inputs& in;
  const Borders<Edge>& borders;
  const Rectangle rectangle;

  DEVICE void run(Index) const {
    const ModeBorders<PIECES> mode{in.scoring, in.mode};
    const auto edge = [&](int best) { return outside_gaps<PIECES>(in.scoring, best); };
    for (Index j = lane(); j < rectangle.width; j += 32) {
      borders.lines[rectangle.across + j] = edge(mode.top(j));
    }
    for (Index i = lane() - 1; i < rectangle.height; i += 32) {
      borders.lines[rectangle.down + i] = edge(mode.left(i));
    }
  }
};

// Finds where the alignment ends, and follows it back. Each piece that the path enters is computed again from
// its saved borders, by a wavefront of 32 lanes that keeps four bits a cell, or eight for two-piece gaps.
template <int PIECES> struct ListTraceback {
  using Edge = Scores<PIECES>;
  using Inputs = AlignListInputs;
  const Inputs& in;
  const Borders<Edge>& borders;
  const Rectangle rectangle;

  static constexpr int SIDE = 256, ROWS = SIDE / 32;
  static constexpr int OUTSIDE = -(1 << 30);  // of the band

  // Two bits say where H comes from, but are PAIR if the gap is a later piece's. The other two say whether
  // their own piece's E and F extend a gap.
  enum Move : unsigned { PAIR, WEST, NORTH, STOP, WEST_EXTENDS = 4, NORTH_EXTENDS = 8 };
  using Moves = Pack<unsigned, PIECES>;  // of a lane's rows in one column

  struct Staging {
    Moves moves[SIDE][32];  // by column and lane
    Edge top[SIDE];
    unsigned char target[SIDE];
  };

  // The numbers of rows and of columns before a place between cells.
  struct End {
    int score;
    Index row, column;
  };

  DEVICE void run(Index index) const {
    const End end = in.mode == Mode::LOCAL ? highest_cell() : best_on_the_last_borders();
    if (is_leader()) in.scores[index] = end.score;
    if (in.traces != nullptr) in.traces[index] = trace(end, in.operations + in.first_words[index]);
  }

 private:
  DEVICE Edge unless_outside(Index i, Index j, Index place) const {
    const Index diagonal = rectangle.left + j - rectangle.top - i;
    const bool is_inside = rectangle.lowest <= diagonal && diagonal <= rectangle.highest;
    return is_inside ? borders.lines[place] : outside_gaps<PIECES>(in.scoring, OUTSIDE);
  }

  DEVICE Edge on_column(Index i, Index j) const {
    return unless_outside(i, j,
                          rectangle.down + divide_up(j + 1, rectangle.spacing) * rectangle.down_stride + i);
  }

  DEVICE Edge on_row(Index i, Index j) const {
    if (j < 0) return on_column(i, j);
    const Index line = divide_up(i + 1, rectangle.spacing);
    return unless_outside(i, j, rectangle.across + line * rectangle.across_stride + j);
  }

  // A higher rank is a higher score, or the same at an earlier place.
  static DEVICE Index rank(int score, Index place) { return score * (Index(1) << 32) + (0xffffffff - place); }
  static DEVICE int score_of(Index rank) { return int(rank >> 32); }
  static DEVICE Index place_of(Index rank) { return 0xffffffff - unsigned(rank); }

  // Places run along the last row from column -1, and then down the last column.
  DEVICE End best_on_the_last_borders() const {
    const Index height = rectangle.height, width = rectangle.width;
    Index best = rank(on_row(height - 1, width - 1).best, width - 1 + height);
    if (in.mode != Mode::GLOBAL) {
      for (Index j = lane() - 1; j < width - 1; j += 32) {
        best = max(best, rank(on_row(height - 1, j).best, j + 1));
      }
    }
    if (in.mode == Mode::OVERLAP) {
      for (Index i = lane(); i < height; i += 32) {
        best = max(best, rank(on_column(i, width - 1).best, width + i));
      }
    }
    best = max_among<32>(best);
    const Index place = place_of(best);
    return {score_of(best), place < width ? height : place - width + 1, min(place, width)};
  }

  // Its place is looked for only if it is to be traced from.
  DEVICE End highest_cell() const {
    const StripPeak* peaks = borders.peaks + rectangle.first_strip;
    Index best = rank(0, 0);
    for (Index strip = lane(); strip < rectangle.strips; strip += 32) {
      best = max(best, rank(peaks[strip].score, peaks[strip].panel));
    }
    best = max_among<32>(best);
    End end = {score_of(best), 0, 0};
    if (end.score == 0 || in.traces == nullptr) return end;

    const int left = int(place_of(best)) * SIDE;
    end.column = EVERYTHING;
    for (Index strip = 0; strip < rectangle.strips; strip++) {
      if (rank(peaks[strip].score, peaks[strip].panel) != best) continue;
      const int top = int(min(strip * in.strip_rows, rectangle.height - 1)) / SIDE * SIDE;
      const int rows = int(min<Index>(SIDE, rectangle.height - top));
      const int first = fill(top, left, rows, int(min<Index>(SIDE, rectangle.width - left)), end.score);
      if (first < SIDE * SIDE && left + first / SIDE + 1 < end.column) {
        end = {end.score, top + first % SIDE + 1, left + first / SIDE + 1};
      }
    }
    return end;
  }

  // Replaces what a cell gets from the `west` and the `north` by what it passes on, and returns its moves.
  DEVICE Moves solve_cell(int paired, Edge& west, Edge& north) const {
    const int floor = in.mode == Mode::LOCAL ? 0 : -0x7fffffff;
    int best = max(paired, floor);
    Moves moves;
#pragma unroll
    for (int p = 0; p < PIECES; p++) {
      const GapPiece piece = in.scoring.pieces[p];
      const auto extends = [&](Edge& from) {
        const int gap = from.gaps[p], opened = from.best - piece.open();
        from.gaps[p] = max(gap, opened) - piece.extend;
        return gap > opened;
      };
      moves.at[p] = (extends(west) ? WEST_EXTENDS : 0) | (extends(north) ? NORTH_EXTENDS : 0);
      best = max(max(best, west.gaps[p]), north.gaps[p]);
    }
    west.best = north.best = best;

    // Ties go to a stop, a pair, D and I, in that order. `trace` then takes the first piece that has a move.
    const bool is_deletion = best == west.gaps[0] || best == west.gaps[PIECES - 1];
    const unsigned move = best == floor ? STOP : best == paired ? PAIR : is_deletion ? WEST : NORTH;
#pragma unroll
    for (int p = 0; p < PIECES; p++) {
      const int deletion = west.gaps[p], insertion = north.gaps[p];
      if (p == PIECES - 1 || best == (is_deletion ? deletion : insertion)) moves.at[p] |= move;
    }
    return moves;
  }

  // Stages the moves of the first `rows` and `columns` of a piece. Returns SIDE * column + row of its first
  // cell that scores `wanted`, if there is one.
  DEVICE int fill(int top, int left, int rows, int columns, int wanted) const {
    Staging& staging = shared_memory<Staging>();
    __syncwarp();
    for (int k = lane(); k < columns; k += 32) {
      staging.top[k] = on_row(top - 1, left + k);
      staging.target[k] = __ldg(in.target + rectangle.left + left + k);
    }
    // Rows below the last repeat it, and are never read.
    const auto row_of = [&](int r) { return top + min(lane() * ROWS + r, rows - 1); };
    Edge west[ROWS];
    int letters[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
      west[r] = on_column(row_of(r), left - 1);
      letters[r] = __ldg(in.query + rectangle.top + row_of(r));
    }
    int corner = (lane() == 0 ? on_row(top - 1, left - 1) : on_column(row_of(-1), left - 1)).best;
    __syncwarp();

    int first = SIDE * SIDE;
    Edge north = {};
    for (int step = 0; step < columns + (rows - 1) / ROWS; step++) {
      const int column = step - lane();
      north.best = rotate_down(north.best);
#pragma unroll
      for (int& gap : north.gaps) gap = rotate_down(gap);
      if (column < 0 || column >= columns) continue;
      if (lane() == 0) north = staging.top[column];
      const int* pairs = in.scoring.scores + staging.target[column] * in.scoring.query_letters;
      int diagonal = corner;
      corner = north.best;
      Moves moves = {};
#pragma unroll
      for (int r = 0; r < ROWS; r++) {
        const int paired = diagonal + __ldg(pairs + letters[r]) - in.scoring.first_cost();
        diagonal = west[r].best;
        const Moves own = solve_cell(paired, west[r], north);
#pragma unroll
        for (int p = 0; p < PIECES; p++) moves.at[p] |= own.at[p] << 4 * r;
        const int row = lane() * ROWS + r;
        if (north.best == wanted && row < rows) first = min(first, SIDE * column + row);
      }
      staging.moves[column][lane()] = moves;
    }
    __syncwarp();
    return -max_among<32>(-first);
  }

  // Every lane takes the same steps, and writes the same words.
  DEVICE Trace trace(End end, unsigned* operations) const {
    const Staging& staging = shared_memory<Staging>();
    OperationWriter writer(operations);
    int i = int(end.row), j = int(end.column);
    unsigned gap = PAIR;  // that the path is inside, if it is WEST or NORTH
    int paid = 0;         // the piece of the gap costs that it pays
    while (i > 0 && j > 0 && gap != STOP) {
      const int top = (i - 1) / SIDE * SIDE, left = (j - 1) / SIDE * SIDE;
      fill(top, left, i - top, j - left, OUTSIDE);
      while (i > top && j > left && gap != STOP) {
        const int row = i - 1 - top, column = j - 1 - left;
        const auto bits_of = [&](int p) {
          return staging.moves[column][row / ROWS].at[p] >> 4 * (row % ROWS);
        };
        if (gap == PAIR) paid = (bits_of(0) & 3) == PAIR ? PIECES - 1 : 0;
        const unsigned bits = bits_of(paid);
        const unsigned move = gap == PAIR ? bits & 3 : gap;
        if (move == PAIR) {
          writer.push(UNCOMPARED);  // the target has codes of its own here
          i--, j--;
        } else if (move == STOP) {
          gap = STOP;
        } else {
          writer.push(move == WEST ? DELETION : INSERTION);
          (move == WEST ? j : i)--;
          gap = bits & (move == WEST ? WEST_EXTENDS : NORTH_EXTENDS) ? move : PAIR;
        }
      }
    }
    return {i, j, int(end.row), int(end.column), writer.finish()};
  }
};

// Walks the grids of every series of one set against every series of another, under a rule over real numbers.
//
// A lane takes a whole pair, in strips of ROWS rows, so nothing is shuffled, skewed or waited for, and a strip
// visits only the columns of its band. The targets come in groups of 32 of like length, whose samples are
// interleaved. A strip's last row waits in the warp's own line of scratch memory, which is interleaved too.
//
// Past the end of its own series a lane computes on whatever is there. No real cell reads those.
#pragma once
#include "chain.cuh"
#include "rules/formula.cuh"

// Starts to bring an address into the second-level cache.
DEVICE void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

// One series.
struct Member {
  Index start;        // its first sample
  Index interleaved;  // the same, among a target's interleaved samples
  int length;
  int radius;     // of the window. A pair takes the wider.
  double cutoff;  // a pair is abandoned once all paths cost more than both of its cutoffs
};

template <class T> struct PairParams {
  const Member *queries, *targets;
  Index query_count, target_count;
  Index highest;  // a pair is wanted if its target's number is at most this far above its query's
  const T *top, *left;  // a border cell for each sample, or null for walls
  double corner[8];
  T* results;  // for each query and target
  Index answer;  // the state of the last cell that is the result
  char* scratch;
  Index line_cells;  // in each block's line, for each lane
  Control control;
  FormulaInputs<T> inputs;  // the columns' names lie one after another, `pitch` apart
};

template <class Formula, int ROWS, int STEP> struct PairWalker {
  using T = typename Formula::Real;
  using Cell = Pack<T, Formula::STATES>;
  static constexpr int THREADS = 32, STRIP = ROWS;

  static DEVICE void run(const PairParams<T>& params) {
    Reporter reporter(params.control, ROWS);
    const Index pairs = params.query_count * params.target_count;
    for (Index task; (task = draw_for_warp(params.control)) < divide_up<Index>(pairs, 32);) {
      // A group meets every query before the next group starts. Only the last may be short of 32.
      const Index pair = min(32 * task + lane(), pairs - 1), first = task / params.query_count * 32;
      const Index members = min<Index>(32, params.target_count - first), place = pair - first * params.query_count;
      const Index query = place / members, target = first + place % members;
      const bool is_wanted = target - query <= params.highest;
      Walk walk(params, params.queries[query], params.targets[target], is_wanted);
      if (!walk.run(reporter)) return;
      if (32 * task + lane() < pairs) params.results[query * params.target_count + target] = walk.result;
    }
    reporter.flush();
  }

 private:
  static DEVICE int greatest(int value) { return max_among<32>(value); }
  static DEVICE int least(int value) { return -greatest(-value); }

  // The lines of all the warps overflow the cache, and one step does not hide the memory behind it.
  static constexpr int PREFETCHED_COLUMNS = 8;

  // What one step reads from memory. It is asked for a step early.
  struct Fetched {
    Cell above[STEP];
    T names[STEP][Formula::COLUMNS + 1];
  };

  class Walk {
   public:
    T result = infinity<T>();

    DEVICE Walk(const PairParams<T>& params, const Member& x, const Member& y, bool is_wanted)
        : params_(params),
          x_(x),
          y_(y),
          height_(is_wanted ? x.length : 0),
          width_(y.length),
          lowest_(min(0, y.length - x.length) - radius_of(x, y)),
          highest_(max(0, y.length - x.length) + radius_of(x, y)),
          line_(reinterpret_cast<Cell*>(params.scratch) + blockIdx.x * params.line_cells * 32 + lane()) {}

    // Returns false if the launch was aborted.
    DEVICE bool run(Reporter& reporter) {
      const int widest = greatest(width_), leftmost = least(lowest_), rightmost = greatest(highest_);
      const int common_lowest = greatest(lowest_), common_highest = least(highest_);
      const T cutoff = T(max(x_.cutoff, y_.cutoff));
      if (params_.top) {
        known_ = min(widest, rightmost);
        for (int j = 0; j < known_; j++) line_[32 * j] = border(params_.top, y_, j, j + 1 <= highest_);
      }
      bool is_live = height_ > 0;
      for (row_ = 0; __any_sync(WHOLE_WARP, is_live); row_ += ROWS) {
        const int first = max(0, row_ + leftmost), end = min(widest, row_ + ROWS + rightmost);
        const bool is_last = unsigned(height_ - 1 - row_) < ROWS;
        // The columns in which every lane has all its rows in the band, and none has its last cell.
        const int whole_first = row_ + ROWS - 1 + common_lowest;
        const int whole_end = min(min(end, row_ + common_highest + 1), least(is_last ? width_ - 1 : end));
        enter(first);
        int j = first;
        while (j < end) {
          if (j >= whole_first) {
            for (; j + STEP <= whole_end; j += STEP) step<false>(j);
          }
          if (j < end) step<true>(j), j += STEP;
        }
        known_ = end;
        if (!reporter.count((end - first) * __popc(__ballot_sync(WHOLE_WARP, is_live)))) return false;
        is_live &= !is_last && cheapest_ <= cutoff;
      }
      return true;
    }

   private:
    // A window that holds every cell is none, and so holds the borders too.
    static DEVICE int radius_of(const Member& x, const Member& y) {
      const int radius = max(x.radius, y.radius);
      return radius + 1 < min(x.length, y.length) ? radius : max(x.length, y.length);
    }

    // The cell beside sample `k` of a series.
    static DEVICE Cell border(const T* cells, const Member& series, int k, bool is_in_band) {
      if (cells == nullptr || !is_in_band || k >= series.length) return Formula::wall();
      return resized<Formula::STATES>(reinterpret_cast<const Pack<T, Formula::SLOTS>*>(cells)[series.start + k]);
    }

    DEVICE Cell left_of(int row) const { return border(params_.left, x_, row, -1 - row >= lowest_); }
    DEVICE Cell above(int j) const { return j < known_ ? line_[32 * j] : Formula::wall(); }

    DEVICE void enter(int first) {
      sample_ = x_.start + min(row_, (x_.length - 1) / ROWS * ROWS);
      cells_.read_names(params_.inputs, sample_);
#pragma unroll
      for (int r = 0; r < ROWS; r++) cells_.cell[r] = left_of(row_ + r);
      if (row_ == 0) {
#pragma unroll
        for (int k = 0; k < Formula::STATES; k++) cells_.corner.at[k] = T(params_.corner[k]);
      } else {
        cells_.corner = first == 0 ? left_of(row_ - 1) : above(first - 1);
      }
      cheapest_ = infinity<T>();
      fetch(first);
    }

    DEVICE void fetch(int j) {
      const FormulaInputs<T>& in = params_.inputs;
#pragma unroll
      for (int c = 0; c < STEP; c++) {
        next_.above[c] = above(j + c);
#pragma unroll
        for (int k = 0; k < Formula::COLUMNS; k++) {
          next_.names[c][k] = (in.columns + k * in.pitch + y_.interleaved + 32 * j)[32 * c];
        }
      }
    }

    template <bool MASKED> DEVICE void step(int j) {
      const Fetched now = next_;
      fetch(j + STEP);
      if (!MASKED && j + PREFETCHED_COLUMNS + STEP <= known_) {
        prefetch(line_ + 32 * (j + PREFETCHED_COLUMNS) + (STEP - 1) * lane());
      }
      CostBlock<T, ROWS, STEP> costs = {};
      if (Formula::HAS_COSTS) costs.template fill<1, 32>(params_.inputs.costs, sample_, y_.interleaved + 32 * j);
      Cell last[STEP];
#pragma unroll
      for (int c = 0; c < STEP; c++) {
        Mask<1> mask = {{true}};
        if (MASKED) mask.rows_in_band = bits_between(j + c - row_ - highest_, j + c - row_ - lowest_);
        last[c] = cells_.advance(params_.inputs, now.above[c], now.names[c], costs.at[c], nullptr, mask);
        if (MASKED && j + c == width_ - 1) keep_result();
      }
#pragma unroll
      for (int c = 0; c < STEP; c++) {
        (line_ + 32 * j)[32 * c] = last[c];
#pragma unroll
        for (T state : last[c].at) cheapest_ = minimum(cheapest_, state);
      }
    }

    DEVICE void keep_result() {
#pragma unroll
      for (int r = 0; r < ROWS; r++) {
#pragma unroll
        for (int k = 0; k < Formula::STATES; k++) {
          if (row_ + r == height_ - 1 && (Formula::STATES == 1 || k == params_.answer)) result = cells_.cell[r].at[k];
        }
      }
    }

    const PairParams<T>& params_;
    const Member x_, y_;
    const int height_, width_, lowest_, highest_;
    Cell* const line_;
    int known_ = 0;  // where the line's cells end
    int row_;
    Index sample_;  // of the strip's first row
    T cheapest_;    // in the strip's last row, which every path crosses
    FormulaCells<Formula, ROWS> cells_;
    Fetched next_;
  };
};

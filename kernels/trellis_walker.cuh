// Walks a batch of trellises forward, for each one's value, and back, for that value's gradient. It reads the
// items' lengths itself, so the host need not know them, and never waits.
//
// A task is one strip of one item, and follows the strip before it on the chain. Lane l holds rows l and 32 + l,
// and at step s row r is in column s - r. So a step's cells do not depend on each other:
//
//   row 0   . . . . #      <- the line, from the strip above
//   row 1   . . . #
//   row 2   . . #          -> the line, for the strip below
//
// Forward, a cell takes the soft or hard maximum of its neighbours' scores, and records on a *tape* how that was
// shared among them. Back, the same steps run in reverse, and a unit of *flow* from the last cell splits in those
// shares. Both passes meet the tape in the same order, so it lies step by step, and needs no transposing.
//
// Scores are doubles whatever the inputs are, since a float cannot tell 10000.001 from 10000. No cell looks for
// NaN: a strip notes that it has read one, and passes that on at the end of the line.
//
// A rule is made of the parameters and a Strip, and provides Real, Flow, Record, Staging, WARPS, HAS_TOKENS, the
// states Scores and Flows, is_spoilt, and stage(), advance(), retreat() and deliver(): see trellis.cu.
#pragma once
#include "chain.cuh"
#include "lanes.cuh"
#include "rules/real.cuh"

template <class T> struct TrellisParams {
  Strided<const T> x, y;  // a matrix for each item, or its two series
  Strided<const Index> targets, lengths;  // the lengths may be null
  Strided<T> values;
  Strided<const T> scales;  // of the gradients, or null
  Index items, rows, columns;  // of the largest grid
  Index channels, blank;
  Index radius;  // of the window, or `percent` of the longer side if that is more
  double percent;
  double factor;  // a score is an input times this
  void* tape;     // or null
  T* gradient;
  double* lines;  // one for each item, of `columns` and one more, which its strips pass on in place
  Index tickets;
  Control control;
};

constexpr int STRIP_ROWS = 64, TILE_STEPS = 32;

DEVICE double impossible() { return -infinity<double>(); }
DEVICE double not_a_number() { return infinity<double>() - infinity<double>(); }

// A place in an item's grid.
struct Strip {
  Index item;
  int rows, columns;    // of that grid, or 0 if its lengths are out of range
  int lowest, highest;  // the band
  int top, height;      // which is 0 or less if the item has no such strip

  // Items take turns at the tickets. A grid of tokens has a row for the last blank, and a column to end in.
  template <class T> DEVICE Strip(const TrellisParams<T>& in, Index ticket, bool has_tokens, bool is_reverse) {
    item = ticket % in.items;
    const auto side = [&](int axis, Index most) {
      if (in.lengths.first == nullptr) return int(most);
      const Index length = *in.lengths.at(0, item, axis != has_tokens);
      return length < 0 || length > most - has_tokens ? 0 : int(length + has_tokens);
    };
    rows = side(0, in.rows), columns = side(1, in.columns);
    if (rows == 0 || columns == 0) rows = columns = 0;
    const int radius = int(max<Index>(in.radius, Index(in.percent * max(rows, columns) / 100)));
    lowest = min(0, columns - rows) - radius, highest = max(0, columns - rows) + radius;
    const int turn = int(ticket / in.items);
    top = STRIP_ROWS * (is_reverse ? divide_up(rows, STRIP_ROWS) - 1 - turn : turn);
    height = top < 0 ? 0 : min(STRIP_ROWS, rows - top);
  }

  DEVICE bool is_last() const { return top + height == rows; }

  // The steps at which row `r`, which may be -1, has a cell.
  DEVICE int first_step(int r) const { return max(0, top + r + lowest) + r; }
  DEVICE int end_step(int r) const { return r >= height ? first_step(r) : min(columns, top + r + highest + 1) + r; }
  DEVICE bool has(int r, int step) const { return first_step(r) <= step && step < end_step(r); }
};

// Which of a lane's cells is meant.
struct Place {
  int part;
  int k, step;  // in the tile, and in the strip
  bool is_inside;

  DEVICE int row() const { return 32 * part + lane(); }
};

// What one row passes to the next.
template <class Rule, bool IS_REVERSE> DEVICE auto passed_in() {
  if constexpr (IS_REVERSE) {
    return typename Rule::Flow();
  } else {
    return double();
  }
}

template <class Rule, bool IS_REVERSE> struct TrellisWalker {
  using T = typename Rule::Real;
  using Flow = typename Rule::Flow;
  using Record = typename Rule::Record;
  using Passed = decltype(passed_in<Rule, IS_REVERSE>());
  static constexpr int THREADS = 32 * Rule::WARPS, STRIP = STRIP_ROWS;

  struct Shared {
    typename Rule::Staging staging;
    Passed received[TILE_STEPS], sent[TILE_STEPS];  // of the line, step by step
    Index ticket;
  };

  static DEVICE void run(const TrellisParams<T>& in) {
    Shared& shared = shared_memory<Shared>();
    for (;;) {
      __syncthreads();
      if (threadIdx.x == 0) shared.ticket = is_aborted(in.control) ? EVERYTHING : draw_ticket(in.control);
      __syncthreads();
      const Index ticket = shared.ticket;
      if (ticket >= in.tickets) return;
      const Strip strip(in, ticket, Rule::HAS_TOKENS, IS_REVERSE);
      if (strip.height > 0) {
        Walk walk(in, strip, ticket, shared);
        if constexpr (IS_REVERSE) walk.retreat();
        if constexpr (!IS_REVERSE) walk.advance();
      } else if (!IS_REVERSE && ticket < in.items && threadIdx.x == 0) {
        *in.values.at(0, 0, strip.item) = T(not_a_number());
      }
    }
  }

 private:
  class Walk {
   public:
    // It starts a step early, for the corner.
    DEVICE Walk(const TrellisParams<T>& in, const Strip& strip, Index ticket, Shared& shared)
        : in_(in),
          strip_(strip),
          shared_(shared),
          rule_(in, strip, shared.staging),
          link_(in.control, ticket, int(ticket - in.items), -1, -1),
          reporter_(in.control, strip.height),
          line_(in.lines + strip.item * (in.columns + 1)),
          tape_(static_cast<Record*>(in.tape) + strip.item * in.rows * in.columns +
                Index(strip.top) * strip.columns + lane()),
          first_(strip.first_step(0) - 1),
          end_(strip.end_step(strip.height - 1)) {
#pragma unroll
      for (int part = 0; part < 2; part++) {
        own_first_[part] = strip.first_step(32 * part + lane());
        own_count_[part] = strip.end_step(32 * part + lane()) - own_first_[part];
      }
    }

    DEVICE void advance() {
      typename Rule::Scores cells[2];
      double north[2] = {impossible(), impossible()};
      for (int first = first_, slot = 0; first < end_; first += TILE_STEPS) {
        rule_.stage(first);
        if (is_computing()) {
          link_.await_above(first + TILE_STEPS);
          const int column = first + lane();
          const double corner = column == -1 ? 0 : impossible();
          shared_.received[lane()] = strip_.top == 0 ? corner : strip_.has(-1, column - 1) ? line_[column] : impossible();
        }
        await_copies<0>();
        __syncthreads();
        if (is_computing()) {
          const int steps = min(TILE_STEPS, end_ - first);
#pragma unroll 4
          for (int k = 0; k < steps; k++, slot = slot + 1 == strip_.columns ? 0 : slot + 1) {
            const double upper = rotate_down(cells[0].passed), lower = rotate_down(cells[1].passed);
            const double now[2] = {lane() == 0 ? shared_.received[k] : upper, lane() == 0 ? upper : lower};
#pragma unroll
            for (int part = 0; part < 2; part++) {
              const bool is_inside = has(part, first + k);
              const Record record = rule_.advance(cells[part], now[part], north[part], {part, k, first + k, is_inside});
              if (is_inside && in_.tape) tape_[Index(slot) * strip_.height + 32 * part] = record;
              north[part] = now[part];
            }
            if (lane() == 31) shared_.sent[k] = cells[1].passed;
          }
          __syncwarp();
          if (strip_.has(STRIP - 1, first + lane())) line_[first + lane() - (STRIP - 1)] = shared_.sent[lane()];
          link_.publish(first + TILE_STEPS - (STRIP - 1));
        }
        if (!goes_on()) break;
      }
      if (!is_computing()) return;
      link_.await_above(EVERYTHING);
      const bool is_spoilt = __any_sync(WHOLE_WARP, rule_.is_spoilt || (strip_.top > 0 && line_[strip_.columns] != 0));
      if (lane() == (strip_.height - 1) % 32) {
        const double score = strip_.height > 32 ? cells[1].answer() : cells[0].answer();
        line_[strip_.columns] = is_spoilt;
        if (strip_.is_last()) *in_.values.at(0, 0, strip_.item) = T(is_spoilt ? not_a_number() : score / in_.factor) + 0;
      }
      finish();
    }

    // The rule has one warp.
    DEVICE void retreat() {
      typename Rule::Flows cells[2];
#pragma unroll
      for (int part = 0; part < 2; part++) cells[part].start(strip_.top + 32 * part + lane() + 1 == strip_.rows ? seed() : 0);
      for (int last = end_ - 1, slot = (last - first_) % strip_.columns; last >= first_; last -= TILE_STEPS) {
        // The strip below counts its columns from the right.
        link_.await_above(strip_.columns - (last - (TILE_STEPS - 1) - (STRIP - 1)));
        const bool is_fed = !strip_.is_last() && strip_.has(STRIP - 1, last - lane());
        shared_.received[lane()] = is_fed ? line_[last - lane() - (STRIP - 1)] : 0;
        __syncwarp();
#pragma unroll 1
        for (int group = 0; group < TILE_STEPS; group += GROUP) {
          Record records[GROUP][2];
#pragma unroll
          for (int k = 0; k < GROUP; k++, slot = (slot == 0 ? strip_.columns : slot) - 1) {
#pragma unroll
            for (int part = 0; part < 2; part++) {
              records[k][part] = has(part, last - group - k) ? tape_[Index(slot) * strip_.height + 32 * part] : Record{};
            }
          }
#pragma unroll
          for (int k = 0; k < GROUP; k++) {
            const int at = group + k;
            const Flow upper = rotate_up(cells[0].passed), lower = rotate_up(cells[1].passed);
            const Flow south[2] = {lane() == 31 ? lower : upper, lane() == 31 ? shared_.received[at] : lower};
#pragma unroll
            for (int part = 0; part < 2; part++) {
              rule_.retreat(cells[part], south[part], records[k][part], {part, at, last - at, has(part, last - at)});
            }
            if (lane() == 0) shared_.sent[at] = cells[0].passed;
          }
        }
        __syncwarp();
        if (unsigned(last - lane()) < unsigned(strip_.columns)) line_[last - lane()] = shared_.sent[lane()];
        link_.publish(strip_.columns - (last - (TILE_STEPS - 1)));
        rule_.deliver(last);
        if (!goes_on()) break;
      }
      finish();
    }

   private:
    // The steps whose records are asked for at once.
    static constexpr int GROUP = sizeof(Record) > 8 ? 8 : 16;

    static DEVICE bool is_computing() { return threadIdx.x < 32; }
    static DEVICE Flow rotate_up(Flow value) { return __shfl_sync(WHOLE_WARP, value, lane() + 1); }

    DEVICE bool has(int part, int step) const { return unsigned(step - own_first_[part]) < unsigned(own_count_[part]); }

    // An impossible item has no flow, and a NaN spreads.
    DEVICE double seed() const {
      const T value = *in_.values.at(0, 0, strip_.item);
      if (fabs(value) == infinity<T>()) return 0;
      return value != value ? value : in_.scales.first ? *in_.scales.at(0, 0, strip_.item) : 1;
    }

    // Also a barrier across the block, after which the next tile may be staged.
    DEVICE bool goes_on() { return !__syncthreads_or(is_computing() && !reporter_.count(TILE_STEPS)); }

    DEVICE void finish() {
      link_.publish(EVERYTHING);
      reporter_.flush();
    }

    const TrellisParams<T>& in_;
    const Strip& strip_;
    Shared& shared_;
    Rule rule_;
    SweepLink link_;
    Reporter reporter_;
    double* const line_;
    Record* const tape_;  // at this lane's first row. A row's steps wrap around the strip's columns.
    const int first_, end_;
    int own_first_[2], own_count_[2];  // of the steps at which this lane's rows have cells
  };
};

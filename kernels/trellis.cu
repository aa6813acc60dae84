// Soft-DTW, monotonic alignment, CTC and forced alignment. src/rules/trellis.rs defines their cells, and
// src/backend/gpu/kernel_table/ lists the entry points.
#include "rules/choice.cuh"
#include "trellis_walker.cuh"

// A number for each of a tile's cells. The odd pitch spreads rows and steps alike over the banks.
template <class T> struct Tile {
  T at[STRIP_ROWS][TILE_STEPS + 1];
};

// Gives `visit` each of the tile's rows in which the lane's `step` is inside the matrix, and that element.
template <class T, class Visit>
DEVICE void for_each_element(const Strided<T>& matrices, const Strip& strip, int step, Visit visit) {
  T* element = matrices.at(strip.item, strip.top, step);
  const int first = max(0, step - strip.columns + 1), count = max(0, min(strip.height, step + 1) - first);
#pragma unroll 16
  for (int r = 0; r < STRIP_ROWS; r++, element += matrices.row - matrices.column) {
    if (unsigned(r - first) < unsigned(count)) visit(r, element);
  }
}

template <class T> struct FromMatrix {
  static constexpr int WARPS = 1;

  static DEVICE void stage(const TrellisParams<T>& in, const Strip& strip, int first, Tile<T>& tile) {
    for_each_element(in.x, strip, first + lane(),
                     [&](int r, const T* element) { copy_async<sizeof(T)>(&tile.at[r][lane()], element); });
    commit_copies();
  }
};

// The squared distances between two series. Each thread takes two rows and eight steps, which share nine columns.
template <class T> struct FromSeries {
  static constexpr int WARPS = 4, STEPS = TILE_STEPS / WARPS;

  static DEVICE void stage(const TrellisParams<T>& in, const Strip& strip, int first, Tile<T>& tile) {
    const int row = 2 * lane(), k = threadIdx.x / 32 * STEPS;
    const T *x[2], *y[STEPS + 1];
#pragma unroll
    for (int r = 0; r < 2; r++) x[r] = in.x.at(strip.item, strip.top + min(row + r, strip.height - 1), 0);
#pragma unroll
    for (int c = 0; c <= STEPS; c++) {
      y[c] = in.y.at(strip.item, max(0, min(first + k - row - 1 + c, strip.columns - 1)), 0);
    }
    T sums[2][STEPS] = {};
#pragma unroll 4
    for (int channel = 0; channel < int(in.channels); channel++) {
#pragma unroll
      for (int r = 0; r < 2; r++) {
#pragma unroll
        for (int s = 0; s < STEPS; s++) {
          const T difference = x[r][channel * in.x.column] - y[s + 1 - r][channel * in.y.column];
          sums[r][s] = fma(difference, difference, sums[r][s]);
        }
      }
    }
#pragma unroll
    for (int r = 0; r < 2; r++) {
#pragma unroll
      for (int s = 0; s < STEPS; s++) tile.at[row + r][k + s] = sums[r][s];
    }
  }
};

// What the rules over a matrix share. The gradient of a cell's input is the flow through it.
template <class Maximum, template <class> class Feed> struct MatrixRule {
  using Real = typename Maximum::Real;
  using Flow = typename Maximum::Flow;
  using Record = typename Maximum::Record;
  using Staging = Tile<Real>;
  static constexpr int WARPS = Feed<Real>::WARPS;
  static constexpr bool HAS_TOKENS = false;

  struct Scores {
    double passed = impossible();

    DEVICE double answer() const { return passed; }
  };

  // A cell passes north its own flow for the north, and what the cell east of it had for the north-west.
  struct Flows {
    Flow passed = 0, west, north_west = 0;

    DEVICE void start(Flow seed) { west = seed; }

    DEVICE void send(Flow to_north, Flow to_west, Flow to_north_west) {
      passed = to_north + north_west, west = to_west, north_west = to_north_west;
    }
  };

  const TrellisParams<Real>& in;
  const Strip& strip;
  Staging& tile;
  bool is_spoilt = false;

  DEVICE MatrixRule(const TrellisParams<Real>& in, const Strip& strip, Staging& tile)
      : in(in), strip(strip), tile(tile) {}

  DEVICE void stage(int first) const { Feed<Real>::stage(in, strip, first, tile); }

  // `forbidden` is the infinity that stands for no cell.
  DEVICE Real input(const Place& place, Real forbidden) {
    const Real staged = place.is_inside ? tile.at[place.row()][place.k] : forbidden;
    is_spoilt |= staged != staged || staged == -forbidden;
    return staged;
  }

  DEVICE Flow gather(const Flows& east, Flow south, const Place& place) const {
    const Flow flow = east.west + south;
    tile.at[place.row()][place.k] = Real(flow);
    return flow;
  }

  DEVICE void deliver(int last) const {
    const Strided<Real> gradients = {in.gradient, in.rows * in.columns, in.columns, 1};
    for_each_element(gradients, strip, last - lane(),
                     [&](int r, Real* element) { *element = tile.at[r][lane()]; });
  }
};

// A cell comes from the north-west, the west or the north.
template <class T, template <class> class Feed> struct SoftWarp : MatrixRule<Soft<T>, Feed> {
  using Base = MatrixRule<Soft<T>, Feed>;
  using Base::Base;

  // North has only just arrived, so it meets the better of the other two.
  DEVICE Pack<T, 2> advance(typename Base::Scores& cell, double north, double north_west, const Place& place) {
    const bool west_leads = cell.passed > north_west;
    const double early = west_leads ? cell.passed : north_west;
    const T early_gap = T(north_west - cell.passed), late_gap = T(early - north);
    const T first = Soft<T>::odds(fmin(late_gap, T(0)) - fabs(early_gap)), second = Soft<T>::odds(-fabs(late_gap));
    const double before = fma(double(this->input(place, infinity<T>())), this->in.factor, north > early ? north : early);
    cell.passed = before + quick_log(1 + first + second);
    return {west_leads ? -first : first, north > early ? -second : second};
  }

  DEVICE void retreat(typename Base::Flows& cell, double south, const Pack<T, 2>& odds, const Place& place) const {
    const double flow = this->gather(cell, south, place);
    const T share = quick_inverse(1 + fabs(odds.at[0]) + fabs(odds.at[1]));
    const double first = flow * double(fabs(odds.at[0]) * share), second = flow * double(fabs(odds.at[1]) * share);
    const auto late = Soft<T>::in_order(flow - first - second, second, odds.at[1]);
    const auto early = Soft<T>::in_order(late.first, first, odds.at[0]);
    cell.send(late.second, early.second, early.first);
  }
};

// A cell comes from the north or the north-west.
template <class T> struct Monotonic : MatrixRule<Hard<T>, FromMatrix> {
  using Base = MatrixRule<Hard<T>, FromMatrix>;
  using Base::Base;

  DEVICE unsigned char advance(typename Base::Scores& cell, double north, double north_west, const Place& place) {
    bool choice;
    cell.passed = Hard<T>::maximum(north, north_west, choice) + this->input(place, -infinity<T>());
    return choice;
  }

  // Nothing goes west but a NaN.
  DEVICE void retreat(typename Base::Flows& cell, T south, unsigned char choice, const Place& place) const {
    const T flow = this->gather(cell, south, place);
    const auto shares = Hard<T>::split(flow, choice);
    cell.send(shares.first, flow - flow, shares.second);
  }
};

// Rows are tokens, and columns frames. A cell holds the blank before its token and the token itself, so it reads
// only the frame before, in its own row and in the one above.
template <class Maximum> class Tokens {
 public:
  using Real = typename Maximum::Real;
  using Flow = typename Maximum::Flow;
  using Record = typename Maximum::Record;
  static constexpr int WARPS = 1;
  static constexpr bool HAS_TOKENS = true;

  struct Staging {
    Tile<Real> tokens;  // their scores, or in reverse their flows
    union {
      Real blanks[STRIP_ROWS + TILE_STEPS];  // their scores, from the last row's first frame
      Tile<Real> blank_flows;                       // their flows
    };
  };

  struct Scores {
    double passed = impossible(), blank = impossible();

    DEVICE double answer() const { return blank; }
  };

  struct Flows {
    Flow passed = 0, token = 0, blank, north_west = 0;

    DEVICE void start(Flow seed) { blank = seed; }
  };

  bool is_spoilt = false;

  DEVICE Tokens(const TrellisParams<Real>& in, const Strip& strip, Staging& staging)
      : in_(in), strip_(strip), staging_(staging), frames_(strip.columns - 1) {
#pragma unroll
    for (int part = 0; part < 2; part++) {
      const int row = strip.top + 32 * part + lane();
      const auto target = [&](int row) { return *in.targets.at(0, strip.item, row); };
      const bool has_token = row < strip.rows - 1;
      const Index label = has_token ? target(row) : in.blank;
      const bool is_class = label >= 0 && label < in.channels && label != in.blank;
      is_spoilt |= has_token && !is_class;
      label_[part] = is_class ? int(label) : NONE;
      repeats_[part] = has_token && row > 0 && label == target(row - 1);
    }
  }

  // Each lane fetches for its own rows, and neighbouring lanes are in neighbouring frames. In the column after the
  // last frame, a blank costs nothing.
  DEVICE void stage(int first) const {
    const auto fetch = [](Real& to, const Real* from, bool is_there, Real otherwise) {
      if (is_there) copy_async<sizeof(Real)>(&to, from);
      if (!is_there) to = otherwise;
    };
#pragma unroll
    for (int part = 0; part < 2; part++) {
      const int row = 32 * part + lane();
      const unsigned frames = label_[part] == NONE ? 0 : frames_;
      const Real* from = in_.x.at(strip_.item, first - row, label_[part]);
#pragma unroll
      for (int k = 0; k < TILE_STEPS; k++, from += in_.x.row) {
        fetch(staging_.tokens.at[row][k], from, unsigned(first - row + k) < frames, -infinity<Real>());
      }
    }
#pragma unroll
    for (int k = lane(); k < STRIP_ROWS + TILE_STEPS; k += 32) {
      const int frame = first - (STRIP_ROWS - 1) + k;
      fetch(staging_.blanks[k], in_.x.at(strip_.item, frame, in_.blank), unsigned(frame) < unsigned(frames_),
            frame == frames_ ? 0 : -infinity<Real>());
    }
    commit_copies();
  }

  // At the very end, a tie goes to the token.
  DEVICE Record advance(Scores& cell, double, double north_west, const Place& place) {
    const Real token = staging_.tokens.at[place.row()][place.k];
    const Real blank = staging_.blanks[STRIP_ROWS - 1 - place.row() + place.k];
    is_spoilt |= !(token < infinity<Real>() && blank < infinity<Real>());
    typename Maximum::Choice first, second;
    const double before = Maximum::maximum(cell.blank, north_west, first, place.step - place.row() == frames_);
    cell = {Maximum::maximum(cell.passed, repeats_[place.part] ? cell.blank : before, second) + token, before + blank};
    return Maximum::record(first, second);
  }

  DEVICE void retreat(Flows& cell, Flow south, const Record& record, const Place& place) {
    const Flow token = cell.token + south;
    // A frame's flows add up to 1. Rounded to the last place of 1, they add without error, and so in any order.
    const Real rounded_token = (Real(token) + 1) - 1, rounded_blank = (Real(cell.blank) + 1) - 1;
    staging_.tokens.at[place.row()][place.k] = rounded_token;
    staging_.blank_flows.at[place.row()][place.k] = rounded_blank;
    has_flow_ |= rounded_token + rounded_blank != 0;
    const bool repeats = repeats_[place.part];
    const auto of_token = Maximum::split(token, Maximum::recorded(record, 1));
    const auto of_blank = Maximum::split(repeats ? cell.blank : cell.blank + of_token.second, Maximum::recorded(record, 0));
    cell = {cell.north_west, of_token.first, repeats ? of_blank.first + of_token.second : of_blank.first, of_blank.second};
  }

  // Most tiles are far from every likely path, and have nothing to add.
  DEVICE void deliver(int last) {
    if (!has_flow_) return;
    has_flow_ = false;
#pragma unroll
    for (int part = 0; part < 2; part++) {
      const int row = 32 * part + lane();
      if (row >= strip_.height) return;
      Real* classes = in_.gradient + (strip_.item * (in_.columns - 1) + last - row) * in_.channels;
#pragma unroll 8
      for (int k = 0; k < TILE_STEPS; k++, classes -= in_.channels) {
        const bool is_frame = unsigned(last - k - row) < unsigned(frames_);
        const Real token = staging_.tokens.at[row][k], blank = staging_.blank_flows.at[row][k];
        if (is_frame && token != 0 && label_[part] != NONE) atomicAdd(classes + label_[part], token);
        if (is_frame && blank != 0) atomicAdd(classes + in_.blank, blank);
      }
    }
  }

 private:
  static constexpr int NONE = -1;

  const TrellisParams<Real>& in_;
  const Strip& strip_;
  Staging& staging_;
  const int frames_;
  int label_[2];
  bool repeats_[2];  // the token above, so that a blank must come between
  bool has_flow_ = false;  // in this lane's part of the tile
};

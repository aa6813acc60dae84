// Soft-DTW, monotonic alignment, CTC and forced alignment. src/rules/trellis.rs defines their cells, and
// src/backend/gpu/kernel_table.rs lists the entry points.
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
    double passed = 0, west, north_west = 0;

    DEVICE void start(double seed) { west = seed; }

    DEVICE void send(double to_north, double to_west, double to_north_west) {
      passed = to_north + north_west, west = to_west, north_west = to_north_west;
    }
  };

  const TrellisParams<Real>& in;
  const Strip& strip;
  Staging& tile;

  DEVICE MatrixRule(const TrellisParams<Real>& in, const Strip& strip, Staging& tile) : in(in), strip(strip), tile(tile) {}

  DEVICE void stage(int first) const { Feed<Real>::stage(in, strip, first, tile); }

  DEVICE double score(const Place& place) const {
    return place.is_inside ? tile.at[place.row()][place.k] * in.factor : impossible();
  }

  DEVICE double gather(const Flows& east, double south, const Place& place) const {
    const double flow = east.west + south;
    tile.at[place.row()][place.k] = Real(flow);
    return flow;
  }

  DEVICE void deliver(int last) const {
    const Strided<Real> gradients = {in.gradient, in.rows * in.columns, in.columns, 1};
    for_each_element(gradients, strip, last - lane(), [&](int r, Real* element) { *element = tile.at[r][lane()]; });
  }
};

// A cell comes from the north-west, the west or the north.
template <class T, template <class> class Feed> struct SoftWarp : MatrixRule<Soft<T>, Feed> {
  using Base = MatrixRule<Soft<T>, Feed>;
  using Base::Base;

  // North has only just arrived, so it is ranked last.
  DEVICE Pack<T, 2> advance(typename Base::Scores& cell, double north, double north_west, const Place& place) const {
    const Ranked early(north_west, cell.passed), late(early.winner, north);
    const T first = early.signed_odds<Soft<T>>(late.winner), second = late.signed_odds<Soft<T>>(late.winner);
    cell.passed = late.winner + this->score(place) + Soft<T>::gain(fabs(first) + fabs(second));
    return {first, second};
  }

  DEVICE void retreat(typename Base::Flows& cell, double south, const Pack<T, 2>& odds, const Place& place) const {
    const double flow = this->gather(cell, south, place);
    const T share = Soft<T>::winners_share(fabs(odds.at[0]) + fabs(odds.at[1]));
    const double first = flow * double(fabs(odds.at[0]) * share), second = flow * double(fabs(odds.at[1]) * share);
    const Split late(flow - first - second, second, odds.at[1]), early(late.first, first, odds.at[0]);
    cell.send(late.second, early.second, early.first);
  }
};

// A cell comes from the north or the north-west. A NaN still spreads east, so that each reaches the last cell.
template <class T> struct Monotonic : MatrixRule<Hard<T>, FromMatrix> {
  using Base = MatrixRule<Hard<T>, FromMatrix>;
  using Base::Base;

  DEVICE unsigned char advance(typename Base::Scores& cell, double north, double north_west, const Place& place) const {
    T odds;
    const double score = maximum_of<Hard<T>>(north, north_west, odds) + this->score(place);
    if (cell.passed == cell.passed) cell.passed = score;
    return Hard<T>::record(odds, 0);
  }

  DEVICE void retreat(typename Base::Flows& cell, double south, unsigned char record, const Place& place) const {
    const Split shares = split<Hard<T>>(this->gather(cell, south, place), Hard<T>::recorded(record, 0));
    cell.send(shares.first, 0, shares.second);
  }
};

// Rows are tokens, and columns frames. A cell holds the blank before its token and the token itself, so it reads
// only the frame before, in its own row and in the one above.
template <class Maximum> class Tokens {
 public:
  using Real = typename Maximum::Real;
  using Record = typename Maximum::Record;
  static constexpr int WARPS = 1;
  static constexpr bool HAS_TOKENS = true;

  struct Staging {
    Tile<Real> tokens;
    Real blanks[STRIP_ROWS + TILE_STEPS];  // from the last row's first frame
  };

  struct Scores {
    double passed = impossible(), blank = impossible();

    DEVICE double answer() const { return blank; }
  };

  struct Flows {
    double passed = 0, token = 0, blank, north_west = 0;

    DEVICE void start(double seed) { blank = seed; }
  };

  DEVICE Tokens(const TrellisParams<Real>& in, const Strip& strip, Staging& staging)
      : in_(in), strip_(strip), staging_(staging), frames_(strip.columns - 1) {
#pragma unroll
    for (int part = 0; part < 2; part++) {
      const int row = strip.top + 32 * part + lane();
      const auto target = [&](int row) { return *in.targets.at(0, strip.item, row); };
      const bool has_token = row < strip.rows - 1;
      const Index label = has_token ? target(row) : 0;
      label_[part] = !has_token ? NONE : label < 0 || label >= in.channels || label == in.blank ? BAD : int(label);
      repeats_[part] = has_token && row > 0 && label == target(row - 1);
    }
  }

  // Each lane fetches for its own rows. Neighbouring lanes are in neighbouring frames.
  DEVICE void stage(int first) const {
    const auto fetch = [&](Real& to, int frame, Index label) {
      if (unsigned(frame) < unsigned(frames_)) copy_async<sizeof(Real)>(&to, in_.x.at(strip_.item, frame, label));
    };
#pragma unroll
    for (int part = 0; part < 2; part++) {
      const int row = 32 * part + lane();
#pragma unroll 8
      for (int k = 0; k < TILE_STEPS; k++) fetch(staging_.tokens.at[row][k], label_[part] < 0 ? -1 : first + k - row, label_[part]);
    }
#pragma unroll
    for (int k = lane(); k < STRIP_ROWS + TILE_STEPS; k += 32) fetch(staging_.blanks[k], first - (STRIP_ROWS - 1) + k, in_.blank);
    commit_copies();
  }

  // In the column after the last frame, a blank costs nothing, and a tie goes to the token.
  DEVICE Record advance(Scores& cell, double north, double north_west, const Place& place) const {
    const bool is_frame = place.is_inside && place.step - place.row() < frames_;
    const int label = label_[place.part];
    const double blank = is_frame ? staging_.blanks[STRIP_ROWS - 1 - place.row() + place.k] : place.is_inside ? 0 : impossible();
    const double token = label == BAD ? not_a_number() : is_frame && label != NONE ? staging_.tokens.at[place.row()][place.k] : impossible();
    Real first, second;
    double before = maximum_of<Maximum>(cell.blank, north_west, first);
    if (!is_frame && cell.blank == north_west) first = -first;
    if (north != north) before = north;
    const double entered = repeats_[place.part] && before == before ? cell.blank : before;
    cell = {maximum_of<Maximum>(cell.passed, entered, second) + token, before + blank};
    return Maximum::record(first, second);
  }

  DEVICE void retreat(Flows& cell, double south, const Record& record, const Place& place) const {
    const double token = cell.token + south;
    const int frame = place.step - place.row();
    if (place.is_inside && frame < frames_) {
      add_occupancy(frame, in_.blank, cell.blank);
      if (label_[place.part] >= 0) add_occupancy(frame, label_[place.part], token);
    }
    const bool repeats = repeats_[place.part];
    const Split of_token = split<Maximum>(token, Maximum::recorded(record, 1));
    const Split of_blank = split<Maximum>(cell.blank + (repeats ? 0 : of_token.second), Maximum::recorded(record, 0));
    cell = {cell.north_west, of_token.first, of_blank.first + (repeats ? of_token.second : 0), of_blank.second};
  }

  DEVICE void deliver(int) const {}

 private:
  static constexpr int NONE = -1, BAD = -2;

  // A frame's flows add up to 1. Rounded to the last place of 1, they add without error, and so in any order.
  DEVICE void add_occupancy(int frame, Index label, double flow) const {
    const Real rounded = (Real(flow) + 1) - 1;
    if (rounded != 0) atomicAdd(in_.gradient + (strip_.item * (in_.columns - 1) + frame) * in_.channels + label, rounded);
  }

  const TrellisParams<Real>& in_;
  const Strip& strip_;
  Staging& staging_;
  const int frames_;
  int label_[2];
  bool repeats_[2];  // the token above, so that a blank must come between
};

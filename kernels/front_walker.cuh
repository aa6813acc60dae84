// Runs one round of a front's visits.
//
// A block draws a *visit* to a tile of up to 1024 cells, and waits for the earlier visits to the tiles around it.
// It stages the tile with its halo, and each thread updates four cells, all at once, until none changes. A
// rule has one fixed point, so that is the tile which sweeps would give. The block stores what has changed, and
// tells the host how urgently each neighbour needs a visit.
//
// A rule provides Cell, VOLUME, wall(), update() and stir(): see eikonal.cu and dilation.cu, and src/grid/front
// for the definitions.
#pragma once
#include "chain.cuh"

using Urgency = unsigned long long;

template <class Cell> struct FrontParams {
  Cell *cells, *coefficients, *guide;  // grids, one after another, each row by row
  int* visits;                         // for each: its grid, its tile, and for each side a lower ticket or -1
  Urgency* urgencies;                  // for each side of each visit
  Index tickets;
  Index shape[3];
  double source_slowness;  // for a correction, like `is_second`
  Cell constants[19 * 8 / sizeof(Cell)];
  Control control;
  int tile[3];
  unsigned sides;  // a bit for each way to a neighbour, by its code
  int is_second, padding;
};

// Planes, rows and columns.
template <class T> struct Triple {
  T at[3];

  template <class Length> static DEVICE Triple place_of(T index, const Length (&shape)[3]) {
    return {T(index / shape[2] / shape[1]), T(index / shape[2] % shape[1]), T(index % shape[2])};
  }
};

// A way's steps are -1, 0 or 1, and its code has a ternary digit for each.
constexpr int WAYS = 27, NO_WAY = WAYS / 2;
DEVICE int step_of(int code, int axis) { return (axis == 0 ? code / 9 : axis == 1 ? code / 3 : code) % 3 - 1; }

// A staged cell, from which a rule reads its neighbours.
template <class Cell> struct Staged {
  Cell* cell;
  int plane_pitch, pitch;

  DEVICE Cell& operator()(int planes, int rows, int columns) const {
    return cell[planes * plane_pitch + rows * pitch + columns];
  }
};

template <class Rule> class FrontWalker {
 public:
  using Cell = typename Rule::Cell;
  static constexpr int THREADS = 256, STRIP = 1;

  // The tile and its halo come after this.
  struct alignas(16) Header {
    Urgency urgencies[WAYS];
    Index ticket;
  };
  static constexpr int SHARED_BYTES = sizeof(Header);

  static DEVICE void run(const FrontParams<Cell>& params) {
    Header& header = shared_memory<Header>();
    const int sides = __popc(params.sides);
    const bool is_first_warp = threadIdx.x < 32;
    for (bool go_on = true;;) {
      if (is_first_warp) {
        const Index ticket = go_on ? draw_for_warp(params.control) : EVERYTHING;
        if (ticket < params.tickets) await_visits(params.control, params.visits + ticket * (2 + sides) + 2, sides);
        if (lane() < WAYS) header.urgencies[lane()] = 0;
        if (is_leader()) header.ticket = ticket;
      }
      __syncthreads();
      const Index ticket = header.ticket;
      if (ticket >= params.tickets) return;
      const FrontWalker walker(params, params.visits + ticket * (2 + sides));
      walker.visit();
      __syncthreads();
      if (is_first_warp) {
        publish_visit(params.control, ticket);
        if (params.sides >> lane() & 1)
          params.urgencies[ticket * sides + __popc(params.sides & ((1u << lane()) - 1))] = header.urgencies[lane()];
        go_on = report(params.control, walker.extent_[0] * walker.extent_[1] * walker.extent_[2]);
      }
    }
  }

 private:
  static constexpr int OWN = 1024 / THREADS, PLANES_OF_HALO = Rule::VOLUME;
  using Place = Triple<int>;

  DEVICE FrontWalker(const FrontParams<Cell>& params, const int* visit) : params_(params), rule_(params.constants) {
    const Index(&shape)[3] = params.shape;
    const auto tiles_along = [&](int axis) { return unsigned(divide_up<Index>(shape[axis], params.tile[axis])); };
    const unsigned counts[3] = {tiles_along(0), tiles_along(1), tiles_along(2)};
    const auto place = Triple<unsigned>::place_of(visit[1], counts);
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
      first_[axis] = Index(place.at[axis]) * params.tile[axis];
      extent_[axis] = min<Index>(params.tile[axis], shape[axis] - first_[axis]);
    }
    origin_ = ((visit[0] * shape[0] + first_[0]) * shape[1] + first_[1]) * shape[2] + first_[2];
  }

  DEVICE void visit() const {
    Staged<Cell> own[OWN];
    Cell coefficients[OWN], before[OWN], now[OWN];
#pragma unroll
    for (int k = 0; k < OWN; k++) {
      const bool is_there = side_of(own_place(k)) == NO_WAY;
      own[k] = staged(is_there ? own_place(k) : Place{});
      coefficients[k] = is_there ? params_.coefficients[index_of(own_place(k))] : Rule::wall();
    }
    stage();
    __syncthreads();
#pragma unroll
    for (int k = 0; k < OWN; k++) before[k] = now[k] = *own[k].cell;
    while (true) {
      bool has_changed = false;
#pragma unroll
      for (int k = 0; k < OWN; k++) {
        const Cell updated = rule_.update(own[k], coefficients[k]);
        has_changed |= coefficients[k] != Rule::wall() && updated != now[k];
        if (coefficients[k] != Rule::wall()) now[k] = updated;
      }
      if (!__syncthreads_or(has_changed)) break;
#pragma unroll
      for (int k = 0; k < OWN; k++)
        if (coefficients[k] != Rule::wall()) *own[k].cell = now[k];
      __syncthreads();
    }
#pragma unroll
    for (int k = 0; k < OWN; k++) {
      if (now[k] == before[k]) continue;
      params_.cells[index_of(own_place(k))] = now[k];
      stir(own_place(k), before[k], now[k]);
    }
  }

  // Only the halo's parts that lie on one of the rule's sides are read, since other blocks may be writing the rest.
  DEVICE void stage() const {
    const int shape[3] = {extent_[0] + 2 * PLANES_OF_HALO, extent_[1] + 2, extent_[2] + 2};
    for (int index = threadIdx.x; index < shape[0] * shape[1] * shape[2]; index += THREADS) {
      const Place outer = Place::place_of(index, shape);
      const Place place = {outer.at[0] - PLANES_OF_HALO, outer.at[1] - 1, outer.at[2] - 1};
      const bool is_read = (params_.sides | 1u << NO_WAY) >> side_of(place) & 1 && is_in_grid(place);
      if (is_read)
        copy_async<sizeof(Cell)>(staged(place).cell, params_.cells + index_of(place));
      else
        *staged(place).cell = Rule::wall();
    }
    commit_copies();
    await_copies<0>();
  }

  DEVICE void stir(Place place, Cell before, Cell now) const {
    // The ways that step back along each axis. Those that step ahead are two digits higher.
    constexpr unsigned BACK[3] = {0777, 07007007, 0111111111}, DIGIT[3] = {9, 3, 1};
    unsigned outwards = 0;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
      if (place.at[axis] == 0) outwards |= BACK[axis];
      if (place.at[axis] == extent_[axis] - 1) outwards |= BACK[axis] << 2 * DIGIT[axis];
    }
    for (unsigned ways = params_.sides & outwards; ways != 0; ways &= ways - 1) {
      const int way = __ffs(ways) - 1;
      const Place other = {place.at[0] + step_of(way, 0), place.at[1] + step_of(way, 1), place.at[2] + step_of(way, 2)};
      if (!is_in_grid(other)) continue;
      const Urgency urgency = Rule::stir(before, now, *staged(other).cell, params_.coefficients[index_of(other)]);
      if (urgency != 0) atomicMax(&shared_memory<Header>().urgencies[side_of(other)], urgency);
    }
  }

  // Places count from the tile's first cell.
  DEVICE Place own_place(int k) const { return Place::place_of(k * THREADS + threadIdx.x, params_.tile); }

  // The code of the way from this tile to the one that has the place.
  DEVICE int side_of(const Place& place) const {
    int code = 0;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) code = 3 * code + (place.at[axis] >= 0) + (place.at[axis] >= extent_[axis]);
    return code;
  }

  DEVICE bool is_in_grid(const Place& place) const {
    bool is_inside = true;
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
      is_inside &= first_[axis] + place.at[axis] >= 0 && first_[axis] + place.at[axis] < params_.shape[axis];
    return is_inside;
  }

  DEVICE Index index_of(const Place& place) const {
    return origin_ + (place.at[0] * params_.shape[1] + place.at[1]) * params_.shape[2] + place.at[2];
  }

  DEVICE Staged<Cell> staged(const Place& place) const {
    const int pitch = params_.tile[2] + 2, plane_pitch = (params_.tile[1] + 2) * pitch;
    const Staged<Cell> corner = {reinterpret_cast<Cell*>(&shared_memory<Header>() + 1), plane_pitch, pitch};
    return {&corner(place.at[0] + PLANES_OF_HALO, place.at[1] + 1, place.at[2] + 1), plane_pitch, pitch};
  }

  const FrontParams<Cell>& params_;
  const Rule rule_;
  Index first_[3], origin_;
  int extent_[3];
};

// Corrects the coefficient of every cell of one grid. A ticket is a run of cells, and nothing is waited for.
template <class Rule> struct CorrectionWalker {
  using Cell = typename Rule::Cell;
  static constexpr int THREADS = 128, STRIP = 1, SHARED_BYTES = 0;

  static DEVICE void run(const FrontParams<Cell>& params) {
    const Rule rule(params.constants);
    const Index(&shape)[3] = params.shape;
    const Index strides[3] = {shape[1] * shape[2], shape[2], 1}, cells = shape[0] * strides[0];
    const Index run = divide_up(cells, params.tickets);
    for (Index ticket; (ticket = draw_for_warp(params.control)) < params.tickets;) {
      for (Index index = ticket * run + lane(); index < min((ticket + 1) * run, cells); index += 32) {
        const auto place = Triple<Index>::place_of(index, shape);
        const auto around = [&](const Cell* layer) {
          return [&, layer](int axis, int distance) {
            const bool is_inside = place.at[axis] + distance >= 0 && place.at[axis] + distance < shape[axis];
            return is_inside ? layer[index + distance * strides[axis]] : Rule::wall();
          };
        };
        Cell& coefficient = params.coefficients[index];
        if (coefficient == Rule::wall()) continue;
        coefficient = params.is_second
                          ? rule.corrected_again(around(params.guide), around(params.cells), params.source_slowness, coefficient)
                          : rule.corrected(around(params.guide), params.source_slowness, coefficient);
      }
      // The count only shows the host that the kernel is alive.
      if (!report(params.control, 1)) return;
    }
  }
};

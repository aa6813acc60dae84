// Travel times, with the operations of src/rules/eikonal.rs in the same order. That file explains them.
#include "front_walker.cuh"
#include "rules/real.cuh"

template <class T, bool IS_VOLUME> class Eikonal {
 public:
  using Cell = T;
  static constexpr bool VOLUME = IS_VOLUME;

  DEVICE Eikonal(const T* constants) : reach_(constants[18]) {
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
      const T* const own = constants + 6 * axis;
      spacings_[axis] = own[0];
      pairs_[axis] = {own[1], own[2], own[3]};
      shares_[axis] = own[4];
      leans_[axis] = own[5];
    }
  }

  static DEVICE T wall() { return infinity<T>(); }

  DEVICE T update(const Staged<T>& t, T slowness) const {
    const T b = minimum(t(0, -1, 0), t(0, 1, 0)), c = minimum(t(0, 0, -1), t(0, 0, 1));
    const T in_plane = minimum(straight(b, slowness * spacings_[1]), straight(c, slowness * spacings_[2]));
    if (!VOLUME) return oblique(b, c, pairs_[0], slowness, in_plane);

    const T a = minimum(t(-1, 0, 0), t(1, 0, 0)), by_one = minimum(straight(a, slowness * spacings_[0]), in_plane);
    const bool c_is_latest = maximum(a, b) < c, a_is_latest = !c_is_latest && !(a < b);
    const Pair pair = c_is_latest ? pairs_[2] : a_is_latest ? pairs_[0] : pairs_[1];
    const T by_two = oblique(a_is_latest ? b : a, c_is_latest ? b : c, pair, slowness, by_one);

    const T to_b = b - a, to_c = c - a, radius = slowness * reach_;
    const T x = (c - b) * leans_[0], y = to_c * leans_[1], z = to_b * leans_[2];
    const T square = radius * radius - (x * x + y * y + z * z);
    const T by_three = a + (to_b * shares_[1] + to_c * shares_[2] + root(square));
    return square >= 0 ? minimum(maximum(just_after(maximum(maximum(a, b), c)), by_three), by_two) : by_two;
  }

  static DEVICE Urgency stir(T before, T now, T neighbour, T slowness) {
    const T time = minimum(before, now);
    return time < neighbour && slowness < wall() ? ~__double_as_longlong(time) : 0;
  }

  // `guide(axis, distance)` gives one of its cells, and so does `times`. A matrix's first axis adds 0.
  template <class Layer> DEVICE T corrected(Layer guide, T of_source, T slowness) const {
    const T part = select_min(of_source, slowness);
    return factor_of(guide) * part + (slowness - part);
  }

  template <class Layer> DEVICE T corrected_again(Layer guide, Layer times, T of_source, T slowness) const {
    const T factor = factor_of(guide), scaled = factor * of_source;
    const T given = slowness < scaled ? slowness / factor : slowness - scaled + of_source;
    const T directness = select_min(T(1), select_max(of_source, given) * guide(2, 0) * T(DETOUR) / times(2, 0));
    const T part = select_min(of_source, given) * (directness * directness);
    const T first_order = factor * part + (given - part), second_order = gradient<true>(guide) * part + (given - part);
    const T ratio = gradient<false>(times) / gradient<true>(times);
    const T defect = (ratio < wall() ? ratio : 1) * second_order / first_order;
    const T trust = select_min(T(1), directness * T(TRUSTED_DETOURS)), limit = trust * trust * T(LARGEST_DEFECT);
    return first_order * select_min(1 + limit, select_max(1 - limit, defect));
  }

 private:
  static constexpr double LARGEST_DEFECT = 0.05, LEAST_FACTOR = 1e-6, DETOUR = 1.5, TRUSTED_DETOURS = 4;
  static constexpr T EPSILON = sizeof(T) == 4 ? 0x1p-23 : 0x1p-52;

  struct Pair {
    T share, reach, lean;
  };

  static DEVICE T just_after(T time) { return time * (1 + EPSILON); }
  static DEVICE T straight(T time, T crossing) { return maximum(time + crossing, just_after(time)); }

  // The root of a negative number or NaN is never used, and would take a slow subroutine. So would infinity's,
  // which only an obstacle has.
  static DEVICE T root(T square) { return square_root(square >= 0 && square < wall() ? square : T(1)); }

  // Gives `other` unless that is later.
  static DEVICE T oblique(T a, T b, const Pair& pair, T slowness, T other) {
    const T gap = b - a, radius = slowness * pair.reach, leg = gap * pair.lean, square = radius * radius - leg * leg;
    const T time = a + gap * pair.share + root(square);
    return square >= 0 ? minimum(maximum(just_after(maximum(a, b)), time), other) : other;
  }

  template <class Layer> DEVICE T factor_of(Layer guide) const {
    return select_max(T(LEAST_FACTOR), gradient<false>(guide));
  }

  template <bool SECOND, class Layer> DEVICE T gradient(Layer around) const {
    const T centre = around(2, 0);
    T square = 0;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
      const T back = around(axis, -1), ahead = around(axis, 1), bend = (back - centre) + (ahead - centre);
      T from_back = centre - back, from_ahead = centre - ahead;
      if (SECOND) {
        from_back += half_minmod(from_back - (back - around(axis, -2)), bend);
        from_ahead += half_minmod(from_ahead - (ahead - around(axis, 2)), bend);
      }
      const T slope = select_max(select_max(T(0), from_ahead), from_back) * (1 / spacings_[axis]);
      square += slope * slope;
    }
    return square_root(square);
  }

  static DEVICE T half_minmod(T upwind, T central) {
    const T a = upwind < wall() ? upwind : central, b = central < wall() ? central : a;
    return (a < wall() ? select_max(T(0), select_min(b, a)) + select_min(T(0), select_max(b, a)) : 0) * T(0.5);
  }

  T spacings_[3], shares_[3], leans_[3], reach_;
  Pair pairs_[3];
};

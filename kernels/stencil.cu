// The stencils. Each does the operations of its twin in src/rules/stencils.rs, in the same order.
#include "rules/real.cuh"
#include "stencil_walker.cuh"

// Successive over-relaxation. A cell's load is h * h * f.
template <class T> struct Sor {
  using Cell = T;
  static constexpr bool TURNS = false, DIAGONAL = false;
  T keep, gain;

  DEVICE Sor(const double* constants) : keep(constants[0]), gain(constants[1]) {}

  DEVICE T update(const Neighbours<T>& u, T load) const {
    return u.centre * keep + (u.east + u.south + load + u.west + u.north) * gain;
  }

  // NaN counts as infinite.
  static DEVICE T residual(const Neighbours<T>& u, T load) {
    const T down = (u.north - u.centre) + (u.south - u.centre),
            across = (u.west - u.centre) + (u.east - u.centre);
    return select_min(infinity<T>(), fabs(down + across + load));
  }
};

// Godunov's upwind step for travel times.
template <class T> struct Eikonal {
  using Cell = T;
  static constexpr bool TURNS = true, DIAGONAL = false;
  T down, across, share, reach, lean;

  DEVICE Eikonal(const double* constants)
      : down(constants[0]),
        across(constants[1]),
        share(constants[2]),
        reach(constants[3]),
        lean(constants[4]) {}

  DEVICE T update(const Neighbours<T>& t, T slowness) const {
    const T a = minimum(t.north, t.south), b = minimum(t.west, t.east);
    const T straight = minimum(minimum(a + slowness * down, b + slowness * across), t.centre);
    const T gap = b - a, radius = slowness * reach, leg = gap * lean, square = radius * radius - leg * leg;
    // The root of a negative number or NaN would lose anyway, but only after a slow subroutine.
    const bool has_root = square >= 0;
    const T oblique = a + gap * share + square_root(has_root ? square : T(1));
    return has_root ? select_min(straight, select_max(oblique, select_max(a, b))) : straight;
  }
};

// Dilation under a mask.
template <class Key> struct Dilation {
  using Cell = Key;
  static constexpr bool TURNS = true, DIAGONAL = true;
  bool through_corners;

  DEVICE Dilation(const double* constants) : through_corners(constants[0] != 0) {}

  DEVICE Key update(const Neighbours<Key>& r, Key mask) const {
    const Key own = through_corners ? max(max(r.centre, r.north_west), r.south_east) : r.centre;
    return min(max(max(max(own, r.west), r.east), max(r.south, r.north)), mask);
  }
};

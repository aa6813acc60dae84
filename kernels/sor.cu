// Successive over-relaxation, with the operations of src/rules/sor.rs in the same order. A load of NaN marks a
// fixed cell, and NaN in the ring an insulated side.
#include "rules/real.cuh"
#include "stencil_walker.cuh"

// GENERAL allows those marks, and unequal spacings within a plane.
template <class T, bool IS_VOLUME, bool GENERAL> struct Sor {
  using Cell = T;
  static constexpr bool VOLUME = IS_VOLUME;
  T gain, deep, down, keep;

  DEVICE Sor(const double* constants)
      : gain(constants[0]), deep(constants[1]), down(constants[2]), keep(1 - gain * 4) {}

  DEVICE T load_in_plane(T before, T centre, T after, T load) const {
    return load + pull(before, centre, after) * deep;
  }

  DEVICE T update(const Neighbours<T>& u, T load) const {
    if (GENERAL) return is_nan(load) ? u.centre : u.centre + imbalance(u, load) * gain;
    return u.centre * keep + (u.east + u.south + load + u.west + u.north) * gain;
  }

  // NaN counts as infinite.
  DEVICE T residual(const Neighbours<T>& u, T load) const {
    return select_min(infinity<T>(), fabs(is_nan(load) ? u.centre * 0 : imbalance(u, load)));
  }

 private:
  static DEVICE bool is_nan(T value) { return value != value; }

  static DEVICE T pull(T first, T centre, T last) {
    if (!GENERAL) return (first - centre) + (last - centre);
    return ((is_nan(first) ? last : first) - centre) + ((is_nan(last) ? first : last) - centre);
  }

  DEVICE T imbalance(const Neighbours<T>& u, T load) const {
    return pull(u.north, u.centre, u.south) * down + pull(u.west, u.centre, u.east) + load;
  }
};

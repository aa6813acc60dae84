// Dilation under a mask, as src/rules/dilation.rs defines it.
#include "front_walker.cuh"

template <class Key, bool IS_VOLUME> struct Dilation {
  using Cell = Key;
  static constexpr bool VOLUME = IS_VOLUME;
  bool through_corners;

  DEVICE Dilation(const Key* constants) : through_corners(constants[0] != 0) {}

  static DEVICE Key wall() { return Key(1ull << (8 * sizeof(Key) - 1)); }

  DEVICE Key update(const Staged<Key>& around, Key mask) const {
    return min(through_corners ? highest<3>(around) : highest<1>(around), mask);
  }

  static DEVICE Urgency stir(Key, Key now, Key neighbour, Key mask) {
    const Key level = min(now, mask);
    return level > neighbour ? Urgency(Index(level)) ^ 1ull << 63 : 0;
  }

 private:
  // Of the cell and the neighbours that differ from it along at most so many AXES.
  template <int AXES> static DEVICE Key highest(const Staged<Key>& around) {
    Key level = wall();
#pragma unroll
    for (int way = 0; way < WAYS; way++) {
      const int planes = step_of(way, 0), rows = step_of(way, 1), columns = step_of(way, 2);
      if ((VOLUME || planes == 0) && (planes != 0) + (rows != 0) + (columns != 0) <= AXES)
        level = max(level, around(planes, rows, columns));
    }
    return level;
  }
};

// What a lane holds. Integer scores come one or two to a register, and rules are written once over both.
#pragma once
#include "params.cuh"

__host__ __device__ constexpr int widest_access(int bytes) { return bytes % 16 == 0 ? 16 : bytes & -bytes; }

// Values that move together, in as few instructions as may be.
template <class T, int COUNT> struct alignas(widest_access(sizeof(T) * COUNT)) Pack {
  T at[COUNT];
};

// Which of a lane's cells in one column are real. In full tiles these are constants, and cost nothing.
template <int PARTS> struct Mask {
  bool inside[PARTS];  // a part that is left or right of its piece holds still
  unsigned rows_in_band = ~0u;
};

// Bits `first` to `last`, as far as a word has them.
DEVICE unsigned bits_between(int first, int last) {
  const auto below = [](int count) { return __funnelshift_lc(~0u, 0, max(count, 0)); };
  return below(last + 1) & ~below(first);
}

// The value that the lane above holds. Lane 0 gets lane 31's.
template <class T> DEVICE T rotate_down(T value) { return __shfl_sync(WHOLE_WARP, value, lane() + 31); }

// The greatest `value` among each LANES neighbouring lanes, in all of them.
template <int LANES, class T> DEVICE T max_among(T value) {
#pragma unroll
  for (int by = LANES / 2; by > 0; by /= 2) value = max(value, __shfl_xor_sync(WHOLE_WARP, value, by));
  return value;
}

// The first of the N rows that a lane holds in `part`. A place below its strip's end repeats the last one.
template <int N> DEVICE int first_row_of(int part, int places) {
  return min(32 * part + lane(), places - 1) * N;
}

struct Wide {
  static constexpr int PARTS = 1;
  static constexpr bool HOLDS_A_STRIP = true;  // with one base for all its places

  static DEVICE unsigned splat(int value) { return value; }
  static DEVICE unsigned join(const int (&parts)[1]) { return parts[0]; }
  static DEVICE int part(unsigned word, int) { return word; }
  static DEVICE unsigned select(const bool (&take)[1], unsigned a, unsigned b) { return take[0] ? a : b; }

  static DEVICE unsigned add(unsigned a, unsigned b) { return a + b; }
  static DEVICE unsigned add_max(unsigned a, unsigned b, unsigned c) { return __viaddmax_s32(a, b, c); }
  static DEVICE unsigned add_max_or_0(unsigned a, unsigned b, unsigned c) {
    return __viaddmax_s32_relu(a, b, c);
  }
  static DEVICE unsigned max3(unsigned a, unsigned b, unsigned c) { return __vimax3_s32(a, b, c); }

  // Adds signed byte `k` of `bytes`. dp4a picks and adds at once, and not on the busy min/max pipe.
  static DEVICE unsigned add_byte(unsigned to, const unsigned (&bytes)[1], int k) {
    return __dp4a(int(bytes[0]), 1 << 8 * k, int(to));
  }

  // Each place gets the word of the place above, and place 0 gets `first`.
  static DEVICE unsigned hand_down(unsigned word, unsigned first) {
    const unsigned rotated = rotate_down(word);
    return lane() == 0 ? first : rotated;
  }
};

// What both ways of holding two scores share.
struct Packed {
  static constexpr int PARTS = 2;

  static DEVICE unsigned select(const bool (&take)[2], unsigned a, unsigned b) {
    const unsigned mask = (take[0] ? 0xffffu : 0) | (take[1] ? 0xffff0000u : 0);
    return (a & mask) | (b & ~mask);
  }

  // Place 32, in lane 0's high half, follows place 31, in lane 31's low half.
  static DEVICE unsigned hand_down(unsigned word, unsigned first) {
    return permute_bytes(rotate_down(word), first, lane() == 0 ? 0x1054 : 0x3210);
  }

 protected:
  static DEVICE unsigned low_halves(unsigned a, unsigned b) { return permute_bytes(a, b, 0x5410); }

  // Signed byte `k` of each part's own word, in 16 bits.
  static DEVICE unsigned widened(const unsigned (&bytes)[2], int k) {
    return permute_bytes(bytes[0], bytes[1], 0xc480 + 0x1111 * k);
  }
};

// 16-bit integers. These are single instructions from sm_90, and about ten before it.
struct Shorts : Packed {
  static constexpr int HIGHEST = 0x7fff, BASE_STEP = 1024;
  static constexpr bool HOLDS_A_STRIP = true;

  static DEVICE unsigned splat(int value) { return (value & 0xffffu) * 0x10001u; }
  static DEVICE unsigned join(const int (&parts)[2]) { return low_halves(parts[0], parts[1]); }
  static DEVICE int part(unsigned word, int index) { return short(word >> 16 * index); }

  static DEVICE unsigned add(unsigned a, unsigned b) { return __vadd2(a, b); }
  static DEVICE unsigned add_max(unsigned a, unsigned b, unsigned c) { return __viaddmax_s16x2(a, b, c); }
  static DEVICE unsigned add_max_or_0(unsigned a, unsigned b, unsigned c) {
    return __viaddmax_s16x2_relu(a, b, c);
  }
  static DEVICE unsigned max3(unsigned a, unsigned b, unsigned c) { return __vimax3_s16x2(a, b, c); }

  static DEVICE unsigned add_byte(unsigned to, const unsigned (&bytes)[2], int k) {
    return add(to, widened(bytes, k));
  }
};

// Where no score and no byte is negative, a plain sum carries nothing from one part into the other. Unlike a
// packed one, ptxas cannot merge it with a maximum, which would put it on the min/max pipe.
struct PositiveShorts : Shorts {
  static DEVICE unsigned add_byte(unsigned to, const unsigned (&bytes)[2], int k) { return to + widened(bytes, k); }
};

// Half-precision numbers, in units of the least one. Up to HIGHEST their bits are a sign and a plain integer,
// so sums are exact, and a byte that is not negative needs no conversion.
struct Halves : Packed {
  static constexpr int HIGHEST = 0x7ff, BASE_STEP = 256;
  static constexpr bool HOLDS_A_STRIP = false;

  static DEVICE unsigned splat(int value) { return join({value, value}); }
  static DEVICE unsigned join(const int (&parts)[2]) { return low_halves(half(parts[0]), half(parts[1])); }
  static DEVICE int part(unsigned word, int index) {
    const int bits = short(word >> 16 * index);
    return bits < 0 ? -(bits & 0x7fff) : bits;
  }

  static DEVICE unsigned add(unsigned a, unsigned b) { return add_halves(a, b); }
  static DEVICE unsigned add_max(unsigned a, unsigned b, unsigned c) { return max_halves(add(a, b), c); }
  static DEVICE unsigned add_max_or_0(unsigned a, unsigned b, unsigned c) {
    return max_halves(add_halves_saturating(a, b), c);
  }
  static DEVICE unsigned max3(unsigned a, unsigned b, unsigned c) { return max_halves(max_halves(a, b), c); }

  static DEVICE unsigned add_byte(unsigned to, const unsigned (&bytes)[2], int k) {
    return add(to, widened(bytes, k));
  }

 private:
  static DEVICE unsigned half(int value) { return value < 0 ? 0x8000 - value : value; }
};

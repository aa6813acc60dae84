// What nvcc and kernels/intrinsics.cuh give a kernel, for the host's compiler. It is put before every unit.
// Whole warps, full masks and one-dimensional launches only.
#pragma once
#define WAVETILE_INTRINSICS
#include <time.h>

#include "lanes.h"

#define __device__
#define __host__
#define __forceinline__ inline
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define DEVICE inline

#define KERNEL(name, threads, Job)                                                             \
  static void name(const Job);                                                                 \
  static const emulator::Kernel name##_entry(#name, threads, sizeof(Job),                      \
                                             [](const void* params) { name(*(const Job*)params); }); \
  static void name(const Job params)

#define VECTORS(T, name)                                     \
  struct alignas(2 * sizeof(T)) name##2 {                    \
    T x, y;                                                  \
  };                                                         \
  struct alignas(16) name##4 {                               \
    T x, y, z, w;                                            \
  };                                                         \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; } \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
VECTORS(int, int)
VECTORS(unsigned, uint)
VECTORS(float, float)
VECTORS(double, double)
#undef VECTORS

// Meeting other lanes. The line tells apart barriers that must not be mixed.

#define HERE int line = __builtin_LINE()
inline int __syncthreads_or(int vote, HERE) { return emulator::meet_block(vote, line); }
inline void __syncthreads(HERE) { emulator::meet_block(false, line); }
template <int THREADS> void sync_roles() { emulator::meet_block(false, __LINE__); }
inline void __syncwarp(unsigned mask = ~0u, HERE) { emulator::meet_warp(mask, 0, line); }
inline void sync_grid(HERE) { emulator::meet_grid(line); }
inline unsigned hardware_warp_id() { return 4 * blockIdx.x + threadIdx.x / 32; }
inline void back_off(unsigned) { emulator::yield(); }
inline void __trap(HERE) { emulator::fail("the kernel trapped", line); }

template <class T> T __shfl_sync(unsigned mask, T value, int lane, HERE) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8);
  emulator::Word word = 0;
  __builtin_memcpy(&word, &value, sizeof value);
  __builtin_memcpy(&value, emulator::meet_warp(mask, word, line) + (lane & 31), sizeof value);
  return value;
}
template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned by, HERE) {
  return __shfl_sync(mask, value, threadIdx.x - (threadIdx.x % 32 < by ? 0 : by), line);
}
template <class T> T __shfl_down_sync(unsigned mask, T value, unsigned by, HERE) {
  return __shfl_sync(mask, value, threadIdx.x + (threadIdx.x % 32 + by > 31 ? 0 : by), line);
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int bits, HERE) {
  return __shfl_sync(mask, value, threadIdx.x ^ bits, line);
}
inline unsigned __ballot_sync(unsigned mask, int vote, HERE) {
  const emulator::Word* votes = emulator::meet_warp(mask, vote != 0, line);
  unsigned ballot = 0;
  for (int lane = 0; lane < 32; lane++) ballot |= votes[lane] << lane;
  return ballot;
}
inline int __any_sync(unsigned mask, int vote, HERE) { return __ballot_sync(mask, vote, line) != 0; }
inline int __all_sync(unsigned mask, int vote, HERE) { return __ballot_sync(mask, vote, line) == mask; }
#undef HERE

// Memory.

template <class T> T& shared_memory() { return *static_cast<T*>(emulator::shared); }
template <class T> T* keep_in_register(T* shared) { return shared; }
inline void fence_release() { __atomic_thread_fence(__ATOMIC_RELEASE); }
inline void fence_acquire() { __atomic_thread_fence(__ATOMIC_ACQUIRE); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __threadfence(); }

template <int BYTES, bool PREFETCH = false> void copy_async(void* shared, const void* global) {
  emulator::start_copy(shared, global, BYTES);
}
inline void commit_copies() { emulator::commit_copies(); }
template <int PENDING> void await_copies() { emulator::await_copies(PENDING); }

template <class T> T __ldcg(const T* from) { return *from; }
template <class T> T __ldcs(const T* from) { return *from; }
template <class T> T __ldg(const T* from) { return *from; }
template <class T> void __stcs(T* to, T value) { *to = value; }
template <class T> void __stcg(T* to, T value) { *to = value; }

template <class T, class U> T atomicAdd(T* to, U value) {
  T seen, sum;
  __atomic_load(to, &seen, __ATOMIC_RELAXED);
  do sum = seen + value;
  while (!__atomic_compare_exchange(to, &seen, &sum, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  return seen;
}
template <class T, class U> T atomicOr(T* to, U value) {
  return __atomic_fetch_or(to, value, __ATOMIC_RELAXED);
}
template <class T, class U> T atomicMax(T* to, U value) {
  T old = __atomic_load_n(to, __ATOMIC_RELAXED);
  while (old < T(value) &&
         !__atomic_compare_exchange_n(to, &old, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return old;
}

// Arithmetic. Units are compiled with -fwrapv, so integers wrap as on a GPU.

#define ORDERED(T)                                 \
  inline T min(T a, T b) { return b < a ? b : a; } \
  inline T max(T a, T b) { return a < b ? b : a; }
ORDERED(int)
ORDERED(unsigned)
ORDERED(long)
ORDERED(unsigned long)
ORDERED(long long)
ORDERED(unsigned long long)
#undef ORDERED
inline int abs(int a) { return a < 0 ? -a : a; }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __clz(int bits) { return bits ? __builtin_clz(bits) : 32; }

// A GPU's min and max skip NaN, and put -0 below +0. The namespace keeps the compiler from taking these for
// the C library's.
inline namespace gpu_math {
#define REAL(T, f)                                                                                \
  inline T fmin(T a, T b) { return b < a || a != a || (a == b && __builtin_signbit(b)) ? b : a; } \
  inline T fmax(T a, T b) { return a < b || a != a || (a == b && __builtin_signbit(a)) ? b : a; } \
  inline T min(T a, T b) { return fmin(a, b); }                                                   \
  inline T max(T a, T b) { return fmax(a, b); }                                                   \
  inline T fma(T a, T b, T c) { return __builtin_fma##f(a, b, c); }                               \
  inline T fabs(T a) { return __builtin_fabs##f(a); }                                             \
  inline T exp(T a) { return __builtin_exp##f(a); }                                               \
  inline T log(T a) { return __builtin_log##f(a); }                                               \
  inline T log1p(T a) { return __builtin_log1p##f(a); }                                           \
  inline bool signbit(T a) { return __builtin_signbit(a); }                                       \
  inline T sqrt(T a) { return __builtin_sqrt##f(a); }
REAL(float, f)
REAL(double, )
#undef REAL
inline float fminf(float a, float b) { return fmin(a, b); }
inline float fmaxf(float a, float b) { return fmax(a, b); }
inline float fmaf(float a, float b, float c) { return fma(a, b, c); }
inline float fabsf(float a) { return fabs(a); }
inline float sqrtf(float a) { return sqrt(a); }
}  // namespace gpu_math

inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline int __float_as_int(float real) { return __builtin_bit_cast(int, real); }
inline unsigned __float_as_uint(float real) { return __builtin_bit_cast(unsigned, real); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
inline long long __double_as_longlong(double real) { return __builtin_bit_cast(long long, real); }

inline int __viaddmax_s32(int a, int b, int c) { return max(a + b, c); }
inline int __viaddmax_s32_relu(int a, int b, int c) { return max(max(a + b, c), 0); }
inline int __vimax3_s32(int a, int b, int c) { return max(max(a, b), c); }

namespace emulator {
inline int low(unsigned pair) { return short(pair); }
inline int high(unsigned pair) { return short(pair >> 16); }
inline unsigned pair(unsigned low, unsigned high) { return (low & 0xffff) | high << 16; }
template <class Byte> int dot(unsigned a, unsigned b) {
  return Byte(a) * Byte(b) + Byte(a >> 8) * Byte(b >> 8) + Byte(a >> 16) * Byte(b >> 16) +
         Byte(a >> 24) * Byte(b >> 24);
}
}  // namespace emulator

inline unsigned __vadd2(unsigned a, unsigned b) { return emulator::pair(a + b, (a >> 16) + (b >> 16)); }
inline unsigned __vsub2(unsigned a, unsigned b) { return emulator::pair(a - b, (a >> 16) - (b >> 16)); }
inline unsigned __vmaxs2(unsigned a, unsigned b) {
  using namespace emulator;
  return pair(max(low(a), low(b)), max(high(a), high(b)));
}
inline unsigned __viaddmax_s16x2(unsigned a, unsigned b, unsigned c) { return __vmaxs2(__vadd2(a, b), c); }
inline unsigned __viaddmax_s16x2_relu(unsigned a, unsigned b, unsigned c) {
  return __vmaxs2(__viaddmax_s16x2(a, b, c), 0);
}
inline unsigned __vimax3_s16x2(unsigned a, unsigned b, unsigned c) { return __vmaxs2(__vmaxs2(a, b), c); }

namespace emulator {
// A half-precision number, in units of the least one. An infinity or a NaN counts as a large number.
inline long from_half(unsigned bits) {
  const int shift = max(int(bits >> 10 & 31) - 1, 0);
  const long magnitude = long((bits & 0x7fff) - (shift << 10)) << shift;
  return bits & 0x8000 ? -magnitude : magnitude;
}
// It rounds towards 0, where a GPU takes the nearest. No answer may depend on a sum that is not exact.
inline unsigned to_half(long units) {
  const long magnitude = max(units, -units);
  const int shift = max(53 - __builtin_clzl(magnitude | 1), 0);
  return min((magnitude >> shift) + (shift << 10), 0x7c00l) | (units < 0 ? 0x8000 : 0);
}
template <class Operation> [[gnu::noinline]] unsigned on_halves(unsigned a, unsigned b, Operation operation) {
  const auto one = [&](int by) { return to_half(operation(from_half(a >> by), from_half(b >> by))); };
  return pair(one(0), one(16));
}
}  // namespace emulator

inline unsigned add_halves(unsigned a, unsigned b) {
  return emulator::on_halves(a, b, [](long a, long b) { return a + b; });
}
inline unsigned add_halves_saturating(unsigned a, unsigned b) {
  return emulator::on_halves(a, b, [](long a, long b) { return min(max(a + b, 0l), 1l << 24); });
}
inline unsigned max_halves(unsigned a, unsigned b) {
  return emulator::on_halves(a, b, [](long a, long b) { return max(a, b); });
}

inline int __dp4a(int a, int b, int c) { return c + emulator::dot<signed char>(a, b); }
inline long long nanoseconds() { return emulator::nanoseconds(); }
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return (static_cast<unsigned long long>(high) << 32 | low) << (shift < 32 ? shift : 32) >> 32;
}
inline int __vimin3_s32(int a, int b, int c) { return ~__vimax3_s32(~a, ~b, ~c); }
inline int __dp2a_lo(int a, int b, int c) {
  return unsigned(c) + short(a) * static_cast<signed char>(b) +
         short(a >> 16) * static_cast<signed char>(b >> 8);
}
inline int __dp2a_hi(int a, int b, int c) { return __dp2a_lo(a, b >> 16, c); }
inline unsigned __dp4a(unsigned a, unsigned b, unsigned c) { return c + emulator::dot<unsigned char>(a, b); }

inline unsigned permute_bytes(unsigned a, unsigned b, unsigned selector) {
  const emulator::Word bytes = emulator::Word(b) << 32 | a;
  unsigned picked = 0;
  for (int place = 0; place < 4; place++, selector >>= 4) {
    const signed char byte = bytes >> 8 * (selector & 7);
    picked |= ((selector & 8 ? byte >> 7 : byte) & 0xffu) << 8 * place;
  }
  return picked;
}
inline unsigned __byte_perm(unsigned a, unsigned b, unsigned selector) {
  return permute_bytes(a, b, selector & 0x7777);
}

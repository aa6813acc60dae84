// Everything that a host compiler cannot read: inline PTX, barriers across the grid and the form of an
// entry point. The tests' emulator replaces this header and no other.
// No kernel header includes a system header, since NVRTC has none.
#ifndef WAVETILE_INTRINSICS
#define WAVETILE_INTRINSICS

#ifndef __CUDACC_RTC__
#include <cooperative_groups.h>
#endif

#define DEVICE __device__ __forceinline__

// An entry point takes one struct, named `params`.
#define KERNEL(name, threads, ChainParams) \
  extern "C" __global__ __launch_bounds__(threads, 1) void name(const __grid_constant__ ChainParams params)

// The block's dynamic shared memory.
template <class T> DEVICE T& shared_memory() {
  extern __shared__ __align__(16) unsigned char bytes[];
  return *reinterpret_cast<T*>(bytes);
}

// The same address in shared memory, which the compiler must now keep. Otherwise it saves a register by
// working the address out again inside hot loops, from a slow special register. The whole warp calls this.
template <class T> DEVICE T* keep_in_register(T* shared) {
  const unsigned address = unsigned(__cvta_generic_to_shared(shared));
  return static_cast<T*>(__cvta_shared_to_generic(__shfl_sync(~0u, address, threadIdx.x)));
}

// One-way fences take 402 ns a hand-off on an H200, against 554 ns for two-way ones.
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
DEVICE void fence_release() { asm volatile("fence.release.gpu;" ::: "memory"); }
DEVICE void fence_acquire() { asm volatile("fence.acquire.gpu;" ::: "memory"); }
#else
DEVICE void fence_release() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }
DEVICE void fence_acquire() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }
#endif

// Every wait loop calls this, to leave its issue slots to warps that have work.
DEVICE void back_off(unsigned nanoseconds) {
  if (nanoseconds > 0) __nanosleep(nanoseconds);
}

// A clock that all multiprocessors share.
DEVICE long long nanoseconds() {
  long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// The warp's slot in its multiprocessor. Slots are dealt to the four schedulers in turn. Only speed may
// depend on it, since a warp can be moved.
DEVICE unsigned hardware_warp_id() {
  unsigned id;
  asm volatile("mov.u32 %0, %%warpid;" : "=r"(id));
  return id;
}

// A barrier across the block that each warp may reach from code of its own. __syncthreads and bar.sync
// promise the compiler that all reach the same instruction.
template <int THREADS> DEVICE void sync_roles() {
  __syncwarp();
  asm volatile("barrier.sync 1, %0;" ::"n"(THREADS) : "memory");
}

// Needs a cooperative launch.
DEVICE void sync_grid() {
#ifdef __CUDACC_RTC__
  __trap();
#else
  cooperative_groups::this_grid().sync();
#endif
}

// Picks four of the eight bytes of `a` and `b`, one for each hex digit of `selector`. Unlike __byte_perm,
// a digit of 8 or more gives that byte's sign, repeated.
DEVICE unsigned permute_bytes(unsigned a, unsigned b, unsigned selector) {
  unsigned picked;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(picked) : "r"(a), "r"(b), "r"(selector));
  return picked;
}

// Two half-precision numbers at once. Before sm_80 a maximum is a comparison and a select.
DEVICE unsigned add_halves(unsigned a, unsigned b) {
  asm("add.rn.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
}

DEVICE unsigned max_halves(unsigned a, unsigned b) {
  unsigned result;
#if __CUDA_ARCH__ >= 800
  asm("max.f16x2 %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b));
  return result;
#else
  asm("set.gt.u32.f16x2 %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b));
  return (a & result) | (b & ~result);
#endif
}

// Clamps each sum to between 0 and 1.
DEVICE unsigned add_halves_saturating(unsigned a, unsigned b) {
  asm("add.rn.sat.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
}

// Starts a copy of 4, 8 or 16 bytes from global to shared memory. It has landed once `await_copies<N>` has
// returned with more than N calls of `commit_copies` since. Only the widest passes by the first-level cache.
// With PREFETCH, it brings the 256 bytes around it into the second, which suits the memory's own bursts.
template <int BYTES, bool PREFETCH = false> DEVICE void copy_async(void* shared, const void* global) {
#if __CUDA_ARCH__ >= 800
  const unsigned address = unsigned(__cvta_generic_to_shared(shared));
  if constexpr (BYTES == 16 && PREFETCH) {
    asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;" ::"r"(address), "l"(global) : "memory");
  } else if constexpr (BYTES == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(global) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(global), "n"(BYTES) : "memory");
  }
#else
  if constexpr (BYTES == 16) *static_cast<uint4*>(shared) = __ldcg(static_cast<const uint4*>(global));
  if constexpr (BYTES == 8) *static_cast<uint2*>(shared) = *static_cast<const uint2*>(global);
  if constexpr (BYTES == 4) *static_cast<unsigned*>(shared) = *static_cast<const unsigned*>(global);
#endif
}

DEVICE void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

template <int PENDING> DEVICE void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
}

#endif

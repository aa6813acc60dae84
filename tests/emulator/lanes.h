// Runs kernels on a CPU. A resident block is a thread, and its lanes are fibers that switch only where they
// meet or wait. That checks logic, not a GPU's memory ordering. Like the kernels, this includes no system
// header.
#pragma once

// Kernels that are compiled at run time link to all of this.
#pragma GCC visibility push(default)

struct dim3 {
  unsigned x;
};
extern __thread dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {
using Word = unsigned long long;
using Size = decltype(sizeof 0);

// An entry point. Making one lists it for `find`.
struct Kernel {
  Kernel(const char* name, unsigned most_threads, Size job_bytes, void (*body)(const void* job));
  static const Kernel* find(const char* name);
  // While this is set, a new one is stored there instead.
  static inline __thread const Kernel** unlisted;

  const char* name;
  unsigned most_threads;
  Size job_bytes;
  void (*body)(const void* job);
};

// What the stand-in for NVRTC gives as machine code.
struct Compiled {
  char magic[8] = "EMULATE";
  const Kernel* kernel = nullptr;
};

struct Launch {
  unsigned blocks, threads, shared_bytes;
  bool cooperative;
  // This many blocks run at once and, as on a GPU, each keeps its place until it ends.
  unsigned resident;
  // Start the last block first, and in each block the last lane.
  bool reversed;
};
void run(const Kernel&, const Launch&, const void* job);

// Poisoned memory that ends as near to a faulting page as its alignment allows. A write into the gap is found
// when the memory is freed.
class Guarded {
 public:
  Guarded(Size bytes, Size alignment);
  Guarded(const Guarded&) = delete;
  ~Guarded();
  void poison();

  char* start;
  const Size bytes;

 private:
  char* mapping;
  Size mapped;
};

[[noreturn]] void fail(const char* what, int line = 0);

// For a running lane.
extern __thread void* shared;
const Word* meet_warp(unsigned mask, Word offered, int line);  // gives what all 32 lanes offered
bool meet_block(bool vote, int line);                          // gives whether any lane voted
void meet_grid(int line);
void yield();
long long nanoseconds();
// An asynchronous copy lands as late as it may, so that a missing wait shows.
void start_copy(void* to, const void* from, int bytes);
void commit_copies();
void await_copies(int pending);
}  // namespace emulator

#pragma GCC visibility pop

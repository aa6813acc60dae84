#include "lanes.h"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "knobs.h"

__thread dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {
__thread void* shared;

namespace {
constexpr Size STACK = (64 << 10) + 320;  // not a power of two, or the stacks would share cache sets

#ifdef __x86_64__
// swapcontext makes a system call, and is 6 to 25 times slower than this.
using Fiber = void*;
[[gnu::naked, gnu::noipa]] void jump(Fiber*, Fiber*) {
  asm("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15; mov %rsp, (%rdi);"
      "mov (%rsi), %rsp; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");
}
void prepare(Fiber& fiber, char* stack, void (*entry)()) {
  void** top = reinterpret_cast<void**>(stack + STACK);
  top[-1] = nullptr;
  top[-2] = reinterpret_cast<void*>(entry);
  fiber = top - 8;
}
#else
using Fiber = ucontext_t;
void jump(Fiber* from, Fiber* to) { swapcontext(from, to); }
void prepare(Fiber& fiber, char* stack, void (*entry)()) {
  getcontext(&fiber);
  fiber.uc_stack = {stack, 0, STACK};
  makecontext(&fiber, entry, 0);
}
#endif

struct Copy {
  void* to;
  const void* from;
  int bytes, batch;
};

struct Lane {
  Fiber fiber;
  Lane* next;
  unsigned index;
  int batch = 0;
  std::deque<Copy> copies;
};

struct Queue {
  Lane *first = nullptr, *last = nullptr;
  unsigned length = 0;

  void append(Queue more) {
    (length ? last->next : first) = more.first;
    last = more.last;
    length += more.length;
  }
  void push(Lane* lane) { append({lane, lane, 1}); }
  Lane* pop() {
    length--;
    return std::exchange(first, first->next);
  }
};

struct Barrier {
  Queue waiting;
  int line;
  unsigned round = 0;
  // Rounds take turns, so that a lane can offer again before the others have read.
  Word offers[2][32];
};

struct Grid {
  const Kernel& kernel;
  const Launch& launch;
  const void* job;
  std::atomic<unsigned> started{0};
  std::atomic<Word> arrivals{0};
};

struct Block {
  Grid& grid;
  unsigned live;
  unsigned yields = 0;
  Fiber home;
  Lane* lane;
  Queue ready;
  Barrier all, warps[32];
};
__thread Block* block;

void run_next_lane(Fiber* from) {
  if (!block->live) return jump(from, &block->home);
  if (!block->ready.length) fail("some lanes never reach a barrier");
  Lane* next = block->lane = block->ready.pop();
  threadIdx.x = next->index;
  if (from != &next->fiber) jump(from, &next->fiber);
}

void meet(Barrier& barrier, unsigned lanes, int line) {
  if (barrier.waiting.length && barrier.line != line) fail("lanes wait at different barriers", line);
  barrier.line = line;
  barrier.waiting.push(block->lane);
  if (barrier.waiting.length == lanes) {
    block->ready.append(std::exchange(barrier.waiting, {}));
    barrier.round++;
  }
  run_next_lane(&block->lane->fiber);
}

void run_lane() {
  block->grid.kernel.body(block->grid.job);
  block->live--;
  run_next_lane(&block->lane->fiber);
}

// One place on the card, which takes blocks until none is left.
void run_blocks(Grid& grid) {
  const Launch& launch = grid.launch;
  const auto nth = [&](unsigned n, unsigned count) { return launch.reversed ? count - 1 - n : n; };
  const std::unique_ptr<char[]> stacks(new char[launch.threads * STACK]);
  Guarded memory(launch.shared_bytes, 16);
  shared = memory.start;
  blockDim.x = launch.threads;
  gridDim.x = launch.blocks;
  for (unsigned n; (n = grid.started++) < launch.blocks; memory.poison()) {
    blockIdx.x = nth(n, launch.blocks);
    Block state{grid, launch.threads};
    std::vector<Lane> lanes(launch.threads);
    for (unsigned i = 0; i < launch.threads; i++) {
      lanes[i].index = nth(i, launch.threads);
      prepare(lanes[i].fiber, &stacks[i * STACK], run_lane);
      state.ready.push(&lanes[i]);
    }
    block = &state;
    run_next_lane(&state.home);
    block = nullptr;
  }
}

std::map<std::string, const Kernel*>& kernels() {
  static auto& listed = *new std::map<std::string, const Kernel*>;
  return listed;
}

constexpr char UNTOUCHED = 0x3c;
}  // namespace

Kernel::Kernel(const char* name, unsigned most_threads, Size job_bytes, void (*body)(const void*))
    : name(name), most_threads(most_threads), job_bytes(job_bytes), body(body) {
  if (unlisted) {
    *unlisted = this;
    return;
  }
  // A fatbin does not say which unit it came from, so the name alone must do.
  if (!kernels().emplace(name, this).second) fail((std::string("two units define ") + name).c_str());
}

const Kernel* Kernel::find(const char* name) {
  const auto found = kernels().find(name);
  return found == kernels().end() ? nullptr : found->second;
}

void run(const Kernel& kernel, const Launch& launch, const void* job) {
  Grid grid{kernel, launch, job};
  std::vector<std::thread> places;
  while (places.size() < std::min(launch.blocks, launch.resident))
    places.emplace_back(run_blocks, std::ref(grid));
  for (std::thread& place : places) place.join();
}

Guarded::Guarded(Size bytes, Size alignment) : bytes(bytes) {
  const Size page = getpagesize(), usable = (bytes + page - 1) / page * page;
  mapped = usable + 2 * page;
  mapping = static_cast<char*>(mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (mapping == MAP_FAILED || mprotect(mapping + page, usable, PROT_READ | PROT_WRITE))
    fail("no memory left");
  start = mapping + page + (usable - bytes) / alignment * alignment;
  std::fill(mapping + page, start, UNTOUCHED);
  std::fill(start + bytes, mapping + page + usable, UNTOUCHED);
  poison();
}

Guarded::~Guarded() {
  const Size page = getpagesize();
  const auto untouched = [](char* from, char* to) { return std::count(from, to, UNTOUCHED) == to - from; };
  if (!untouched(mapping + page, start) || !untouched(start + bytes, mapping + mapped - page))
    fail("something wrote just outside an allocation");
  munmap(mapping, mapped);
}

// Huge numbers of both signs, as integers and as floats, so that neither a min nor a max hides them all.
void Guarded::poison() {
  memset(start, 0x5a, bytes);
  for (Size at = 0; at + 8 <= bytes; at += 24) memset(start + at, 0xda, 8);
}

void fail(const char* what, int line) {
  fprintf(stderr, "emulator: %s\n", what);
  if (block)
    fprintf(stderr, "  in %s, block %u, thread %u\n", block->grid.kernel.name, blockIdx.x, threadIdx.x);
  if (line) fprintf(stderr, "  at line %d\n", line);
  abort();
}

const Word* meet_warp(unsigned mask, Word offered, int line) {
  if (mask != ~0u) fail("a partial mask", line);
  Barrier& warp = block->warps[threadIdx.x / 32];
  Word* offers = warp.offers[warp.round % 2];
  offers[threadIdx.x % 32] = offered;
  meet(warp, 32, line);
  return offers;
}

long long nanoseconds() {
  static const auto start = std::chrono::steady_clock::now();
  return 1 + clock_rate * std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
}

bool meet_block(bool vote, int line) {
  Word& any = block->all.offers[block->all.round % 2][0];
  any = vote || (block->all.waiting.length && any);
  meet(block->all, blockDim.x, line);
  return any;
}

void meet_grid(int line) {
  Grid& grid = block->grid;
  if (!grid.launch.cooperative) fail("sync_grid needs a cooperative launch", line);
  meet_block(false, line);
  if (threadIdx.x == 0) {
    const Word everyone = (grid.arrivals++ / gridDim.x + 1) * gridDim.x;
    while (grid.arrivals < everyone) yield();
  }
  meet_block(false, line);
}

// Lets the block's other lanes run, and once they all have, other blocks.
void yield() {
  if (++block->yields > block->ready.length) {
    block->yields = 0;
    std::this_thread::yield();
  }
  block->ready.push(block->lane);
  run_next_lane(&block->lane->fiber);
}

void start_copy(void* to, const void* from, int bytes) {
  if ((Word(to) | Word(from)) % bytes) fail("a misaligned asynchronous copy");
  block->lane->copies.push_back({to, from, bytes, block->lane->batch});
}

void commit_copies() { block->lane->batch++; }

void await_copies(int pending) {
  std::deque<Copy>& copies = block->lane->copies;
  for (; !copies.empty() && copies[0].batch < block->lane->batch - pending; copies.pop_front())
    memcpy(copies[0].to, copies[0].from, copies[0].bytes);
}
}  // namespace emulator

// A stand-in for libcuda.so.1, with the functions that wavetile calls. What a card could refuse gets the
// driver's code. A mistake of the caller's, which a card might let pass, ends the process.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <set>
#include <utility>
#include <vector>

#include "knobs.h"
#include "lanes.h"
#include "streams.h"

using namespace emulator;

namespace {
enum Code {
  SUCCESS = 0,
  INVALID_VALUE = 1,
  OUT_OF_MEMORY = 2,
  NO_DEVICE = 100,
  INVALID_DEVICE = 101,
  NOT_FOUND = 500,
  NOT_READY = 600,
  COOPERATIVE_LAUNCH_TOO_LARGE = 720,
  NOT_SUPPORTED = 801,
};

// An H100's, but for the number of multiprocessors.
constexpr int THREADS_PER_SM = 2048, SHARED_PER_SM = 228 << 10, SHARED_PER_BLOCK = 227 << 10;
constexpr int SHARED_WITHOUT_OPT_IN = 48 << 10;

struct Function {
  const Kernel* kernel;
  int most_shared_bytes = SHARED_WITHOUT_OPT_IN;
};
using Module = std::map<std::string, Function>;

struct Rows {  // CUDA_MEMCPY2D
  struct {
    Size x, y;
    int memory_type;
    void* host;
    char* address;
    void* array;
    Size pitch;
  } from, to;
  Size width, count;
};

struct State {
  std::mutex mutex, whole_card;
  std::map<const char*, Guarded*, std::greater<>> allocations;
  std::set<Stream*> streams;
  std::atomic<Size> device_bytes{0};
};
State& state = *new State;  // never destroyed, since streams may outlive main
thread_local int context_depth;
thread_local bool is_first_push;

// Where a made resource is counted.
template <class T> int made(T** handle, T* resource) {
  *handle = resource;
  resources++;
  return SUCCESS;
}

// Freeing works even when it is told to fail, since the caller could do nothing about it.
int freed() {
  resources--;
  return injected();
}

int allocate(char** address, Size bytes) {
  if (!bytes) return INVALID_VALUE;
  Guarded* memory = new Guarded(bytes, 256);
  const std::lock_guard lock(state.mutex);
  state.allocations[memory->start] = memory;
  return made(address, memory->start);
}

// Like the driver, waits for all streams first. Gives the size.
Size deallocate(const char* address) {
  std::unique_lock lock(state.mutex);
  const auto entry = state.allocations.extract(address);
  if (!entry) fail("freeing what is not allocated");
  std::vector<Moment> ends;
  for (Stream* stream : state.streams) ends.push_back(stream->end());
  lock.unlock();
  std::for_each(ends.begin(), ends.end(), await);
  return std::unique_ptr<Guarded>(entry.mapped())->bytes;
}

void require_allocated(const char* address, Size bytes) {
  const std::lock_guard lock(state.mutex);
  const auto found = state.allocations.lower_bound(address);
  if (found == state.allocations.end() || address + bytes > found->first + found->second->bytes)
    fail("a copy or fill leaves its allocation");
}

// The handles 0, 1 and 2 name default streams, which here are one.
Stream* named(Stream* handle) {
  if (Size(handle) > 2) return handle;
  const std::lock_guard lock(state.mutex);
  static Stream* const usual = *state.streams.insert(Stream::open()).first;
  return usual;
}

int copy(Stream* stream, char* to, Size to_pitch, const char* from, Size from_pitch, Size width, Size count) {
  if (width > std::min(to_pitch, from_pitch)) return INVALID_VALUE;
  require_allocated(to, (count - 1) * to_pitch + width);
  require_allocated(from, (count - 1) * from_pitch + width);
  copied_bytes += width * count;
  named(stream)->push([=] {
    for (Size row = 0; row < count; row++) memcpy(to + row * to_pitch, from + row * from_pitch, width);
  });
  return SUCCESS;
}

int occupancy(const Function& function, unsigned threads, Size shared_bytes) {
  if (threads > function.kernel->most_threads || shared_bytes > Size(function.most_shared_bytes)) return 0;
  return std::min<Size>(
      {Size(blocks_per_multiprocessor), THREADS_PER_SM / threads, SHARED_PER_SM / (shared_bytes + 1024)});
}

int start(const Function& function, Launch launch, Stream* stream, void** parameters) {
  if (launch.threads % 32) fail("a block with part of a warp");
  if (!launch.blocks || launch.blocks >> 31 || !launch.threads) return INVALID_VALUE;
  launch.resident = occupancy(function, launch.threads, launch.shared_bytes) * multiprocessors;
  launch.reversed = reversed;
  if (!launch.resident) return INVALID_VALUE;
  if (launch.cooperative && !cooperative) return NOT_SUPPORTED;
  if (launch.cooperative && launch.blocks > launch.resident) return COOPERATIVE_LAUNCH_TOO_LARGE;
  if (!launch.cooperative && really_resident)
    launch.resident = std::min<Size>(launch.resident, really_resident);
  const char* job = static_cast<const char*>(parameters[0]);
  const Kernel* kernel = function.kernel;
  named(stream)->push([=, job = std::vector<char>(job, job + kernel->job_bytes)] {
    std::unique_lock turn(state.whole_card, std::defer_lock);
    if (one_at_a_time) turn.lock();
    run(*kernel, launch, job.data());
  });
  launches++;
  return SUCCESS;
}

[[gnu::destructor]] void check_for_leaks() {
  if (!report_leaks || !resources) return;
  fprintf(stderr, "emulator: %lld resources leaked, with %zu bytes\n", resources.load(),
          state.device_bytes.load());
  _exit(70);
}
}  // namespace

#define IN_CONTEXT                                              \
  if (!context_depth) fail("no context is set on this thread"); \
  MAY_FAIL

EXPORT Knob* emulator_knob(const char* name) { return &knobs.at(name); }

EXPORT int cuGetErrorString(int code, const char** text) {
  *text = code == NO_DEVICE ? "no CUDA-capable device is detected" : "emulated failure";
  return SUCCESS;
}

// The real NVRTC asks any driver that it finds for this, and crashes if the function is missing.
EXPORT int cuGetExportTable(const void**, const void*) { return NOT_SUPPORTED; }

// Cards and contexts.

EXPORT int cuInit(unsigned) {
  MAY_FAIL;
  return devices ? SUCCESS : NO_DEVICE;
}
EXPORT int cuDriverGetVersion(int* version) {
  MAY_FAIL;
  return *version = driver_version, SUCCESS;
}
EXPORT int cuDeviceGetCount(int* count) {
  MAY_FAIL;
  return *count = devices, SUCCESS;
}
EXPORT int cuDeviceGet(int* device, int ordinal) {
  MAY_FAIL;
  return (*device = ordinal) < devices ? SUCCESS : INVALID_DEVICE;
}
EXPORT int cuDeviceGetName(char* name, int room, int) {
  MAY_FAIL;
  return snprintf(name, room, "Emulator"), SUCCESS;
}
EXPORT int cuDeviceTotalMem_v2(Size* bytes, int) {
  MAY_FAIL;
  return *bytes = memory_bytes, SUCCESS;
}
EXPORT int cuDeviceGetAttribute(int* value, int attribute, int device) {
  MAY_FAIL;
  switch (attribute) {
    case 13:
      return *value = 132 * 1'980'000 / multiprocessors / slowdown, SUCCESS;
    case 16:
      return *value = device && other_multiprocessors ? other_multiprocessors : multiprocessors, SUCCESS;
    case 17:
      return *value = watchdog, SUCCESS;
    case 36:
      return *value = 2'619'000 / slowdown, SUCCESS;
    case 37:
      return *value = 5120, SUCCESS;
    case 75:
      return *value = capability / 10, SUCCESS;
    case 76:
      return *value = capability % 10, SUCCESS;
    case 87:
      return *value = 2, SUCCESS;
    case 95:
      return *value = cooperative, SUCCESS;
    case 97:
      return *value = SHARED_PER_BLOCK, SUCCESS;
    default:
      fail("an attribute that is not emulated");
  }
}
EXPORT int cuDevicePrimaryCtxRetain(State** context, int) {
  MAY_FAIL;
  return is_first_push = true, made(context, &state);
}
EXPORT int cuDevicePrimaryCtxRelease_v2(int) { return freed(); }
EXPORT int cuCtxPushCurrent_v2(State*) {
  // One comes before every call and every poll. A later one would take the same way out as that call.
  if (std::exchange(is_first_push, false)) MAY_FAIL;
  return context_depth++, contexts_entered++, SUCCESS;
}
EXPORT int cuCtxPopCurrent_v2(State**) {
  if (!context_depth--) fail("popping a context that was not pushed");
  return contexts_entered--, SUCCESS;
}

// Kernels. A fatbin is ignored: its units are linked into this library.

EXPORT int cuModuleLoadDataEx(Module** module, const void* image, unsigned, void*, void*) {
  IN_CONTEXT;
  if (module_error) return module_error;
  Compiled compiled;
  if (memcmp(image, compiled.magic, sizeof compiled.magic)) return made(module, new Module);
  memcpy(&compiled, image, sizeof compiled);
  return made(module, new Module{{compiled.kernel->name, Function{compiled.kernel}}});
}
EXPORT int cuModuleUnload(Module* module) { return delete module, freed(); }
EXPORT int cuModuleGetFunction(Function** function, Module* module, const char* name) {
  IN_CONTEXT;
  const Kernel* kernel = module->count(name) ? module->at(name).kernel : Kernel::find(name);
  if (!kernel) return NOT_FOUND;
  *function = &module->emplace(name, Function{kernel}).first->second;
  return SUCCESS;
}
EXPORT int cuFuncGetAttribute(int* static_shared_bytes, int, Function*) {
  IN_CONTEXT;
  return *static_shared_bytes = 0, SUCCESS;
}
EXPORT int cuFuncSetAttribute(Function* function, int, int shared_bytes) {
  IN_CONTEXT;
  if (shared_bytes > SHARED_PER_BLOCK) return INVALID_VALUE;
  return function->most_shared_bytes = shared_bytes, SUCCESS;
}
EXPORT int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Function* function, int threads,
                                                       Size shared) {
  IN_CONTEXT;
  return *blocks = occupancy(*function, threads, shared), SUCCESS;
}
EXPORT int cuLaunchKernel(Function* function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned,
                          unsigned, unsigned shared, Stream* stream, void** parameters, void**) {
  IN_CONTEXT;
  return start(*function, {blocks, threads, shared, false}, stream, parameters);
}
EXPORT int cuLaunchCooperativeKernel(Function* function, unsigned blocks, unsigned, unsigned,
                                     unsigned threads, unsigned, unsigned, unsigned shared, Stream* stream,
                                     void** parameters) {
  IN_CONTEXT;
  return start(*function, {blocks, threads, shared, true}, stream, parameters);
}

// Memory.

EXPORT int cuMemGetInfo_v2(Size* free, Size* total) {
  IN_CONTEXT;
  *total = memory_bytes;
  *free = *total - std::min(*total, state.device_bytes.load());
  return SUCCESS;
}
EXPORT int cuMemAlloc_v2(char** address, Size bytes) {
  IN_CONTEXT;
  if (bytes > Size(memory_bytes) || state.device_bytes + bytes > Size(memory_bytes)) return OUT_OF_MEMORY;
  state.device_bytes += bytes;
  return allocate(address, bytes);
}
EXPORT int cuMemFree_v2(char* address) { return state.device_bytes -= deallocate(address), freed(); }
EXPORT int cuMemHostAlloc(char** address, Size bytes, unsigned) {
  IN_CONTEXT;
  return allocate(address, bytes);
}
EXPORT int cuMemHostGetDevicePointer_v2(char** address, char* host, unsigned) {
  IN_CONTEXT;
  return *address = host, SUCCESS;
}
EXPORT int cuMemFreeHost(char* address) { return deallocate(address), freed(); }
EXPORT int cuMemsetD8Async(char* address, unsigned char byte, Size bytes, Stream* stream) {
  IN_CONTEXT;
  require_allocated(address, bytes);
  named(stream)->push([=] { memset(address, byte, bytes), *address += lost_tickets; });
  return SUCCESS;
}
EXPORT int cuMemcpyAsync(char* to, const char* from, Size bytes, Stream* stream) {
  IN_CONTEXT;
  return copy(stream, to, bytes, from, bytes, bytes, 1);
}
EXPORT int cuMemcpy2DAsync_v2(const Rows* rows, Stream* stream) {
  IN_CONTEXT;
  const auto& [from, to, width, count] = *rows;
  return copy(stream, to.address, to.pitch, from.address, from.pitch, width, count);
}

// Streams and events.

EXPORT int cuStreamCreate(Stream** stream, unsigned) {
  IN_CONTEXT;
  const std::lock_guard lock(state.mutex);
  return made(stream, *state.streams.insert(Stream::open()).first);
}
EXPORT int cuStreamDestroy_v2(Stream* stream) {
  // The driver would not wait, but then `deallocate` could not see the work that is left.
  await(stream->end());
  const std::lock_guard lock(state.mutex);
  state.streams.erase(stream);
  return stream->close(), freed();
}
EXPORT int cuStreamQuery(Stream* stream) {
  IN_CONTEXT;
  return passed(named(stream)->end()) ? SUCCESS : NOT_READY;
}
EXPORT int cuStreamSynchronize(Stream* stream) {
  IN_CONTEXT;
  return await(named(stream)->end()), SUCCESS;
}
EXPORT int cuEventCreate(Moment** event, unsigned) {
  IN_CONTEXT;
  return made(event, new Moment);
}
EXPORT int cuEventDestroy_v2(Moment* event) { return delete event, freed(); }
EXPORT int cuEventRecord(Moment* event, Stream* stream) {
  IN_CONTEXT;
  return *event = named(stream)->push([] {}), SUCCESS;
}
EXPORT int cuStreamWaitEvent(Stream* stream, Moment* event, unsigned) {
  IN_CONTEXT;
  return named(stream)->push([moment = *event] { await(moment); }), SUCCESS;
}
EXPORT int cuEventQuery(Moment* event) {
  // How often an event is polled is chance, so only the last poll counts, and call N is the same in every
  // run.
  if (!passed(*event)) return NOT_READY;
  IN_CONTEXT;
  return SUCCESS;
}
EXPORT int cuEventSynchronize(Moment* event) {
  IN_CONTEXT;
  return await(*event), SUCCESS;
}
EXPORT int cuEventElapsedTime(float* milliseconds, Moment* start, Moment* end) {
  IN_CONTEXT;
  if (!start->valid() || !end->valid()) return INVALID_VALUE;
  if (!passed(*start) || !passed(*end)) return NOT_READY;
  return *milliseconds = std::chrono::duration<float, std::milli>(end->get() - start->get()).count(), SUCCESS;
}

// A stand-in for NVRTC, which scripts/emulate names in WAVETILE_NVRTC. It compiles a rule's kernel as the
// Makefile compiles a unit, and loads it. The "machine code" says where the kernel is.
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <string>

#include "knobs.h"
#include "lanes.h"

using emulator::Compiled, emulator::Kernel, emulator::Size;

namespace {
struct Program {
  std::map<std::string, std::string> files;
  Compiled compiled;
};

const Kernel* compile(const Program& program) {
  std::string folder = std::filesystem::temp_directory_path() / "wavetile-XXXXXX";
  if (!mkdtemp(folder.data())) return nullptr;
  std::filesystem::create_directory(folder + "/rules");
  for (const auto& [name, text] : program.files) std::ofstream(folder + "/" + name) << text;
  const Kernel* kernel = nullptr;
  if (system(("cd '" + folder + "' && " COMPILE_UNIT " -I. unit.cu -o unit.so").c_str()) == 0) {
    Kernel::unlisted = &kernel;
    if (!dlopen((folder + "/unit.so").c_str(), RTLD_NOW)) emulator::fail(dlerror());
    Kernel::unlisted = nullptr;
  }
  std::filesystem::remove_all(folder);
  return kernel;
}
}  // namespace

EXPORT int nvrtcVersion(int* major, int* minor) { return *major = 13, *minor = 0; }
EXPORT const char* nvrtcGetErrorString(int) { return "NVRTC_ERROR_EMULATED"; }
EXPORT int nvrtcCreateProgram(Program** program, const char* code, const char*, int count,
                              const char** headers, const char** names) {
  MAY_FAIL;
  emulator::resources++;
  *program = new Program{{{"unit.cu", code}}, {}};
  for (int k = 0; k < count; k++) (*program)->files[names[k]] = headers[k];
  return 0;
}
// Tests start many solvers for one rule, so they share its kernel.
EXPORT int nvrtcCompileProgram(Program* program, int, const char**) {
  MAY_FAIL;
  emulator::compilations++;
  static std::mutex mutex;
  static std::map<std::string, const Kernel*> known;
  const std::lock_guard lock(mutex);
  const Kernel*& kernel = known[program->files["unit.cu"]];
  program->compiled.kernel = kernel = kernel ? kernel : compile(*program);
  constexpr int COMPILATION_FAILED = 6;
  return kernel ? 0 : COMPILATION_FAILED;
}
EXPORT int nvrtcGetProgramLogSize(Program*, Size* size) { return *size = 1, 0; }
EXPORT int nvrtcGetProgramLog(Program*, char* log) { return *log = 0; }
EXPORT int nvrtcGetCUBINSize(Program*, Size* size) {
  MAY_FAIL;
  return *size = sizeof(Compiled), 0;
}
EXPORT int nvrtcGetCUBIN(Program* program, char* code) {
  MAY_FAIL;
  return memcpy(code, &program->compiled, sizeof(Compiled)), 0;
}
EXPORT int nvrtcDestroyProgram(Program** program) {
  return delete *program, emulator::resources--, emulator::injected();
}

# Builds $(OUT)/libcuda.so.1. scripts/emulate runs this from the top of the repository.
HERE = tests/emulator
CXXFLAGS = -std=c++17 -fPIC -pthread -fvisibility=hidden -ftls-model=initial-exec -MMD -MP
# Arithmetic as on a GPU, where a misaligned access is a fault.
UNIT_FLAGS = -O1 -ffp-contract=off -fwrapv -fno-strict-aliasing -fno-exceptions \
	-fsanitize=alignment -fno-sanitize-recover=all

.DELETE_ON_ERROR:
all: $(OUT)/libcuda.so.1

include $(OUT)/units.mk
OBJECTS = $(OUT)/compiler.o $(OUT)/driver.o $(OUT)/lanes.o $(UNITS:%=$(OUT)/units/%.o)
-include $(OBJECTS:.o=.d)

$(OUT)/units.mk: $(HERE)/units.rs $(wildcard src/backend/gpu/kernel_table/*.rs)
	mkdir -p $(OUT)/units
	MAKEFLAGS= rustc --edition 2024 $< -o $(OUT)/write-units
	$(OUT)/write-units $(OUT)/units > $@

$(OUT)/%.o: $(HERE)/%.cpp $(HERE)/Makefile
	$(CXX) $(CXXFLAGS) $(CPPFLAGS) -O2 -Wall -c $< -o $@

$(OUT)/compiler.o: CPPFLAGS = -DCOMPILE_UNIT='"$(CXX) $(CXXFLAGS) $(UNIT_FLAGS) -shared -Wl,--no-as-needed $(abspath $(OUT))/libcuda.so.1 \
	-include $(abspath $(HERE))/intrinsics.h -x c++"'

$(OUT)/units/%.o: $(OUT)/units/%.cu $(HERE)/Makefile
	$(CXX) $(CXXFLAGS) $(UNIT_FLAGS) -include $(HERE)/intrinsics.h -I kernels -x c++ -c $< -o $@

$(OUT)/libcuda.so.1: $(OBJECTS) $(OUT)/units.mk
	$(CXX) -shared -pthread -fsanitize=alignment -Wl,-soname,libcuda.so.1,-z,defs $(OBJECTS) -o $@

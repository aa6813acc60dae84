// Alignment of one pair, of any length. src/backend/gpu/table.rs lists the entry points.
#include "rules/affine.cuh"
#include "sequence_walker.cuh"

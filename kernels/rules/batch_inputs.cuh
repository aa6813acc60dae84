// What the kernels for many small alignments read and write.
#pragma once
#include "traceback.cuh"

struct Sequences {
  const unsigned char* codes;
  const Index* offsets;

  // Returns the sequence's length.
  DEVICE int look_up(unsigned index, const unsigned char*& first) const {
    const Index start = __ldg(offsets + index);
    first = codes + start;
    return int(__ldg(offsets + index + 1) - start);
  }
};

struct AlignBatchInputs {
  Sequences queries, targets;
  Scoring scoring;  // its last query letter is the padding's, whose rows repeat the top border
  int* scores;
  Trace* traces;
  unsigned* operations;
  int operation_words;  // for each pair
  Mode mode;
};

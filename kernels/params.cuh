// What the host passes to a kernel. src/backend/gpu/params.rs mirrors these structs, and a test compares them.
#pragma once
#include "intrinsics.cuh"

using Index = long long;
constexpr unsigned WHOLE_WARP = 0xffffffffu;

DEVICE int lane() { return threadIdx.x % 32; }

// CUDA has these for two operands of one type. With the type named, they take any.
template <class T> DEVICE T min(T a, T b) { return b < a ? b : a; }
template <class T> DEVICE T max(T a, T b) { return a < b ? b : a; }
template <class T> DEVICE T divide_up(T a, T b) { return (a + b - 1) / b; }

// A stack of matrices in any layout. Its strides count in T, and may be 0 or negative.
template <class T> struct Strided {
  T* first;
  Index matrix, row, column;

  DEVICE T* at(Index k, Index i, Index j) const { return first + k * matrix + i * row + j * column; }
};

// A cache line to itself, so that polling one counter does not slow the writer of another.
struct Counter {
  Index value;
  char padding[120];
};

// The host zeroes this on the launch's stream. One progress counter for each strip follows it.
struct Counters {
  Counter tickets, cells_done, aborted, next_signal, deadline;
};

// Host memory, mapped.
struct Signals {
  unsigned long long cells_done;
  unsigned abort, padding;
};

// How the blocks of a launch reach each other, and the host.
struct Control {
  Counters* counters;
  Signals* signals;
  Index time_slice_ns;  // after which no more tickets are drawn, unless it is 0
};

enum class Schedule : int { CHAIN, GRID_SYNC, LAUNCHES };

// One grid of a launch. Rows and columns count as the rule's inputs do. Its rows are cut into strips and its
// columns into spans; where they cross is a task, which one block walks from left to right.
struct Rectangle {
  Index top, left, height, width;
  Index first_row, end_row;  // those that this launch covers
  Index strips, span;
  Index spacing;                // between saved borders: `height` or more, or whole strips
  Index lowest, highest;        // the band: cells whose column less row is outside this range are never read
  Index first_strip;            // among the launch's counters, corners and peaks
  Index across, across_stride;  // among the launch's lines: the top border, then each saved row
  Index down, down_stride;      // the left border, with the corner before it, then each saved column
};

struct Plan {
  Rectangle first;  // so that a lone rectangle needs no list
  const Rectangle* rectangles;
  Index rectangle_count;
  Index tickets;   // under CHAIN
  Index diagonal;  // the anti-diagonal of tasks that this launch runs, under LAUNCHES
  Control control;
  Schedule schedule;
  int padding;
};

// A strip's highest score, and the first column panel that has it. The host zeroes it.
struct StripPeak {
  int score, panel;
};

// Where a task's borders come from and go to. Blocks write these for each other, so none is const or
// __restrict__: that would allow reads through the non-coherent cache.
template <class Edge> struct Borders {
  Edge* lines;
  Edge* corners;     // for each strip, the cell north-west of its next piece
  StripPeak* peaks;  // for each strip, if the rule has them
};

template <class Rule> struct ChainParams {
  Plan plan;
  Borders<typename Rule::Edge> borders;
  typename Rule::Inputs inputs;
};

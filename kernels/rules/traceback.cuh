// What the tracebacks on the card share: the borders of each mode, and the form of their answer.
#pragma once
#include "pair_scores.cuh"

enum class Mode : int { GLOBAL, LOCAL, INFIX, OVERLAP };
// The host tells whether two different codes match.
enum Operation : unsigned { EQUAL, UNCOMPARED, INSERTION, DELETION };

// The borders of a mode. Rows and columns count from 0, so the borders are at -1.
template <int PIECES> struct ModeBorders {
  const Scoring& scoring;
  Mode mode;

  DEVICE int gap(int letters) const { return letters <= 0 ? 0 : -scoring.gap_cost<PIECES>(letters); }
  DEVICE int top(int column) const { return mode == Mode::GLOBAL ? gap(column + 1) : 0; }
  DEVICE int left(int row) const { return mode == Mode::GLOBAL || mode == Mode::INFIX ? gap(row + 1) : 0; }
};

// The places between letters at which an alignment ends, and at which it stopped or met a border.
struct Trace {
  int query_start, target_start, query_end, target_end;
  int operations;
};

// Writes two bits for each operation, the alignment's last first.
class OperationWriter {
 public:
  DEVICE OperationWriter(unsigned* words) : words_(words) {}

  DEVICE void push(Operation operation) {
    word_ |= operation << 2 * (count_ % 16);
    if (++count_ % 16 != 0) return;
    *words_++ = word_;
    word_ = 0;
  }

  // Returns the number of operations.
  DEVICE int finish() const {
    if (count_ % 16 != 0) *words_ = word_;
    return count_;
  }

 private:
  unsigned* words_;
  unsigned word_ = 0;
  int count_ = 0;
};

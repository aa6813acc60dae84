// One small alignment as a single lane sees it: its traceback from a table of H alone.
#pragma once
#include "traceback.cuh"

// Traces back from a `score` in `column`. `table(i, j)` gives H.
//
// The rule for ties needs no E or F: a gap is the shortest that explains H.
template <int PIECES, class Table>
DEVICE Trace trace_back(const ModeBorders<PIECES>& borders, const unsigned char* query,
                        const unsigned char* target, int height, bool may_end_in_any_row, int column,
                        int score, Table table, unsigned* operations) {
  const Scoring& scoring = borders.scoring;
  const auto at = [&](int i, int j) {
    return i < 0 ? borders.top(j) : j < 0 ? borders.left(i) : table(i, j);
  };
  int i = may_end_in_any_row ? 0 : height - 1, j = column;
  while (may_end_in_any_row && at(i, j) != score) i++;

  Trace trace = {0, 0, i + 1, j + 1, 0};
  OperationWriter writer(operations);
  while (i >= 0 && j >= 0 && !(borders.mode == Mode::LOCAL && score == 0)) {
    const int a = __ldg(query + i), b = __ldg(target + j), diagonal = at(i - 1, j - 1);
    if (score == diagonal + __ldg(scoring.scores + b * scoring.query_letters + a) - scoring.first_cost()) {
      writer.push(a == b ? EQUAL : UNCOMPARED);
      i--, j--;
      score = diagonal;
      continue;
    }
    int length = 1;
    while (length <= j + 1 && at(i, j - length) + borders.gap(length) != score) length++;
    const bool deletion = length <= j + 1;
    if (!deletion) {
      for (length = 1; length <= i && at(i - length, j) + borders.gap(length) != score;) length++;
    }
    (deletion ? j : i) -= length;
    score -= borders.gap(length);
    while (length-- > 0) writer.push(deletion ? DELETION : INSERTION);
  }
  trace.operations = writer.finish();
  trace.query_start = i + 1;
  trace.target_start = j + 1;
  return trace;
}

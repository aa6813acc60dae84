// The unit of work: a rectangle with its top and left borders in, and its bottom and right borders out.
#pragma once
#include "lanes.cuh"
#include "schedule.cuh"

// The part of `task` in which `height` rows from `row` meet the band.
//
// A rule that HAS_BAND has no cells outside it, and masks them. Its part starts on a whole tile, and left of
// the band, so that its left border and corner are outside. A rule that HAS_STAND_INS computes whole
// rectangles, from borders that `stand_in` completes.
template <class Rule, int TILE>
DEVICE Task clip_to_band(const Rectangle& rectangle, Task task, Index row, int height) {
  if constexpr (Rule::HAS_BAND) {
    const Index first = rectangle.left + (row + rectangle.lowest - 1 - rectangle.left) / TILE * TILE;
    task.first_column = max(task.first_column, first);
  } else if constexpr (Rule::HAS_STAND_INS) {
    task.first_column = max(task.first_column, row + rectangle.lowest);
  }
  if (Rule::HAS_BAND || Rule::HAS_STAND_INS) {
    task.end_column = min(task.end_column, row + height + rectangle.highest);
  }
  return task;
}

// The part of a task that lies between two saved columns. Between saved lines, borders are updated in place:
// `bottom` may be `top`, and `right` may be `left`. Every pointer is at the piece's own first row or column.
template <class Rule> struct Piece {
  using Edge = typename Rule::Edge;
  Index first_column;
  int width;
  Edge corner;
  Edge *top, *left, *bottom, *right;
  Edge* next_corner;    // receives top[width - 1], before `bottom` overwrites it
  int lowest, highest;  // the band, in the piece's coordinates

  // The piece of `task` that starts at `row` and `column`.
  DEVICE Piece(const Rectangle& rectangle, const Borders<Edge>& borders, const Task& task, Index row,
               Index column)
      : first_column(column) {
    const Index i = row - rectangle.top, j = column - rectangle.left, spacing = rectangle.spacing;
    const Index row_panel = i / spacing, column_panel = j / spacing;
    width = int(min(task.end_column - column, (column_panel + 1) * spacing - j));
    bottom = borders.lines + rectangle.across + (row_panel + 1) * rectangle.across_stride + j;
    top = i == row_panel * spacing ? bottom - rectangle.across_stride : bottom;
    right = borders.lines + rectangle.down + (column_panel + 1) * rectangle.down_stride + i;
    left = j == column_panel * spacing ? right - rectangle.down_stride : right;
    next_corner = borders.corners + rectangle.first_strip + task.strip;
    constexpr Index FAR = 1 << 30;
    lowest = int(max(-FAR, min(rectangle.lowest + row - column, FAR)));
    highest = int(max(-FAR, min(rectangle.highest + row - column, FAR)));
    corner = unless_outside(-1, -1, j == 0 ? left - 1 : next_corner);
  }

  DEVICE Index end_column() const { return first_column + width; }
  DEVICE Edge top_at(int column) const { return unless_outside(-1, column, top + column); }
  DEVICE Edge left_at(int row) const { return row < 0 ? corner : unless_outside(row, -1, left + row); }

  DEVICE bool in_band(int row, int column) const { return lowest <= column - row && column - row <= highest; }

  // Whether the piece's first `height` rows are inside the band from `first` up to `end`.
  DEVICE bool band_covers(int height, int first, int end) const {
    return !Rule::HAS_BAND || (first - (height - 1) >= lowest && end - 1 <= highest);
  }

  // Bit r says whether cell (row + r, column) is inside the band.
  DEVICE unsigned band_bits(int row, int column) const {
    return bits_between(column - row - highest, column - row - lowest);
  }

  // For a strip that starts here, inside its rectangle: takes its corner from the strip above, and continues
  // that down its left border. The whole warp calls this.
  DEVICE void complete_left(const typename Rule::Inputs& inputs, int height) {
    corner = top[-1];
    for (int row = lane(); row < height; row += 32) left[row] = Rule::stand_in(inputs, corner, row + 1);
    __syncwarp();
  }

  // For a strip that ends here: continues its bottom border as far as the strip below may read it.
  DEVICE void complete_bottom(const typename Rule::Inputs& inputs, int columns) const {
    const Edge last = bottom[width - 1];
    for (int k = lane(); k < columns; k += 32) bottom[width + k] = Rule::stand_in(inputs, last, k + 1);
  }

 private:
  // Outside the band, a border holds whatever was there before.
  DEVICE Edge unless_outside(int row, int column, const Edge* edge) const {
    if constexpr (Rule::HAS_BAND) {
      if (!in_band(row, column)) return Rule::outside();
    }
    return *edge;
  }
};

// Keeps a strip's highest `score`, which the piece at `column` may have raised. Its pieces come from the
// left.
DEVICE void record_peak(const Rectangle& rectangle, StripPeak* peaks, Index strip, Index column, int score) {
  StripPeak& known = peaks[rectangle.first_strip + strip];
  if (score > known.score) known = {score, int((column - rectangle.left) / rectangle.spacing)};
}

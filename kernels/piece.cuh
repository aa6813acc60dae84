// The unit of work: a rectangle with its top and left borders in, and its bottom and right borders out.
#pragma once
#include "lanes.cuh"
#include "schedule.cuh"

// The part of `task` in which `height` rows from `row` meet the window. It starts on a whole tile, and left
// of the window, so that its left border and corner are outside.
template <class Rule, int TILE>
DEVICE Task clip_to_window(const Plan& plan, Task task, Index row, int height) {
  if constexpr (Rule::HAS_WINDOW) {
    task.first_column = greatest(task.first_column, (row + plan.lowest - 1) / TILE * TILE);
    task.end_column = least(task.end_column, row + height + plan.highest);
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
  int lowest, highest;  // the window, in the piece's coordinates

  // The piece of `task` that starts at `row` and `column`.
  DEVICE Piece(const Plan& plan, const Borders<Edge>& borders, const Task& task, Index row, Index column)
      : first_column(column) {
    const Index band = row / plan.spacing, panel = column / plan.spacing;
    width = int(least(task.end_column, (panel + 1) * plan.spacing) - column);
    bottom = borders.across + (band + 1) * plan.width + column;
    top = row == band * plan.spacing ? bottom - plan.width : bottom;
    right = borders.down + 1 + (panel + 1) * plan.height + row;
    left = column == panel * plan.spacing ? right - plan.height : right;
    next_corner = borders.corners + task.strip;
    constexpr Index FAR = 1 << 30;
    lowest = int(greatest(-FAR, least(plan.lowest + row - column, FAR)));
    highest = int(greatest(-FAR, least(plan.highest + row - column, FAR)));
    corner = unless_outside(-1, -1, column == 0 ? left - 1 : next_corner);
  }

  DEVICE Index end_column() const { return first_column + width; }
  DEVICE Edge top_at(int column) const { return unless_outside(-1, column, top + column); }
  DEVICE Edge left_at(int row) const { return row < 0 ? corner : unless_outside(row, -1, left + row); }

  DEVICE bool in_window(int row, int column) const {
    return lowest <= column - row && column - row <= highest;
  }

  // Whether the piece's first `height` rows are inside the window from `first` up to `end`.
  DEVICE bool window_covers(int height, int first, int end) const {
    return !Rule::HAS_WINDOW || (first - (height - 1) >= lowest && end - 1 <= highest);
  }

  // Bit r says whether cell (row + r, column) is inside the window.
  DEVICE unsigned window_bits(int row, int column) const {
    return bits_between(column - row - highest, column - row - lowest);
  }

 private:
  // Outside the window, a border holds whatever was there before.
  DEVICE Edge unless_outside(int row, int column, const Edge* edge) const {
    if constexpr (Rule::HAS_WINDOW) {
      if (!in_window(row, column)) return Rule::outside();
    }
    return *edge;
  }
};

// Keeps the highest `peak` of a strip's pieces within one panel. The host reduces these, in order.
template <class Edge>
DEVICE void record_peak(const Plan& plan, const Borders<Edge>& borders, Index strip, Index column, int peak) {
  int& known = borders.peaks[strip * divide_up(plan.width, plan.spacing) + column / plan.spacing];
  known = column % plan.spacing == 0 ? peak : greatest(known, peak);
}

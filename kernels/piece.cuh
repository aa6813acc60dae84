// The unit of work: a rectangle with its top and left borders in, and its bottom and right borders out.
#pragma once
#include "schedule.cuh"

// The part of a task that lies between two saved columns. Between saved lines, borders are updated in place:
// `bottom` may be `top`, and `right` may be `left`. Every pointer is at the piece's own first row or column.
template <class Edge> struct Piece {
  Index first_column;
  int width;
  Edge corner;
  Edge *top, *left, *bottom, *right;
  Edge* next_corner;  // receives top[width - 1], before `bottom` overwrites it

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
    corner = column == 0 ? left[-1] : *next_corner;
  }

  DEVICE Index end_column() const { return first_column + width; }
};

// Keeps the highest `peak` of a strip's pieces within one panel. The host reduces these, in order.
template <class Edge>
DEVICE void record_peak(const Plan& plan, const Borders<Edge>& borders, Index strip, Index column, int peak) {
  int& known = borders.peaks[strip * divide_up(plan.width, plan.spacing) + column / plan.spacing];
  known = column % plan.spacing == 0 ? peak : greatest(known, peak);
}

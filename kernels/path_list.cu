// What a stack of cost matrices needs before and after the chain has swept it, so that neither borders nor
// tables cross the link. A warp takes a matrix. src/backend/gpu/kernel_table/ lists the entry points.
#include "lanes.cuh"
#include "rectangle_walker.cuh"
#include "rules/real.cuh"

struct PathEnd {
  double value;
  Index column, steps;
  Index is_refused;  // the chain met a cost that it does not take
};

enum Step : unsigned char { NORTH_WEST, WEST, NORTH };

template <class T> struct PathListInputs {
  Strided<const T> tables;
  const int* refusals;
  PathEnd* ends;
  Step* steps;  // from each path's last cell back, or null
  Index most_steps;
  Index has_free_ends;
};

template <class T> struct PathBorders {
  using Edge = T;
  using Inputs = PathListInputs<T>;
  const Inputs& in;
  const Borders<T>& borders;
  const Rectangle rectangle;

  DEVICE void run(Index) const {
    for (Index j = lane(); j < rectangle.width; j += 32) {
      borders.lines[rectangle.across + j] = in.has_free_ends ? 0 : infinity<T>();
    }
    for (Index i = lane() - 1; i < rectangle.height; i += 32) {
      borders.lines[rectangle.down + i] = i < 0 ? 0 : infinity<T>();
    }
  }
};

// Finds where the path ends, and follows it back through the table.
template <class T> struct PathTraceback {
  using Edge = T;
  using Inputs = PathListInputs<T>;
  const Inputs& in;
  const Borders<T>& borders;
  const Rectangle rectangle;

  // The cells that are so many rows and columns before one of the path's.
  struct Staging {
    T before[32][32];
  };

  DEVICE void run(Index index) const {
    const T* last_row = borders.lines + rectangle.across + rectangle.across_stride;
    const Index column = in.has_free_ends ? first_least(last_row) : rectangle.width - 1;
    const T value = last_row[column];
    const bool is_refused = in.refusals[index], is_traced = in.steps && !is_refused && value < infinity<T>();
    const Index steps = is_traced ? follow(index, rectangle.height - 1, column) : 0;
    if (is_leader()) in.ends[index] = {value, column, steps, is_refused};
  }

 private:
  DEVICE Index first_least(const T* row) const {
    T least = infinity<T>();
    Index place = 0;
    for (Index j = lane(); j < rectangle.width; j += 32) {
      if (row[j] < least) least = row[j], place = j;
    }
    const bool is_least = least == -max_among<32>(-least);
    return -max_among<32>(is_least ? -place : -EVERYTHING);
  }

  DEVICE bool is_start(Index i, Index j) const { return i == 0 && (j == 0 || in.has_free_ends); }

  // Gives the number of steps. Every lane takes them all, since a load for each would cost ten times as much.
  DEVICE Index follow(Index index, Index i, Index j) const {
    auto& before = shared_memory<Staging>().before;
    Step* const steps = in.steps + index * in.most_steps;
    Index count = 0;
    while (!is_start(i, j)) {
      __syncwarp();
#pragma unroll
      for (int r = 0; r < 32; r++) {
        before[r][lane()] = r <= i && lane() <= j ? *in.tables.at(index, i - r, j - lane()) : infinity<T>();
      }
      __syncwarp();
      for (int r = 0, c = 0; r < 31 && c < 31 && !is_start(i, j); count++) {
        const T north_west = before[r + 1][c + 1], north = before[r + 1][c], west = before[r][c + 1];
        const Step step = north_west <= west && north_west <= north ? NORTH_WEST
                          : west <= north                           ? WEST
                                                                    : NORTH;
        if (is_leader()) steps[count] = step;
        if (step != WEST) r++, i--;
        if (step != NORTH) c++, j--;
      }
    }
    return count;
  }
};

// Edit distances of short queries in infix mode, with a whole column in the bits of one register (Myers,
// 1999). Each lane takes a pair, and neighbours share their target. src/backend/gpu/kernel_table/ lists the
// entry points.
#include "batch_walker.cuh"
#include "rules/batch_inputs.cuh"

// A query takes the top bits of a Word. The rows before it match every letter, and so repeat the top border.
template <class Word> class Pattern {
 public:
  using Inputs = AlignBatchInputs;
  static constexpr int BITS = 8 * sizeof(Word);

  DEVICE Pattern(const Scoring& scoring, const unsigned char* query, int height)
      : matches_(&shared_memory<Word>() + lane()), height_(height) {
    for (int letter = 0; letter < scoring.target_letters; letter++) {
      const int* pairs = scoring.scores + letter * scoring.query_letters;
      Word unequal = 0;
      for (int row = 0; row < height; row++) {
        unequal |= Word(__ldg(pairs + __ldg(query + row)) != scoring.first_cost()) << (BITS - height + row);
      }
      matches_[32 * letter] = ~unequal;
    }
  }

  DEVICE int least_distance(const unsigned char* target, int width) const {
    // The rows whose distance is one more than that of the row before, and those where it is one less.
    Word rises = ~Word(0) << (BITS - height_), falls = 0;
    int distance = height_, least = height_;
#pragma unroll 8
    for (int column = 0; column < width; column++) {
      const Word matches = matches_[32 * __ldg(target + column)];
      // The rows that equal the cell to their north-west. The sum's carry runs down a stretch of rises.
      const Word level = (((matches & rises) + rises) ^ rises) | matches | falls;
      const Word grown = falls | ~(level | rises), shrunk = rises & level;
      distance += int(grown >> (BITS - 1)) - int(shrunk >> (BITS - 1));
      least = min(least, distance);
      rises = shrunk << 1 | ~(level | grown << 1);
      falls = grown << 1 & level;
    }
    return least;
  }

 private:
  Word* const matches_;  // by letter, with a bank for each lane
  const int height_;
};

// The plan crosses its two lists, and a task is 32 of those pairs.
template <class Rule> struct MyersWalker {
  static constexpr int THREADS = 32, STRIP = Rule::BITS;

  static DEVICE void run(const BatchParams<Rule>& params) {
    const BatchPlan& plan = params.plan;
    const AlignBatchInputs& in = params.inputs;
    for (Index task; (task = draw_for_warp(plan.control)) < plan.tasks;) {
      const Index pair = 32 * task + lane(), own = pair % plan.queries, other = pair / plan.queries;
      unsigned cells = 0;
      if (other < plan.targets) {
        const unsigned char *query, *target;
        const int height = in.queries.look_up(__ldg(plan.query_list + own), query);
        const int width = in.targets.look_up(__ldg(plan.target_list + other), target);
        in.scores[own * plan.targets + other] =
            -Rule(in.scoring, query, height).least_distance(target, width);
        cells = height * width;
      }
#pragma unroll
      for (int by = 1; by < 32; by *= 2) cells += __shfl_xor_sync(WHOLE_WARP, cells, by);
      if (!report(plan.control, cells)) return;
    }
  }
};

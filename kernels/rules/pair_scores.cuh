// Where an alignment finds the score of a pair of letters. Every score has a gap's first cost added to it.
#pragma once
#include "../lanes.cuh"

struct AlignInputs {
  const unsigned char *query, *target;
  const int* scores;  // one row for each target letter, one column for each query letter
  int query_letters, target_letters;
  int first_cost, extend_cost;  // of a gap's first letter, and of each further one
  int headroom, padding;        // see Affine
};

// Which rows of a strip a lane holds. A place below the strip's end repeats the last one, and is ignored.
template <int N> DEVICE int first_row_of(int part, int places) {
  return least<int>(32 * part + threadIdx.x, places - 1) * N;
}

// For each target letter, a byte for each of the strip's rows, in shared memory. A lane reads only its own
// banks, so DNA, an N and a protein all cost the same: one load for up to 16 rows.
template <class Lanes, int N> class ByteProfile {
  static constexpr int PARTS = Lanes::PARTS, WORDS = (N + 3) / 4;
  static constexpr int CHUNK = WORDS % 4 == 0 ? 4 : WORDS % 2 == 0 ? 2 : 1;
  struct alignas(4 * CHUNK) Chunk {
    unsigned words[CHUNK];
  };
  using Letter = Chunk[PARTS][WORDS / CHUNK][32];

 public:
  static DEVICE unsigned stage(const AlignInputs&, unsigned letter) { return letter * sizeof(Letter); }

  DEVICE ByteProfile(const AlignInputs& in, void* shared, Index row, int places)
      : own_(static_cast<char*>(shared) + threadIdx.x * sizeof(Chunk)) {
#pragma unroll 1
    for (int item = 0; item < PARTS * WORDS; item++) {
      const int part = item / WORDS, word = item % WORDS;
      const unsigned char* query = in.query + row + first_row_of<N>(part, places);
      const int* scores[4];
#pragma unroll
      for (int k = 0; k < 4; k++) scores[k] = in.scores + __ldg(query + least(4 * word + k, N - 1));
#pragma unroll 4
      for (int letter = 0; letter < in.target_letters; letter++) {
        unsigned bytes = 0;
#pragma unroll
        for (int k = 0; k < 4; k++)
          bytes |= Lanes::to_byte(__ldg(scores[k] + letter * in.query_letters), part) << 8 * k;
        chunk(stage(in, letter), part, word / CHUNK).words[word % CHUNK] = bytes;
      }
    }
  }

  class Column {
   public:
    DEVICE Column(const ByteProfile& profile, const unsigned (&staged)[PARTS]) {
#pragma unroll
      for (int word = 0; word < WORDS; word += CHUNK) {
#pragma unroll
        for (int part = 0; part < PARTS; part++) {
          const Chunk loaded = profile.chunk(staged[part], part, word / CHUNK);
#pragma unroll
          for (int k = 0; k < CHUNK; k++) words_[word + k][part] = loaded.words[k];
        }
      }
    }
    DEVICE unsigned add(unsigned to, int row) const { return Lanes::add_byte(to, words_[row / 4], row % 4); }

   private:
    unsigned words_[WORDS][PARTS];
  };

 private:
  DEVICE Chunk& chunk(unsigned staged, int part, int index) const {
    return (*reinterpret_cast<Letter*>(own_ + staged))[part][index][0];
  }

  char* own_;
};

// A load for each cell, which serves scores of any size and alphabets too large for a profile.
template <class Lanes, int N> class ScoreTable {
  static_assert(Lanes::PARTS == 1);

 public:
  static DEVICE unsigned stage(const AlignInputs& in, unsigned letter) { return letter * in.query_letters; }

  DEVICE ScoreTable(const AlignInputs& in, void*, Index row, int places) : scores_(in.scores) {
#pragma unroll
    for (int r = 0; r < N; r++) letters_[r] = __ldg(in.query + row + first_row_of<N>(0, places) + r);
  }

  class Column {
   public:
    DEVICE Column(const ScoreTable& table, const unsigned (&staged)[1])
        : table_(table), scores_(table.scores_ + staged[0]) {}
    DEVICE unsigned add(unsigned to, int row) const { return to + __ldg(scores_ + table_.letters_[row]); }

   private:
    const ScoreTable& table_;
    const int* scores_;
  };

 private:
  const int* scores_;
  unsigned letters_[N];
};

// Where an alignment finds the score of a pair of letters. Every score has a gap's first cost added to it.
// Each source is built from `letter(part, r)`, the query letter of a lane's row r.
#pragma once
#include "../lanes.cuh"

// What a gap's first letter costs, and each further one.
struct GapPiece {
  int first, extend;

  DEVICE int open() const { return first - extend; }
  DEVICE int cost(int letters) const { return first + (letters - 1) * extend; }
};

struct Scoring {
  const int* scores;  // one row for each target letter, one column for each query letter
  int query_letters, target_letters;
  GapPiece pieces[2];  // for short gaps and, if a kernel has two, for long ones

  DEVICE int first_cost() const { return pieces[0].first; }

  // Of at least one letter.
  template <int PIECES> DEVICE int gap_cost(int letters) const {
    return min(pieces[0].cost(letters), pieces[PIECES - 1].cost(letters));
  }
};

// For each target letter, a byte for each row, in shared memory. Lanes that load together meet different
// banks whatever their letters, so DNA, an N and a protein all cost the same: one load for up to 16 rows.
//
// If COMMON, all parts and all groups of eight lanes hold the same rows, and share one copy. If TILTED,
// a score has two extensions added in place of the first cost.
template <class Lanes, int N, bool COMMON, bool TILTED = false> class Profile {
  static constexpr int PARTS = Lanes::PARTS, COPIES = COMMON ? 1 : PARTS, OWNERS = COMMON ? 8 : 32;
  static constexpr int WORDS = (N + 3) / 4, CHUNK = COMMON || WORDS % 4 == 0 ? 4 : WORDS % 2 == 0 ? 2 : 1;
  static constexpr int CHUNKS = (WORDS + CHUNK - 1) / CHUNK;
  using Chunk = Pack<unsigned, CHUNK>;
  using Letter = Chunk[COPIES][CHUNKS][OWNERS];

 public:
  static DEVICE unsigned stage(const Scoring&, unsigned letter) { return letter * unsigned(sizeof(Letter)); }

  template <class Letters> DEVICE Profile(const Scoring& scoring, void* shared, Letters letter)
      : own_(keep_in_register(static_cast<char*>(shared) + lane() % OWNERS * sizeof(Chunk))) {
    const int tilt = TILTED ? 2 * scoring.pieces[0].extend - scoring.first_cost() : 0;
    __syncwarp();
#pragma unroll 1
    for (int word = 0; word < WORDS; word++) {
#pragma unroll
      for (int part = 0; part < COPIES; part++) {
        const int* scores[4];
#pragma unroll
        for (int k = 0; k < 4; k++) scores[k] = scoring.scores + letter(part, min(4 * word + k, N - 1));
#pragma unroll 2
        for (int target = lane() / OWNERS; target < scoring.target_letters; target += 32 / OWNERS) {
          unsigned bytes = 0;
#pragma unroll
          for (int k = 0; k < 4; k++) {
            bytes |= ((__ldg(scores[k] + target * scoring.query_letters) + tilt) & 0xffu) << 8 * k;
          }
          chunk(stage(scoring, target), part, word / CHUNK).at[slot(word, part)] = bytes;
        }
      }
    }
    __syncwarp();
  }

  class Column {
   public:
    DEVICE Column(const Profile& profile, const unsigned (&staged)[PARTS]) {
#pragma unroll
      for (int index = 0; index < CHUNKS; index++) {
#pragma unroll
        for (int part = 0; part < PARTS; part++) {
          const Chunk loaded = profile.chunk(staged[part], part % COPIES, index);
#pragma unroll
          for (int k = 0; k < CHUNK; k++) words_[index * CHUNK + k][part] = loaded.at[slot(k, part)];
        }
      }
    }
    DEVICE unsigned add(unsigned to, int row) const { return Lanes::add_byte(to, words_[row / 4], row % 4); }

   private:
    unsigned words_[CHUNKS * CHUNK][PARTS];
  };

 private:
  // A chunk lands in neighbouring registers, whose two banks alternate. With the high part's words swapped,
  // the two words that one instruction joins come from different banks, which is worth 2%.
  static DEVICE int slot(int word, int part) { return (word ^ part % COPIES) % CHUNK; }

  DEVICE Chunk& chunk(unsigned staged, int copy, int index) const {
    return (*reinterpret_cast<Letter*>(own_ + staged))[copy][index][0];
  }

  char* own_;
};

template <class Lanes, int N> using OwnProfile = Profile<Lanes, N, false>;
template <class Lanes, int N> using TiltedProfile = Profile<Lanes, N, false, true>;
template <class Lanes, int N> using CommonProfile = Profile<Lanes, N, true>;

// A load for each cell, which serves scores of any size and alphabets too large for a profile.
template <class Lanes, int N> class ScoreTable {
  static_assert(Lanes::PARTS == 1);

 public:
  static DEVICE unsigned stage(const Scoring& scoring, unsigned letter) {
    return letter * scoring.query_letters;
  }

  template <class Letters> DEVICE ScoreTable(const Scoring& scoring, void*, Letters letter)
      : scores_(scoring.scores) {
#pragma unroll
    for (int r = 0; r < N; r++) letters_[r] = letter(0, r);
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

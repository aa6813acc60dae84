// The soft and the hard maximum of scores, as src/rules/trellis.rs defines them.
//
// A choice between two is recorded as the loser's *odds* against the winner, from 0 to 1, with the sign set if
// the second has won. A tie goes to the first. NaN passes through.
#pragma once
#include "lanes.cuh"
#include "rules/real.cuh"

// Floats take the special-function unit's own, whose errors are a few parts in 10^7.
DEVICE float quick_exp(float a) { return __expf(a); }
DEVICE double quick_exp(double a) { return exp(a); }
DEVICE float quick_log(float a) { return __logf(a); }
DEVICE double quick_log(double a) { return log(a); }
DEVICE float quick_inverse(float a) { return __fdividef(1, a); }
DEVICE double quick_inverse(double a) { return 1 / a; }

// log(sum(exp)). Only differences meet the transcendentals, so those may be in floats.
template <class T> struct Soft {
  using Real = T;
  using Record = Pack<T, 2>;

  static DEVICE T odds(double gap) { return quick_exp(T(gap)); }
  static DEVICE double gain(T odds) { return quick_log(1 + odds); }
  static DEVICE T winners_share(T odds) { return quick_inverse(1 + odds); }
  static DEVICE Record record(T first, T second) { return {first, second}; }
  static DEVICE T recorded(const Record& record, int k) { return record.at[k]; }
};

// The losers get nothing, so a record is just two signs.
template <class T> struct Hard {
  using Real = T;
  using Record = unsigned char;

  static DEVICE T odds(double gap) { return gap != gap ? T(gap) : 0; }
  static DEVICE double gain(T odds) { return odds; }
  static DEVICE T winners_share(T) { return 1; }
  static DEVICE Record record(T first, T second) { return signbit(first) + 2 * signbit(second); }
  static DEVICE T recorded(Record record, int k) { return record >> k & 1 ? -T(0) : T(0); }
};

struct Ranked {
  double winner, loser;
  bool second_won;

  DEVICE Ranked(double first, double second)
      : winner(second > first ? second : first), loser(second > first ? first : second), second_won(second > first) {}

  // The loser's, against `best`. If that is impossible, so is the loser.
  template <class Maximum> DEVICE auto signed_odds(double best) const {
    const auto odds = Maximum::odds(loser - (best == -infinity<double>() ? 0 : best));
    return second_won ? -odds : odds;
  }
};

// The maximum of two, which leaves its record in `odds`.
template <class Maximum> DEVICE double maximum_of(double first, double second, typename Maximum::Real& odds) {
  const Ranked ranked(first, second);
  odds = ranked.signed_odds<Maximum>(ranked.winner);
  return ranked.winner + Maximum::gain(fabs(odds));
}

// A flow, in the shares of a choice. The winner gets what is left, so that rounding loses none.
struct Split {
  double first, second;

  template <class T>
  DEVICE Split(double winner, double loser, T odds) : first(signbit(odds) ? loser : winner), second(signbit(odds) ? winner : loser) {}
};

template <class Maximum> DEVICE Split split(double flow, typename Maximum::Real odds) {
  const double loser = flow * double(fabs(odds) * Maximum::winners_share(fabs(odds)));
  return {flow - loser, loser, odds};
}

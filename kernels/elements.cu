// Passes over the elements of arrays that the caller has on the card, of any type and layout: converting them
// for a rule and back, and summarising them for the input checks. A warp takes a run of elements, row by row.
// src/backend/gpu/kernel_table/ lists the entry points.
#include "chain.cuh"
#include "lanes.cuh"
#include "rules/real.cuh"

using Bits = long long;  // an element's, extended by its sign if it has one
constexpr Bits SIGN_32 = -(1ll << 31), SIGN_64 = -EVERYTHING - 1;

enum class Element : int { U8, U16, U32, U64, I8, I16, I32, I64, F32, F64 };

struct Place {
  Index matrix, row, column;

  // Carries a column that is past the end of its row.
  DEVICE void wrap(Index rows, Index columns) {
    row += column / columns, column %= columns;
    if (row >= rows) matrix += row / rows, row %= rows;
  }
};

struct Array {
  Strided<char> bytes;
  Element element;
  int padding;

  DEVICE Bits load(const Place& place) const {
    const char* at = bytes.at(place.matrix, place.row, place.column);
    switch (element) {
      case Element::U8:
        return *reinterpret_cast<const unsigned char*>(at);
      case Element::U16:
        return *reinterpret_cast<const unsigned short*>(at);
      case Element::U32:
        return *reinterpret_cast<const unsigned*>(at);
      case Element::I8:
        return *reinterpret_cast<const signed char*>(at);
      case Element::I16:
        return *reinterpret_cast<const short*>(at);
      case Element::I32:
      case Element::F32:
        return *reinterpret_cast<const int*>(at);
      default:
        return *reinterpret_cast<const Bits*>(at);
    }
  }

  DEVICE void store(const Place& place, Bits bits) const {
    char* at = bytes.at(place.matrix, place.row, place.column);
    switch (element) {
      case Element::U8:
      case Element::I8:
        *at = char(bits);
        break;
      case Element::U16:
      case Element::I16:
        *reinterpret_cast<short*>(at) = short(bits);
        break;
      case Element::U32:
      case Element::I32:
      case Element::F32:
        *reinterpret_cast<int*>(at) = int(bits);
        break;
      default:
        *reinterpret_cast<Bits*>(at) = bits;
    }
  }

  DEVICE double number(Bits bits) const {
    if (element == Element::F32) return __int_as_float(int(bits));
    if (element == Element::F64) return __longlong_as_double(bits);
    return element == Element::U64 ? double(static_cast<unsigned long long>(bits)) : double(bits);
  }

  // Of a float.
  DEVICE Bits nearest(double number) const {
    return element == Element::F32 ? __float_as_int(float(number)) : __double_as_longlong(number);
  }

  // Keys keep the values' order, as in src/problems/pixel.rs. This is its own inverse, and -0 becomes 0.
  DEVICE Bits key(Bits bits) const {
    switch (element) {
      case Element::U32:
        return int(bits) ^ SIGN_32;
      case Element::U64:
        return bits ^ SIGN_64;
      case Element::F32:
        return bits < 0 ? SIGN_32 - bits : bits;
      case Element::F64:
        return bits < 0 ? SIGN_64 - bits : bits;
      default:
        return bits;
    }
  }
};

// src/backend/gpu/elements.rs describes them.
enum class Operation : int { COPY, SCALE, DIVIDE, ROOT, WALL, TO_KEY, FROM_KEY, RESTORE, LEVEL, SCATTER };

struct Summary {
  Index first_refused;     // or EVERYTHING
  double least, greatest;  // of the finite numbers
  double magnitude;        // their absolute values, summed
  Bits least_key;
};

struct ElementParams {
  Array from, nodata, other;  // a transform writes `other`, and a summary compares with it
  Index rows, columns, elements, run;
  double factor;
  double least, most, gap;  // a number is allowed in this range, unless it is within the gap of 0 and not 0
  Index lowest, highest;    // the band
  Bits stand_in, level;
  Bits flip;  // -1 to reverse the keys' order
  Summary* summaries;
  Control control;
  Operation operation;
  int padding;

  DEVICE bool is_absent(const Place& place) const { return nodata.bytes.first && nodata.load(place); }
};

struct Transform {
  const ElementParams& in;

  DEVICE void visit(Index, const Place& place) const {
    const Array &from = in.from, &to = in.other;
    if (in.operation == Operation::WALL) {
      const Index diagonal = place.column - place.row;
      if (diagonal < in.lowest || diagonal > in.highest) to.store(place, in.stand_in);
      return;
    }
    const Bits bits = from.load(place);
    const double number = from.number(bits);
    const bool is_absent = in.is_absent(place), is_missing = is_absent || number != number;
    switch (in.operation) {
      case Operation::SCALE:
        return to.store(place, to.nearest(in.factor * number));
      case Operation::DIVIDE:
        return to.store(place, to.nearest(in.factor / fabs(number)));
      case Operation::ROOT:
        return to.store(place, to.nearest(sqrt(number)));
      case Operation::TO_KEY:
        return to.store(place, is_missing ? in.stand_in : from.key(bits) ^ in.flip);
      case Operation::FROM_KEY:
        return to.store(place, to.key(bits ^ in.flip));
      case Operation::RESTORE:
        return is_missing ? to.store(place, bits) : void();
      case Operation::LEVEL:
        return to.store(place, is_missing ? in.stand_in : in.level);
      case Operation::SCATTER:  // the first row has indices, and the second what goes there
        return to.store({0, 0, bits}, from.load({0, 1, place.column}));
      default:
        return to.store(place, is_absent ? in.stand_in : bits);
    }
  }

  DEVICE void finish(Index) const {}
};

struct Summarise {
  const ElementParams& in;
  Summary own = {EVERYTHING, infinity<double>(), -infinity<double>(), 0, EVERYTHING};

  DEVICE void visit(Index index, const Place& place) {
    if (in.is_absent(place)) return;
    const Bits bits = in.from.load(place), key = in.from.key(bits) ^ in.flip;
    const double number = in.from.number(bits), size = fabs(number);
    const bool is_allowed = in.least <= number && number <= in.most && (size >= in.gap || size == 0);
    const bool is_above = in.other.bytes.first && key > (in.other.key(in.other.load(place)) ^ in.flip);
    if (!is_allowed || is_above) own.first_refused = min(own.first_refused, index);
    if (number == number) own.least_key = min(own.least_key, key);
    if (size < infinity<double>()) {
      own.least = select_min(own.least, number);
      own.greatest = select_max(own.greatest, number);
      own.magnitude += size;
    }
  }

  DEVICE void finish(Index ticket) {
    for (int by = 16; by > 0; by /= 2) own.magnitude += __shfl_xor_sync(WHOLE_WARP, own.magnitude, by);
    const Summary all = {~max_among<32>(~own.first_refused), -max_among<32>(-own.least),
                         max_among<32>(own.greatest), own.magnitude, ~max_among<32>(~own.least_key)};
    if (is_leader()) in.summaries[ticket] = all;
  }
};

template <class Rule> struct ElementWalker {
  static constexpr int THREADS = 128, STRIP = 1;

  static DEVICE void run(const ElementParams& in) {
    for (Index ticket; (ticket = draw_for_warp(in.control)) < divide_up(in.elements, in.run);) {
      Rule rule{in};
      const Index first = ticket * in.run + lane(), end = min((ticket + 1) * in.run, in.elements);
      Place place = {0, 0, first};
      for (Index index = first; index < end; index += 32, place.column += 32) {
        if (place.column >= in.columns) place.wrap(in.rows, in.columns);
        rule.visit(index, place);
      }
      rule.finish(ticket);
      // The count only shows the host that the kernel is alive.
      if (!report(in.control, 1)) return;
    }
  }
};

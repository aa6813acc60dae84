// Floating-point helpers. No cell is ever NaN or -0, so any way of taking a minimum gives the CPU's bits.
#pragma once
#include "params.cuh"

template <class T> DEVICE T infinity() { return T(__int_as_float(0x7f800000)); }

// A comparison and a select, where CUDA's min and max of floats would look for NaN. With NaN they give `a`.
template <class T> DEVICE T select_min(T a, T b) { return b < a ? b : a; }
template <class T> DEVICE T select_max(T a, T b) { return a < b ? b : a; }

DEVICE float minimum(float a, float b) { return fminf(a, b); }
DEVICE double minimum(double a, double b) { return select_min(a, b); }
DEVICE float maximum(float a, float b) { return fmaxf(a, b); }
DEVICE double maximum(double a, double b) { return select_max(a, b); }

// Floats from +0 up are ordered as their bits are, and sm_90 has a three-way minimum for integers.
DEVICE float minimum_of_positives(float a, float b, float c) {
  return __int_as_float(__vimin3_s32(__float_as_int(a), __float_as_int(b), __float_as_int(c)));
}
DEVICE double minimum_of_positives(double a, double b, double c) { return select_min(select_min(a, b), c); }

DEVICE float square_root(float value) { return sqrtf(value); }
DEVICE double square_root(double value) { return sqrt(value); }

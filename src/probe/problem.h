// The convolutions that the probe asks for, and their right answers.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  int n, c, h, w;
} Shape;

enum { most_values = 8192 };

// Single precision, NCHW, cross-correlation.
typedef struct {
  const char* name;
  Shape input, filter, output;
  int pad_h, pad_w, stride_h, stride_w;
  float x[most_values], w[most_values], expected[most_values];
} Problem;

size_t count_of(Shape shape);

const Problem* known_problem(void);
const Problem* seeded_problem(void);

// Fails the step, and tells the first wrong value, unless `result` is the answer.
bool check_result(const Problem* problem, const float* result);

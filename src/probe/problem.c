// Every input is a small integer. TF32, which cuDNN may use for floats from Ampere on, holds those exactly, and so
// does every partial sum. A healthy GPU therefore gives the exact answer in whatever order it adds.
#include "src/probe/problem.h"

#include <stdint.h>

#include "src/probe/channel.h"

size_t count_of(Shape shape) { return (size_t)shape.n * (size_t)shape.c * (size_t)shape.h * (size_t)shape.w; }

static int index_of(Shape shape, int n, int c, int h, int w) { return ((n * shape.c + c) * shape.h + h) * shape.w + w; }

static float reference_value(const Problem* problem, int image, int map, int row, int column) {
  const Shape input = problem->input, filter = problem->filter;
  float sum = 0;
  for (int c = 0; c < filter.c; ++c) {
    for (int r = 0; r < filter.h; ++r) {
      for (int s = 0; s < filter.w; ++s) {
        const int h = row * problem->stride_h - problem->pad_h + r, w = column * problem->stride_w - problem->pad_w + s;
        if (h >= 0 && h < input.h && w >= 0 && w < input.w)
          sum += problem->x[index_of(input, image, c, h, w)] * problem->w[index_of(filter, map, c, r, s)];
      }
    }
  }
  return sum;
}

const Problem* known_problem(void) {
  static const float filter[] = {1, 2, 3, 4}, answer[] = {37, 47, 67, 77};
  static Problem problem;
  problem.name = "known answer";
  problem.input = (Shape){1, 1, 3, 3};
  problem.filter = problem.output = (Shape){1, 1, 2, 2};
  problem.stride_h = problem.stride_w = 1;
  for (int index = 0; index < 9; ++index) problem.x[index] = (float)(index + 1);
  for (int index = 0; index < 4; ++index) problem.w[index] = filter[index], problem.expected[index] = answer[index];
  return &problem;
}

static void fill(float* values, size_t count, uint32_t* state) {
  for (size_t index = 0; index < count; ++index) {
    *state = *state * 1664525U + 1013904223U;
    values[index] = (float)((int)((*state >> 16U) % 9) - 4);
  }
}

// Height and width differ in every respect, so that a swap of the two cannot pass.
const Problem* seeded_problem(void) {
  static Problem problem;
  if (problem.name) return &problem;
  problem.name = "seeded case";
  problem.input = (Shape){2, 8, 17, 14};
  problem.filter = (Shape){16, 8, 3, 5};
  problem.pad_h = 1, problem.pad_w = 2, problem.stride_h = 2, problem.stride_w = 1;
  const Shape out = problem.output = (Shape){2, 16, 9, 14};
  uint32_t state = 1;
  fill(problem.x, count_of(problem.input), &state);
  fill(problem.w, count_of(problem.filter), &state);
  float* next = problem.expected;
  for (int n = 0; n < out.n; ++n)
    for (int c = 0; c < out.c; ++c)
      for (int h = 0; h < out.h; ++h)
        for (int w = 0; w < out.w; ++w) *next++ = reference_value(&problem, n, c, h, w);
  return &problem;
}

bool check_result(const Problem* problem, const float* result) {
  const float tolerance = 0.01F;  // Right answers are integers.
  const size_t count = count_of(problem->output);
  size_t wrong = 0;
  for (size_t index = 0; index < count; ++index) {
    const float error = result[index] - problem->expected[index];
    if (error >= -tolerance && error <= tolerance) continue;  // NaN passes neither.
    if (wrong++ == 0) tell("text", "value %zu is %g, and should be %g", index, result[index], problem->expected[index]);
  }
  tell("values", "%zu", count);
  if (wrong == 0) return true;
  tell("wrong", "%zu", wrong);
  return fail("numbers");
}

// What ldcuda and the probe say to each other. Both C and C++ read this file.
//
// The request is a list of words, given as arguments or, to the preloaded form, as numbered variables:
//
//   load=FILE, load-global=FILE   dlopen it with RTLD_NOW. A failure ends the run.
//   driver=NAME                   Start the driver, and run the convolutions. Without it, no GPU is touched.
//   runtime=NAME, cublas=NAME, cudnn=NAME
//                                 Each may be repeated. The first that opens is taken.
//
// The answer is a series of lines, each `TOKEN<tab>KEY<tab>VALUE`, with \\, \t and \n escaped in the value.
// A line is written before the call that it announces, so the last one names the place of a crash.
//
//   begin KIND   A step starts. The keys up to `end` belong to it, and a later value replaces an earlier one.
//   end MICROSECONDS
//   file PATH    The loader has mapped this file.
//   done         Every step that could run has run.
//
// A step has failed if it has the key `failure`: open, function, status, absent, shape or numbers.
#pragma once

// A random word that marks the probe's own lines. Without it the probe was started by hand, and reports on stdout.
#define PROBE_TOKEN_VARIABLE "LDCUDA_PROBE_TOKEN"
#define PROBE_WORD_VARIABLE "LDCUDA_PROBE_WORD_"
// What these variables were before ldcuda changed them for the loader: LDCUDA_PROBE_OWN_LD_PRELOAD and so on.
#define PROBE_OWN_PREFIX "LDCUDA_PROBE_OWN_"
#define PROBE_DESCRIPTOR 3

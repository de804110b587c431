#pragma once

#include <pthread.h>

#include <cstddef>
#include <functional>

namespace ldcuda {

// How many threads, the caller's included, this process can keep busy. One inside a Thread or under `Company`.
std::size_t usable_threads();

// Marks the calling thread as one of several, for as long as this lives.
class Company {
public:
  Company();
  Company(const Company&) = delete;
  Company& operator=(const Company&) = delete;
  ~Company();

private:
  bool had_company_;
};

// A thread that starts on another core than its maker's. Left to itself, the scheduler often puts both on one core and
// parts them only after milliseconds, by when a healthy diagnosis is over.
class Thread {
public:
  // `work` must not throw. Under a limit on processes or memory it may never run.
  explicit Thread(std::function<void()> work);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  // Waits for the work to end.
  ~Thread();

private:
  static void* run(void* self);

  std::function<void()> work_;
  pthread_t maker_ = pthread_self(), handle_{};
  bool started_ = false;
};

}  // namespace ldcuda

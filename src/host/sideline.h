#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>

#include "src/host/thread.h"

namespace ldcuda {

// Jobs that a second thread may do while the caller goes on with its own work.
class Sideline {
public:
  Sideline() = default;
  Sideline(const Sideline&) = delete;
  Sideline& operator=(const Sideline&) = delete;
  // Drops the jobs that have not begun, and waits for the one that has.
  ~Sideline();

  void add(std::function<void()> job);
  // Starts the second thread, once, if there is a core for it. Until then the jobs only wait.
  void call_for_help();
  // The caller joins in until every job is done. A job's exception is thrown again here.
  void finish();

private:
  void work_off();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  std::exception_ptr failure_;
  bool closed_ = false, called_ = false;
  std::optional<Thread> helper_;
};

}  // namespace ldcuda

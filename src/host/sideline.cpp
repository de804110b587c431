#include "src/host/sideline.h"

#include <utility>

namespace ldcuda {

Sideline::~Sideline() {
  {
    const std::scoped_lock lock(mutex_);
    jobs_.clear();
    closed_ = true;
  }
  changed_.notify_one();
  helper_.reset();
}

void Sideline::add(std::function<void()> job) {
  {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
  }
  changed_.notify_one();
}

void Sideline::call_for_help() {
  if (!std::exchange(called_, true) && usable_threads() > 1) helper_.emplace([this] { work_off(); });
}

void Sideline::finish() {
  {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
  }
  changed_.notify_one();
  work_off();
  helper_.reset();
  if (failure_) std::rethrow_exception(failure_);
}

void Sideline::work_off() {
  for (std::unique_lock lock(mutex_);;) {
    changed_.wait(lock, [&] { return closed_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      job();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!failure_) failure_ = failure;
  }
}

}  // namespace ldcuda

#include "src/host/parallel.h"

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>

#include "src/host/thread.h"

namespace ldcuda {

void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work, std::size_t most_threads) {
  const std::size_t wanted = std::min(count, most_threads) < 2 ? 1 : std::min({count, most_threads, usable_threads()});
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  const auto take_turns = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) work(index);
    } catch (...) {
      next = count;
      const std::scoped_lock lock(mutex);
      if (!failure) failure = std::current_exception();
    }
  };
  if (wanted == 1) {
    take_turns();
  } else {
    std::list<Thread> threads;
    while (threads.size() + 1 < wanted) threads.emplace_back(take_turns);
    const Company company;
    take_turns();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ldcuda

#include "src/host/thread.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <thread>
#include <utility>

namespace ldcuda {
namespace {

thread_local bool has_company = false;

// A batch system gives a job only some of a node's cores.
std::size_t usable_cores() {
#ifdef __linux__
  if (cpu_set_t cores{}; sched_getaffinity(0, sizeof cores, &cores) == 0)
    return static_cast<std::size_t>(CPU_COUNT(&cores));
#endif
  return std::thread::hardware_concurrency();
}

template <typename Resource>
std::size_t threads_within(Resource resource, rlim_t for_each) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur / for_each : SIZE_MAX;
}

void avoid_this_core([[maybe_unused]] pthread_attr_t& attributes) {
#ifdef __GLIBC__
  cpu_set_t cores{};
  const int own = sched_getcpu();
  if (own < 0 || sched_getaffinity(0, sizeof cores, &cores) != 0) return;
  CPU_CLR(own, &cores);
  pthread_attr_setaffinity_np(&attributes, sizeof cores, &cores);
#endif
}

void use_cores_of([[maybe_unused]] pthread_t other) {
#ifdef __GLIBC__
  if (cpu_set_t cores{}; pthread_getaffinity_np(other, sizeof cores, &cores) == 0)
    sched_setaffinity(0, sizeof cores, &cores);
#endif
}

}  // namespace

std::size_t usable_threads() {
  if (has_company) return 1;
  // A thread that got no descriptor would take a file for unreadable. Its stack and its heap take address space from
  // the libraries that are yet to be mapped.
  constexpr rlim_t descriptors = 8, address_space = rlim_t{4} << 30, writable = 32 << 20;
  const std::size_t most = std::min({usable_cores(), threads_within(RLIMIT_NOFILE, descriptors),
                                     threads_within(RLIMIT_AS, address_space), threads_within(RLIMIT_DATA, writable)});
  return std::max<std::size_t>(most, 1);
}

Company::Company() : had_company_(std::exchange(has_company, true)) {}

Company::~Company() { has_company = had_company_; }

Thread::Thread(std::function<void()> work) : work_(std::move(work)) {
  pthread_attr_t attributes{};
  pthread_attr_init(&attributes);
  avoid_this_core(attributes);
  // A sandbox may forbid the choice of a core.
  started_ = pthread_create(&handle_, &attributes, run, this) == 0 || pthread_create(&handle_, nullptr, run, this) == 0;
  pthread_attr_destroy(&attributes);
}

Thread::~Thread() {
  if (started_) pthread_join(handle_, nullptr);
}

void* Thread::run(void* self) {
  const auto& thread = *static_cast<const Thread*>(self);
  use_cores_of(thread.maker_);
  const Company company;
  thread.work_();
  return nullptr;
}

}  // namespace ldcuda

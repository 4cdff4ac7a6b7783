#include "Pool.h"

#include "nereid/Device/Interrupts.h"

#include <condition_variable>
#include <cstring>
#include <immintrin.h>
#include <list>
#include <mutex>
#include <pthread.h>
#include <thread>

namespace nereid::device {

struct Invitation::Helper {
  enum class State : std::uint8_t { Idle, Invited, Working };

  struct Pool {
    std::mutex mutex;
    std::list<Helper> helpers;
  };

  // It is never destroyed, since its threads may outlive `main`.
  static Pool &pool() {
    static Pool *current = [] {
      pthread_atfork(nullptr, nullptr, [] { current = new Pool; });
      return new Pool;
    }();
    return *current;
  }

  void set(State next) {
    std::scoped_lock lock(mutex);
    state = next;
    changed.notify_all();
  }

  bool change(State from, State to) { return state.compare_exchange_strong(from, to); }

  /// First spins for about as long as it would take to wake from a sleep.
  bool await(State wanted, std::chrono::milliseconds patience) {
    auto hasCome = [&] { return state == wanted; };
    auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    while (std::chrono::steady_clock::now() < end) {
      if (hasCome())
        return true;
      _mm_pause();
    }
    std::unique_lock lock(mutex);
    return changed.wait_for(lock, patience, hasCome);
  }

  void serve(Pool &own) {
    constexpr std::chrono::milliseconds kLinger{100};
    for (;;) {
      if (!await(State::Invited, kLinger)) {
        std::scoped_lock lock(own.mutex);
        if (invitation)
          continue;
        own.helpers.remove_if([this](const Helper &some) { return &some == this; });
        return;
      }
      if (change(State::Invited, State::Working)) {
        _mm_setcsr(invitation->floatMode);
        if (std::memcmp(&cores, invitation->cores, sizeof cores) != 0) {
          cores = *invitation->cores;
          sched_setaffinity(0, sizeof cores, cores.data());
        }
        invitation->work(number);
        set(State::Idle);
      }
    }
  }

  std::atomic<State> state = State::Idle;
  std::mutex mutex;
  std::condition_variable changed;
  /// Null if it is free. These two change under the pool's mutex, while it is idle.
  Invitation *invitation = nullptr;
  int number = 0;
  Cores cores{};
};

Invitation::Invitation(int count, FunctionRef<void(int)> work) : work(work) {
  if (count == 0)
    return;
  floatMode = _mm_getcsr();
  cores = &allowedCores();
  helpers.reserve(count);
  Helper::Pool &pool = Helper::pool();
  std::scoped_lock lock(pool.mutex);
  for (auto helper = pool.helpers.begin(); std::ssize(helpers) < count; ++helper) {
    try {
      if (helper == pool.helpers.end()) {
        std::list<Helper> added(1);
        std::thread(&Helper::serve, &added.front(), std::ref(pool)).detach();
        helper = added.begin();
        pool.helpers.splice(pool.helpers.end(), added);
      }
    } catch (const std::exception &) {
      return; // The process is at its limit of threads, so those that it has do the work.
    }
    if (helper->invitation)
      continue;
    helpers.push_back(&*helper);
    helper->invitation = this;
    helper->number = static_cast<int>(helpers.size());
    helper->set(Helper::State::Invited);
  }
}

void Invitation::close(FunctionRef<void()> meanwhile) {
  using enum Helper::State;
  if (helpers.empty())
    return;
  for (Helper *helper : helpers)
    helper->change(Invited, Idle);
  for (Helper *helper : helpers)
    while (!helper->await(Idle, kInterruptPeriod))
      meanwhile();
  std::scoped_lock lock(Helper::pool().mutex);
  for (Helper *helper : helpers)
    helper->invitation = nullptr;
}

} // namespace nereid::device

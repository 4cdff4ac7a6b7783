#include "Pool.h"

#include "nereid/Device/Interrupts.h"
#include "nereid/Settings.h"

#include <condition_variable>
#include <immintrin.h>
#include <mutex>
#include <pthread.h>
#include <thread>
#include <vector>

namespace nereid::device {

/// To wake from a sleep takes about as long as this waits.
static void spinUntil(FunctionRef<bool()> isOver) {
  auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!isOver() && std::chrono::steady_clock::now() < end)
    _mm_pause();
}

struct Invitation::Pool {
  void serve() {
    constexpr std::chrono::milliseconds kLinger{100};
    for (;;) {
      spinUntil([&] { return freeSeats > 0; });
      std::unique_lock lock(mutex);
      bool isWanted = invited.wait_for(lock, kLinger, [&] { return freeSeats > 0; });
      --idle;
      if (int limit = threadLimit(); !isWanted || (limit != 0 && threads >= limit)) {
        --threads;
        invited.notify_one();
        return;
      }
      Invitation &invitation = *open.front();
      int number = ++invitation.taken;
      if (number == invitation.seats)
        open.erase(open.begin());
      --freeSeats;
      ++invitation.working;
      lock.unlock();

      invitation.work(number);
      lock.lock();
      ++idle;
      if (--invitation.working == 0)
        finished.notify_all();
    }
  }

  std::mutex mutex;
  std::condition_variable invited, finished;
  std::vector<Invitation *> open; ///< Those with free seats.
  std::atomic<int> freeSeats = 0;
  int threads = 0, idle = 0;
};

// It is never destroyed, since its threads may outlive `main`.
Invitation::Pool &Invitation::pool() {
  static Pool *current = [] {
    pthread_atfork(nullptr, nullptr, [] { current = new Pool; });
    return new Pool;
  }();
  return *current;
}

Invitation::Invitation(int seats, FunctionRef<void(int)> work) : work(work), seats(seats) {
  if (seats == 0)
    return;
  Pool &own = pool();
  std::unique_lock lock(own.mutex);
  own.open.push_back(this);
  own.freeSeats += seats;
  try {
    for (; own.idle < own.freeSeats; ++own.idle, ++own.threads)
      std::thread([&own] { own.serve(); }).detach();
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch)
    // The process is at its limit of threads, so those that it has do the work.
  }
  lock.unlock();
  for (int seat = 0; seat < seats; ++seat)
    own.invited.notify_one();
}

void Invitation::close(FunctionRef<void()> meanwhile) {
  if (seats == 0)
    return;
  Pool &own = pool();
  std::unique_lock lock(own.mutex);
  if (std::erase(own.open, this) > 0)
    own.freeSeats -= seats - taken;
  lock.unlock();
  auto isDone = [&] { return working == 0; };
  spinUntil(isDone);
  while (!isDone()) {
    meanwhile();
    lock.lock();
    own.finished.wait_for(lock, kInterruptPeriod, isDone);
    lock.unlock();
  }
}

} // namespace nereid::device

// Streams and events. Each stream works through its queue on a thread of its own, so the host runs ahead of
// it.
#pragma once
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <thread>

namespace emulator {
// A point in a stream, which gives the time at which it was passed.
using Moment = std::shared_future<std::chrono::steady_clock::time_point>;

inline bool passed(const Moment& moment) {
  return !moment.valid() || moment.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

inline void await(const Moment& moment) {
  if (moment.valid()) moment.wait();
}

class Stream {
 public:
  // It deletes itself once it is closed and has done its work.
  static Stream* open() {
    Stream* stream = new Stream;
    std::thread([stream] { std::unique_ptr<Stream>(stream)->work(); }).detach();
    return stream;
  }

  void close() {
    push([this] { closed = true; });
  }

  Moment push(std::function<void()> step) {
    const std::lock_guard lock(mutex);
    queue.emplace_back([step = std::move(step)] { return step(), std::chrono::steady_clock::now(); });
    pushed.notify_one();
    return last = queue.back().get_future();
  }

  Moment end() {
    const std::lock_guard lock(mutex);
    return last;
  }

 private:
  void work() {
    while (!closed) {
      std::unique_lock lock(mutex);
      pushed.wait(lock, [&] { return !queue.empty(); });
      auto step = std::move(queue.front());
      queue.pop_front();
      lock.unlock();
      step();
    }
  }

  std::mutex mutex;
  std::condition_variable pushed;
  std::deque<std::packaged_task<std::chrono::steady_clock::time_point()>> queue;
  Moment last;
  bool closed = false;
};
}  // namespace emulator

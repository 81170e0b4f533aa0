// The two ways in which a store works beside the JavaScript thread.
#pragma once

#include <napi.h>

#include <shared_mutex>
#include <thread>
#include <utility>

#include "chore.h"

namespace store {

inline Napi::Error ToJavaScript(Napi::Env env, const os::Error& failure) {
  Napi::Error error = Napi::Error::New(env, strerror(failure.code));
  error.Set("errno", Napi::Number::New(env, -failure.code));
  error.Set("syscall", failure.call);
  error.Set("path", failure.path);
  return error;
}

// Closing a store waits for its running chores, and cancels those that have not begun.
struct Chores {
  std::shared_mutex running;
  bool cancelled = false;
  std::atomic<int> pending{0};

  void Cancel() {
    std::unique_lock<std::shared_mutex> alone(running);
    cancelled = true;
  }
};

// Runs on Node's thread pool. Its effects do not wait for the event loop, which a synchronous program never reaches.
class ChoreWorker : public Napi::AsyncWorker {
 public:
  ChoreWorker(Napi::Function done, Chore chore, std::shared_ptr<Chores> chores)
      : AsyncWorker(done), chore_(std::move(chore)), chores_(std::move(chores)) {
    chores_->pending++;
  }

  void Execute() override {
    std::shared_lock<std::shared_mutex> running(chores_->running);
    try {
      if (!chores_->cancelled) chore_->Run();
    } catch (const os::Error& error) {
      failure_ = error;
    } catch (const std::bad_alloc&) {
      failure_ = os::Error{ENOMEM, "checkpoint", ""};
    }
    chore_.reset();
    chores_->pending--;
  }

  std::vector<napi_value> GetResult(Napi::Env env) override {
    return {failure_ ? ToJavaScript(env, *failure_).Value() : env.Null()};
  }

 private:
  std::optional<Chore> chore_;
  std::shared_ptr<Chores> chores_;
  std::optional<os::Error> failure_;
};

// One thread that calls back whenever a watched queue changes, however many are watched.
class Watcher {
 public:
  static std::shared_ptr<Watcher> Start(Napi::Function callback, std::shared_ptr<Control> control) {
    auto watcher = std::make_shared<Watcher>();
    watcher->control_ = std::move(control);
    // The finalizer also runs when a worker thread is terminated, before the function is freed.
    auto finalize = [watcher](Napi::Env) { watcher->Join(); };
    watcher->notify_ = Napi::ThreadSafeFunction::New(callback.Env(), callback, "mqoa", 1, 1, finalize);
    watcher->notify_.Unref(callback.Env());
    try {
      watcher->thread_ = std::thread(&Watcher::Run, watcher.get(), watcher->control_->shared->bell.load());
    } catch (const std::system_error&) {
      watcher->stopping_ = true;
      watcher->notify_.Release();
      throw os::Error{EAGAIN, "new thread", std::exchange(watcher->control_, nullptr)->folder.path};
    }
    return watcher;
  }

  void Stop() {
    if (Join() && !closing_) notify_.Release();
  }

 private:
  void Run(uint32_t heard) {
    os::Word& bell = control_->shared->bell;
    while (!stopping_ && !closing_) {
      os::Sleep(bell, heard, 1000);
      uint32_t rung = bell;
      if (rung != heard && !stopping_) closing_ = notify_.NonBlockingCall() == napi_closing;
      heard = rung;
    }
  }

  bool Join() {
    if (stopping_.exchange(true)) return false;
    control_->shared->bell++;
    os::Wake(control_->shared->bell);
    thread_.join();
    control_.reset();
    return true;
  }

  std::shared_ptr<Control> control_;
  Napi::ThreadSafeFunction notify_;
  std::thread thread_;
  std::atomic<bool> stopping_{false};
  // Node has said that the function must not be used again, not even to release it.
  bool closing_ = false;
};

}  // namespace store

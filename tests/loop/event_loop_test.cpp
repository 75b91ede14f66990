#include <fcntl.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include <gtest/gtest.h>
#include <tickheap/clocks.hpp>
#include <tickheap/loop/waits.hpp>
#include <tickheap/periodic_timer.hpp>

namespace tickheap::testing {
namespace {

using namespace std::chrono_literals;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    EXPECT_EQ(::pipe2(ends.data(), O_CLOEXEC), 0);
    out.reset(ends[0]);
    in.reset(ends[1]);
  }

  void fill() const { EXPECT_EQ(::write(in.get(), "x", 1), 1); }

  UniqueFd out;
  UniqueFd in;
};

class Loop : public ::testing::Test {
 protected:
  EventLoop loop;
  std::string order;
};

TEST_F(Loop, ServesDescriptorsThenPostedWorkThenTimers) {
  const Pipe pipe;
  pipe.fill();
  loop.timers().add(1, -1s, [&] { order += 't'; });
  loop.post([&] { order += 'p'; });
  const Watch watch(loop, pipe.out.get(), Interest::read,
                    [&](Ready ready) { order += ready.readable ? 'd' : '?'; });
  loop.run_once();
  EXPECT_EQ(order, "dpt");
}

TEST_F(Loop, SleepsOncePerTimerAndIsNeverEarly) {
  for (const auto delay : {300us, 2'500us, 20'000us}) {
    const TimePoint deadline = steady_now() + delay;
    loop.timers().add(1, deadline, [&] { EXPECT_GE(steady_now(), deadline); });
    loop.run_once();
    EXPECT_TRUE(loop.timers().empty());
  }
}

TEST_F(Loop, RecomputesItsWaitAfterASignal) {
  struct sigaction handler{};
  struct sigaction before{};
  handler.sa_handler = [](int) {};
  ::sigaction(SIGUSR2, &handler, &before);
  const TimePoint deadline = steady_now() + 60ms;
  loop.timers().add(1, deadline, [&] { loop.stop(); });
  std::jthread interrupter([target = ::pthread_self()] {
    for (int n = 0; n < 5; ++n, std::this_thread::sleep_for(5ms)) ::pthread_kill(target, SIGUSR2);
  });
  loop.run();
  EXPECT_GE(steady_now(), deadline);
  interrupter.join();
  ::sigaction(SIGUSR2, &before, nullptr);
}

TEST_F(Loop, StillServesDescriptorsWhileATimerAndAPostKeepRearming) {
  const Pipe pipe;
  std::function<void()> timer = [&] { loop.timers().add(1, -1s, timer); };
  std::function<void()> post = [&] { loop.post(post); };
  timer();
  post();
  const Watch watch(loop, pipe.out.get(), Interest::read, [&](Ready) { order += 'd'; });
  loop.run_once();
  pipe.fill();
  loop.run_once();
  EXPECT_EQ(order, "d");
}

TEST_F(Loop, KeepsUpWithWorkThatAddsManyTimersEachTurn) {
  for (int turn = 0; turn < 5; ++turn) {
    loop.post([&] {
      for (int n = 0; n < 1'000; ++n) loop.timers().schedule(loop.woke_at(), nullptr);
    });
    loop.run_once();
  }
  EXPECT_TRUE(loop.timers().empty());
}

TEST_F(Loop, FiresFewerTimersATurnWhileTheyAreSlow) {
  constexpr unsigned count = 256;
  for (unsigned id = 0; id < count; ++id) {
    loop.timers().add(id, 1h, [] { std::this_thread::sleep_for(500us); });
  }
  loop.post([] {});
  loop.run_once();  // so that they are not what a later turn has added
  for (unsigned id = 0; id < count; ++id) loop.timers().adjust(id, loop.woke_at());
  std::vector<std::size_t> fired;
  while (const std::size_t before = loop.timers().size()) {
    loop.run_once();
    fired.push_back(before - loop.timers().size());
  }
  EXPECT_EQ(fired.front(), 128U);  // their cost is not yet known
  EXPECT_GT(std::ranges::count(fired, 16U), 0);
}

TEST_F(Loop, WakesForAnEarlierTimerPostedFromAnotherThread) {
  loop.timers().add(1, 10s, [&] { loop.stop(); });
  const std::jthread other([&] {
    std::this_thread::sleep_for(10ms);
    loop.post([&] { loop.timers().add(2, 1ms, [&] { loop.stop(); }); });
  });
  loop.run();
  EXPECT_TRUE(loop.timers().contains(1));
}

TEST_F(Loop, NeverGivesAnOldDescriptorsEventToANewOne) {
  std::array<std::optional<Pipe>, 2> pipes;
  std::array<Watch, 2> watches;
  for (std::size_t i = 0; i < 2; ++i) {
    pipes[i].emplace().fill();
    watches[i] = Watch(loop, pipes[i]->out.get(), Interest::read, [&, other = 1 - i](Ready) {
      watches = {};
      pipes[other].reset();
      watches[other] = Watch(loop, pipes[other].emplace().out.get(), Interest::read,
                             [&](Ready) { order += 'x'; });
      order += 'a';
    });
  }
  loop.run_once();
  EXPECT_EQ(order, "a");
}

TEST_F(Loop, LosesNothingWhenACallbackThrows) {
  loop.post([] { throw std::runtime_error("no"); });
  loop.post([&] { order += 'p'; });
  EXPECT_THROW(loop.run(), std::runtime_error);
  loop.run_once();
  EXPECT_EQ(order, "p");
}

TEST_F(Loop, DeliversSignalsAsCallbacksAndRestoresTheMask) {
  {
    const SignalWatch signals(loop, {SIGUSR1},
                              [&](int signal) { order += signal == SIGUSR1 ? 's' : '?'; });
    EXPECT_EQ(std::raise(SIGUSR1), 0);
    loop.run_once();
  }
  sigset_t mask;
  ::pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  EXPECT_EQ(sigismember(&mask, SIGUSR1), 0);
  EXPECT_EQ(order, "s");
}

TEST(Mailbox, RefusesWorkOnceItsLoopIsGone) {
  const std::shared_ptr<Mailbox> mailbox = EventLoop().mailbox();
  EXPECT_FALSE(mailbox->post([] {}));
}

class Coroutines : public ::testing::Test {
 protected:
  Task<int> slow_value(Duration delay) {
    const std::shared_ptr<int> held = resource;
    co_await sleep_for(timers, delay);
    ++resumed;
    if (delay == 13ms) throw std::runtime_error("unlucky");
    co_return 42;
  }

  Task<std::optional<int>> limited(Duration delay) {
    co_return co_await with_timeout(timers, 1s, slow_value(delay));
  }

  void advance(Duration step) {
    timers.clock().advance(step);
    timers.tick();
  }

  BasicTimerQueue<ManualClock> timers;
  const std::shared_ptr<int> resource = std::make_shared<int>();
  int resumed = 0;
};

TEST_F(Coroutines, SleepUntilTheirDeadlineAndNoLess) {
  Task<int> task = slow_value(5ms);
  EXPECT_FALSE(task.start());
  advance(5ms - 1ns);
  EXPECT_FALSE(task.done());
  advance(1ns);
  EXPECT_EQ(task.result(), 42);
}

TEST_F(Coroutines, ThatWereStartedAreNotHurriedByBeingAwaited) {
  Task<int> started = slow_value(1s);
  started.start();
  const auto wait = [&]() -> Task<int> { co_return co_await started; };
  Task<int> waiting = wait();
  EXPECT_FALSE(waiting.start());
  advance(1s);
  EXPECT_EQ(waiting.result(), 42);
}

TEST_F(Coroutines, AreNeverResumedAndLeakNothingIfDestroyedAsleep) {
  limited(5ms).start();
  EXPECT_TRUE(timers.empty());
  EXPECT_EQ(resource.use_count(), 1);
  advance(1h);
  EXPECT_EQ(resumed, 0);
}

TEST_F(Coroutines, ATimeoutCancelsWhicheverSideLoses) {
  auto quick = limited(999ms);
  auto slow = limited(1001ms);
  quick.start();
  slow.start();
  advance(1h);
  EXPECT_EQ(quick.result(), 42);
  EXPECT_EQ(slow.result(), std::nullopt);
  EXPECT_EQ(resumed, 1);
  EXPECT_EQ(resource.use_count(), 1);
}

TEST_F(Coroutines, PassExceptionsThroughATimeout) {
  auto task = limited(13ms);
  task.start();
  advance(13ms);
  EXPECT_THROW(task.result(), std::runtime_error);
  EXPECT_TRUE(timers.empty());
}

TEST_F(Coroutines, UseNoStackForALongRunOfTasksThatDoNotWait) {
  const auto one = []() -> Task<int> { co_return 1; };
  const auto add_up = [&]() -> Task<int> {
    int total = 0;
    while (total < 300'000) total += co_await one();
    co_return total;
  };
  Task<int> task = add_up();
  ASSERT_TRUE(task.start());
  EXPECT_EQ(task.result(), 300'000);
}

TEST_F(Loop, LetsACoroutinePutATimeoutAroundADescriptor) {
  const Pipe pipe;
  const auto reader = [&]() -> Task<> {
    for (int n = 0; n < 2; ++n) {
      const bool ready = co_await with_timeout(loop, 5ms, readable(loop, pipe.out.get()));
      order += ready ? 'r' : 't';
      pipe.fill();
    }
    throw std::runtime_error("the end");
  };
  loop.spawn(reader());
  EXPECT_THROW(loop.run(), std::runtime_error);
  EXPECT_EQ(order, "tr");
}

}  // namespace
}  // namespace tickheap::testing

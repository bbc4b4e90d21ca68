// What the conformance suite does not reach: the engine, ownership, and misuse. It runs in the sample world's folder.
#pragma once

#include <kehai.hpp>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <thread>

inline void expect(bool holds, const char* text, int line) {
  if (holds) return;
  std::fprintf(stderr, "checks.hpp:%d: %s\n", line, text);
  std::_Exit(1);
}
#define EXPECT(...) expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __LINE__)

template <class T> kehai::Code code_of(kehai::Call<T> call) { return call.get().error.value_or(kehai::Error{}).code; }

inline kehai::Code code_of(kehai_call call) { return code_of(kehai::Call<kehai::Done>(call)); }

inline kehai::World open_town(bool blocking) {
  kehai::EngineOptions options;
  std::ifstream text("town.yaml"), level("town.kehai", std::ios::binary);
  options.world_text.assign(std::istreambuf_iterator<char>(text), {});
  options.level_bytes.assign(std::istreambuf_iterator<char>(level), {});
  options.manual_clock = true;
  options.blocking = blocking;
  auto world = kehai::World::open(options).get();
  EXPECT(world);
  return *std::move(world);
}

inline void check_misuse(const kehai::World& world) {
  using kehai::Code;
  EXPECT(code_of(kehai::World::open({"missing.yaml"})) == Code::Invalid);
  EXPECT(code_of(kehai::World().status()) == Code::Invalid);
  EXPECT(code_of(kehai::Call<kehai::Ack>()) == Code::Invalid);
  EXPECT(world.upsert({nullptr, 3}).get().error.value().message.find("null") != std::string::npos);
  EXPECT(code_of(world.order({nullptr, 3})) == Code::Invalid);
  EXPECT(code_of(kehai_world_status({~0ull}, nullptr)) == Code::Invalid);
  EXPECT(code_of(kehai_follower_refresh({world.native().id})) == Code::Invalid);
  EXPECT(code_of(kehai_connect(nullptr)) == Code::Invalid);
  EXPECT(code_of(kehai_start(KEHAI_ABI + 1, 0, 0, nullptr, 0)) == Code::Version);
  // No page is mapped there.
  kehai::Call<kehai::Done> wild(kehai_world_obstacles(world.native(), reinterpret_cast<const char*>(0x8000)));
  EXPECT(wild.get().error.value().message.find("0x8000") != std::string::npos);

  const kehai_call call = kehai_world_status(world.native(), nullptr);
  const kehai_ack* ack = nullptr;
  EXPECT(kehai_get_ack(call, &ack)->code == KEHAI_CODE_INVALID && !ack);
  EXPECT(!kehai_get_status(call, nullptr));
  kehai_free(call);
  kehai_free(call);
  kehai_cancel(call);
  EXPECT(kehai_wait(call, KEHAI_FOREVER) && kehai_get_error(call)->code == KEHAI_CODE_INVALID);

  EXPECT(world.set_gates(kehai::GateChange{std::string("red_gate\0x", 10), true}).get()->refused == 1);
}

inline void check_agents(const kehai::World& world) {
  const kehai::Agent strong{~0ull, {60, 0, 120}, std::string("red"), "tank", 2.5, 90};
  world.upsert({strong, {7, {62, 0, 120}, "blue", "soldier"}});
  world.remove(7);
  const auto agents = *world.agents().get();
  EXPECT(agents.size() == 1 && agents[0].id == strong.id && agents[0].at == strong.at && agents[0].facing == 90);
  EXPECT(agents[0].faction == "red" && agents[0].strength.value_or(1) == 2.5);
  world.remove(strong.id);
}

inline void check_ownership(const kehai::World& world) {
  EXPECT(world.set_instances(kehai::InstanceChange{"crypt"}).get()->accepted == 1);
  kehai::World crypt = *world.instance("crypt").get();
  crypt.upsert(kehai::Agent{1, {60, 0, 120}, "red", "soldier"});
  EXPECT(world.instance("crypt").get()->status().get()->agents == 1);
  kehai::World moved = std::move(crypt);
  EXPECT(moved.status().get()->agents == 1); // the temporary took nothing with it
  auto waiting = moved.wait_events();
  EXPECT(!waiting.wait(std::chrono::milliseconds(1)));
  EXPECT(moved.close().get());
  EXPECT(code_of(std::move(waiting)) == kehai::Code::Unavailable);
  EXPECT(code_of(moved.status()) == kehai::Code::Unavailable);
  EXPECT(world.instance("crypt").get()->status().get()->agents == 0);
}

inline kehai::Point walk(const kehai::World& world) {
  world.upsert(kehai::Agent{1, {50, 0, 120}, "red", "soldier"});
  world.order(kehai::Order{1, kehai::OrderKind::Go, {70, 0, 122}});
  for (int i = 0; i < 10; i++) {
    world.advance(0.1);
    world.status();
  }
  kehai::Frame frame;
  EXPECT(!world.poll_frame(frame).read(frame) && frame.movers.size() == 1 && frame.movers[0].velocity.x > 1);
  return frame.movers[0].at;
}

inline void check_threads(const kehai::World& world) {
  std::vector<std::thread> threads;
  for (kehai::AgentId id = 100; id < 104; id++) {
    threads.emplace_back([&world, id] {
      for (int i = 0; i < 20; i++) {
        const kehai::Point at{50.0 + i, 0, 120};
        world.upsert(kehai::Agent{id, at, "blue", "soldier"});
        kehai::PathQuery query;
        query.agent = id;
        query.to = {80, 0, 120};
        EXPECT(world.path(query).get()->points.at(0) == at);
      }
    });
  }
  for (auto& thread : threads) thread.join();
}

inline int run_checks() {
  const kehai::World world = open_town(false), blocking = open_town(true);
  EXPECT(blocking.status().ready());
  EXPECT(walk(world) == walk(blocking));
  world.remove(1);
  check_misuse(world);
  check_agents(world);
  check_ownership(world);
  check_threads(world);
  std::printf("%s passed\n", kehai::version());
  return 0;
}

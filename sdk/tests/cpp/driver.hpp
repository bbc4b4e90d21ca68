// The conformance suite's driver: a request on each line of the input, and a reply on each line of the output.
#pragma once

#include "json.hpp"

#include <deque>
#include <iostream>

struct Session {
  kehai::World world;
  kehai::Follower follower;
  kehai::Frame frame;
  std::deque<kehai::Call<kehai::Ack>> started;
};

template <class T> std::string reply(const std::optional<kehai::Error>& error, const T& value) {
  json::Writer writer{error ? "{\"error\":" : "{\"result\":"};
  error ? writer.write(*error) : writer.write(value);
  return writer.out + "}";
}

template <class T> std::string reply(kehai::Call<T> call) {
  const auto result = call.get();
  return reply(result.error, result.value);
}

inline std::string adopt(Session& session, kehai::Call<kehai::World> call) {
  auto world = call.get();
  session = Session{std::move(world.value), {}, {}, {}};
  session.follower = *session.world.follower().get();
  return reply(world.error, kehai::Done{});
}

inline std::string answer(std::map<std::string, Session>& sessions, const std::string& line) {
  using namespace kehai;
  using json::Reader;
  auto request = json::members(line);
  const json::Value name = json::inside(request["call"]), args = request["args"];
  Session& session = sessions[std::string(json::inside(request["on"]))];
  const World& world = session.world;
  const auto arg = [&](const char* key) { return json::members(args)[key]; };
  const auto change = [&](Call<Ack> call) {
    if (request["start"] != "true") return reply(std::move(call));
    session.started.push_back(std::move(call));
    return std::string("{}");
  };

#define CHANGE(method, Row)                                                                                            \
  if (name == #method) return change(world.method(Reader::as<std::vector<Row>>(args)))
#define CALL(method, Input)                                                                                            \
  if (name == #method) return reply(world.method(Reader::as<Input>(args)))
  CHANGE(upsert, Agent);
  CHANGE(claim, Agent);
  CHANGE(put, Agent);
  CHANGE(remove, AgentId);
  CHANGE(order, Order);
  CHANGE(set_gates, GateChange);
  CHANGE(set_obstacles, ObstacleChange);
  CHANGE(set_patches, PatchChange);
  CHANGE(set_instances, InstanceChange);
  CHANGE(watch, Watch);
  CALL(unwatch, std::vector<WatchId>);
  CALL(sample, std::vector<SampleQuery>);
  CALL(path, std::vector<PathQuery>);
  CALL(best, std::vector<BestQuery>);
  CALL(release, std::vector<ReleaseQuery>);
  CALL(explain, std::vector<ExplainQuery>);
  CALL(links, std::vector<LinksQuery>);
  CALL(nearest, std::vector<NearestQuery>);
  CALL(ray, std::vector<RayQuery>);
  CALL(slide, std::vector<SlideQuery>);
  CALL(random, std::vector<RandomQuery>);
  CALL(nearby, std::vector<NearbyQuery>);
  CALL(level, std::vector<LevelQuery>);
  CALL(status, Fresh);
  CALL(obstacles, std::string);
  CALL(patches, std::string);
  CALL(instances, std::string);
  if (name == "agents") return reply(world.agents());
  if (name == "poll_events") return reply(world.poll_events());
  if (name == "restores") return reply(world.poll_restores());
  if (name == "close") return reply(world.close());
  if (name == "connect") return adopt(session, World::connect(Reader::as<ConnectOptions>(args)));
  if (name == "instance") {
    return adopt(sessions[Reader::as<std::string>(arg("as"))], world.instance(Reader::as<std::string>(arg("id"))));
  }
  if (name == "poll_frame" || name == "wait_frame") {
    const auto query = Reader::as<FrameQuery>(args);
    auto call = name == "poll_frame" ? world.poll_frame(session.frame, query) : world.wait_frame(session.frame, query);
    return reply(call.read(session.frame), session.frame);
  }
  if (name == "finish") {
    auto call = std::move(session.started.at(0));
    session.started.pop_front();
    return reply(std::move(call));
  }
  if (name == "follow") return reply(session.follower.follow(Reader::as<FollowQuery>(args)));
  if (name == "forget") return reply(session.follower.forget(Reader::as<AgentId>(arg("npc"))));
  if (name == "step") return reply(session.follower.step(Reader::as<StepQuery>(args)));
  if (name == "refresh") return reply(session.follower.refresh());
  return reply(Error{Code::Other, "the driver has no such call"}, Done{});
}

inline int drive() {
  std::map<std::string, Session> sessions;
  std::ios::sync_with_stdio(false);
  for (std::string line; std::getline(std::cin, line);) std::cout << answer(sessions, line) << std::endl;
  return 0;
}

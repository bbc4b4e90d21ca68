// The C++ sender: see ../send.go.
#include <kehai.hpp>

#include <cstdio>
#include <cstdlib>
#include <ctime>

static double micros(clockid_t clock) {
  timespec now;
  clock_gettime(clock, &now);
  return double(now.tv_sec) * 1e6 + double(now.tv_nsec) / 1e3;
}

int main(int, char** argv) {
  const int count = std::atoi(argv[2]), updates = std::atoi(argv[3]);
  const auto world = kehai::World::connect({argv[1], "bench"}).get();
  std::vector<kehai::Agent> agents;
  for (int i = 0; i < count; i++) {
    agents.push_back({kehai::AgentId(i), {0, 0, 116 + i % 64 / 8.0}, i % 2 ? "blue" : "red", "soldier"});
  }
  for (int update = 0; update < updates; update++) {
    for (int i = 0; i < count; i++) agents[size_t(i)].at.x = 50 + (i % 600 + update) / 8.0;
    const double process = micros(CLOCK_PROCESS_CPUTIME_ID), began = micros(CLOCK_THREAD_CPUTIME_ID);
    auto call = world->upsert(agents);
    const double thread = micros(CLOCK_THREAD_CPUTIME_ID) - began;
    if (call.get()->accepted != count) return 1;
    std::printf("%f %f\n", micros(CLOCK_PROCESS_CPUTIME_ID) - process, thread);
  }
}

// The DetourCrowd side of the benchmark. Its argument is an MSET tile set. It writes "ready", and is
// then driven over standard input and output, until the input ends:
//
//   in:  the number of floors, or 0 for the tile set; for each, its number of corners and their x z
//   in:  radius, speed, acceleration, the seconds of a step, the most steps and the number of trips
//   in:  sx sy sz ex ey ez for each trip
//   out: CPU microseconds in dtCrowd::update, agent-steps, those that overlap, the number of
//        arrivals, and the time of each
//
// Agents anticipate turns, optimise their corridors and avoid each other, without separation. Their
// first paths are found before the clock starts.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iostream>
#include <vector>

#include <recastnavigation/DetourAlloc.h>
#include <recastnavigation/DetourCommon.h>
#include <recastnavigation/DetourCrowd.h>
#include <recastnavigation/DetourNavMeshBuilder.h>

namespace {

constexpr int kCorners = DT_VERTS_PER_POLYGON;
constexpr int kCorridor = 255;  // dtCrowd keeps fewer than 256 polygons for an agent
constexpr float kSnapBox[3] = {2, 4, 2};
constexpr float kLeave = 1;

void need(bool holds, const char* otherwise) {
  if (holds) return;
  std::fprintf(stderr, "crowd peer: %s\n", otherwise);
  std::exit(1);
}

template <typename T>
T read() {
  T value;
  need(bool(std::cin >> value), "the input is cut short");
  return value;
}

double micros() {
  timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

void loadTiles(const char* path, dtNavMesh& mesh) {
  std::ifstream file(path, std::ios::binary);
  int32_t head[3];
  dtNavMeshParams params;
  file.read(reinterpret_cast<char*>(head), sizeof head).read(reinterpret_cast<char*>(&params), sizeof params);
  need(file && dtStatusSucceed(mesh.init(&params)), "not an MSET tile set");
  for (int i = 0; i < head[2]; i++) {
    uint32_t refAndSize[2] = {};
    file.read(reinterpret_cast<char*>(refAndSize), sizeof refAndSize);
    auto* data = static_cast<unsigned char*>(dtAlloc(refAndSize[1], DT_ALLOC_PERM));
    need(data && file.read(reinterpret_cast<char*>(data), refAndSize[1]), "the tile set is cut short");
    need(dtStatusSucceed(mesh.addTile(data, refAndSize[1], DT_TILE_FREE_DATA, refAndSize[0], nullptr)), "Detour refused a tile");
  }
}

// Builds one tile with a polygon for each floor. Corners are whole numbers.
void buildFloors(int floors, dtNavMesh& mesh) {
  using Corner = std::array<unsigned short, 3>;
  std::vector<Corner> corners;
  std::vector<std::vector<int>> outlines(floors);
  for (auto& outline : outlines) {
    for (int n = read<int>(); n > 0; n--) {
      Corner corner = {read<unsigned short>(), 0, read<unsigned short>()};
      outline.push_back(std::find(corners.begin(), corners.end(), corner) - corners.begin());
      if (outline.back() == int(corners.size())) corners.push_back(corner);
    }
    need(outline.size() <= kCorners, "a floor has too many corners");
  }
  std::vector<unsigned short> polygons(floors * 2 * kCorners, 0xffff), flags(floors, 1);
  for (int p = 0; p < floors; p++) {
    const auto& own = outlines[p];
    for (size_t i = 0; i < own.size(); i++) {
      polygons[p * 2 * kCorners + i] = own[i];
      for (int q = 0; q < floors; q++) {
        auto has = [&](int corner) { return std::count(outlines[q].begin(), outlines[q].end(), corner); };
        if (q != p && has(own[i]) && has(own[(i + 1) % own.size()])) polygons[(p * 2 + 1) * kCorners + i] = q;
      }
    }
  }
  std::vector<unsigned char> areas(floors, 0);
  dtNavMeshCreateParams params = {};
  params.verts = corners[0].data();
  params.vertCount = corners.size();
  params.polys = polygons.data();
  params.polyFlags = flags.data();
  params.polyAreas = areas.data();
  params.polyCount = floors;
  params.nvp = kCorners;
  dtVset(params.bmax, 100, 1, 100);
  params.cs = params.ch = 1;
  params.walkableHeight = 2;
  params.walkableClimb = 0.9f;
  unsigned char* data;
  int size;
  need(dtCreateNavMeshData(&params, &data, &size) && dtStatusSucceed(mesh.init(data, size, DT_TILE_FREE_DATA)), "Detour refused the floors");
}

// Adds an agent with its corridor ready.
int send(dtCrowd& crowd, dtNavMeshQuery& query, const dtCrowdAgentParams& body, const float* from, const float* to) {
  int index = crowd.addAgent(from, &body);
  need(index >= 0, "the crowd is full");
  dtCrowdAgent* agent = crowd.getEditableAgent(index);
  dtPolyRef path[kCorridor];
  int length = 0;
  query.findNearestPoly(to, kSnapBox, crowd.getFilter(0), &agent->targetRef, agent->targetPos);
  query.findPath(agent->corridor.getFirstPoly(), agent->targetRef, agent->npos, agent->targetPos, crowd.getFilter(0), path, &length, kCorridor);
  need(length > 0, "a trip is off the mesh");
  float end[3];
  query.closestPointOnPoly(path[length - 1], agent->targetPos, end, nullptr);
  agent->corridor.setCorridor(end, path, length);
  agent->targetState = DT_CROWDAGENT_TARGET_VALID;
  return index;
}

// Counts the agents with another's centre nearer than a distance.
int countOverlaps(dtCrowd& crowd, const std::vector<int>& agents, float distance) {
  std::vector<const float*> places;
  for (int index : agents) places.push_back(crowd.getAgent(index)->npos);
  std::sort(places.begin(), places.end(), [](const float* a, const float* b) { return a[0] < b[0]; });
  std::vector<bool> overlaps(places.size());
  for (size_t i = 0; i < places.size(); i++) {
    for (size_t k = i + 1; k < places.size() && places[k][0] - places[i][0] < distance; k++) {
      if (dtVdistSqr(places[i], places[k]) < distance * distance) overlaps[i] = overlaps[k] = true;
    }
  }
  return std::count(overlaps.begin(), overlaps.end(), true);
}

void play(dtNavMesh& mesh) {
  dtCrowdAgentParams body = {};
  body.radius = read<float>();
  body.maxSpeed = read<float>();
  body.maxAcceleration = read<float>();
  body.height = 2;
  body.collisionQueryRange = body.radius * 12;
  body.pathOptimizationRange = body.radius * 30;
  body.updateFlags = DT_CROWD_ANTICIPATE_TURNS | DT_CROWD_OPTIMIZE_VIS | DT_CROWD_OPTIMIZE_TOPO | DT_CROWD_OBSTACLE_AVOIDANCE;
  const float seconds = read<float>();
  const int steps = read<int>(), trips = read<int>();

  dtCrowd crowd;
  dtNavMeshQuery query;
  need(crowd.init(trips, body.radius, &mesh) && dtStatusSucceed(query.init(&mesh, 65535)), "out of memory");
  dtObstacleAvoidanceParams avoidance = *crowd.getObstacleAvoidanceParams(0);
  avoidance.velBias = 0.5f;
  avoidance.adaptiveDivs = 7;
  avoidance.adaptiveRings = 2;
  avoidance.adaptiveDepth = 3;
  crowd.setObstacleAvoidanceParams(0, &avoidance);

  std::vector<int> agents;
  for (int i = 0; i < trips; i++) {
    float ends[6];
    for (float& v : ends) v = read<float>();
    agents.push_back(send(crowd, query, body, ends, ends + 3));
  }
  double spent = 0;
  long agentSteps = 0, overlaps = 0;
  std::vector<double> arrivals;
  for (int step = 1; step <= steps && !agents.empty(); step++) {
    spent -= micros();
    crowd.update(seconds, nullptr);
    spent += micros();
    agentSteps += agents.size();
    overlaps += countOverlaps(crowd, agents, 1.5f * body.radius);
    auto leaves = [&](int index) {
      const dtCrowdAgent* agent = crowd.getAgent(index);
      if (dtVdist(agent->npos, agent->targetPos) > kLeave) return false;
      crowd.removeAgent(index);
      arrivals.push_back(step * seconds);
      return true;
    };
    agents.erase(std::remove_if(agents.begin(), agents.end(), leaves), agents.end());
  }
  std::printf("%f %ld %ld %zu", spent, agentSteps, overlaps, arrivals.size());
  for (double time : arrivals) std::printf(" %f", time);
  std::printf("\n");
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  need(argc == 2, "give the path of a tile set");
  dtNavMesh tiles;
  loadTiles(argv[1], tiles);
  std::printf("ready\n");
  std::fflush(stdout);
  for (int floors; std::cin >> floors;) {
    dtNavMesh built;
    if (floors > 0) buildFloors(floors, built);
    play(floors > 0 ? built : tiles);
  }
}

// The Detour side of the benchmark. It is driven over standard input and output:
//
//   out: the number of polygons, then for each its number of corners and their x y z
//   in:  64 area costs, then each polygon's area
//   in:  a kind of query, their number, then sx sy sz ex ey ez for each (and so on, until the input ends)
//   out: for each "path" or "plain": CPU microseconds, 1 if it got there, the number of waypoints and their x y z
//   out: for all of another kind: CPU microseconds with and without finding the starts' polygons, and
//        how many succeeded

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <string>
#include <vector>

#include <recastnavigation/DetourAlloc.h>
#include <recastnavigation/DetourCommon.h>
#include <recastnavigation/DetourNavMesh.h>
#include <recastnavigation/DetourNavMeshQuery.h>

namespace {

constexpr int kSearchNodes = 65535;  // the most that Detour allows
constexpr int kProbeNodes = 2048;    // as in its demo; a smaller pool is quicker to clear
constexpr int kLongestPath = 16384;
constexpr float kSnapBox[3] = {2, 4, 2};

[[noreturn]] void fail(const char* why) {
  std::fprintf(stderr, "detour peer: %s\n", why);
  std::exit(1);
}

void readExactly(std::FILE* file, void* into, size_t bytes) {
  if (std::fread(into, 1, bytes, file) != bytes) fail("the navmesh is cut short");
}

// Reads an MSET tile set with 32-bit refs.
void load(const char* path, dtNavMesh& mesh) {
  std::FILE* file = std::fopen(path, "rb");
  if (!file) fail("cannot open the navmesh");
  struct {
    int32_t magic, version, tiles;
    dtNavMeshParams params;
  } header;
  readExactly(file, &header, sizeof header);
  if (header.magic != 0x4D534554 || dtStatusFailed(mesh.init(&header.params))) fail("not an MSET tile set");
  for (int i = 0; i < header.tiles; i++) {
    uint32_t refAndSize[2];
    readExactly(file, refAndSize, sizeof refAndSize);
    auto* data = static_cast<unsigned char*>(dtAlloc(refAndSize[1], DT_ALLOC_PERM));
    if (!data) fail("out of memory");
    readExactly(file, data, refAndSize[1]);
    if (dtStatusFailed(mesh.addTile(data, refAndSize[1], DT_TILE_FREE_DATA, refAndSize[0], nullptr))) {
      fail("Detour refused a tile");
    }
  }
  std::fclose(file);
}

std::vector<dtPolyRef> printPolygons(const dtNavMesh& mesh) {
  std::vector<dtPolyRef> refs;
  for (int t = 0; t < mesh.getMaxTiles(); t++) {
    const dtMeshTile* tile = mesh.getTile(t);
    for (int p = 0; tile->header && p < tile->header->polyCount; p++) refs.push_back(mesh.getPolyRefBase(tile) | p);
  }
  std::printf("%zu\n", refs.size());
  for (dtPolyRef ref : refs) {
    const dtMeshTile* tile;
    const dtPoly* poly;
    mesh.getTileAndPolyByRefUnsafe(ref, &tile, &poly);
    std::printf("%d", poly->vertCount);
    for (int k = 0; k < poly->vertCount; k++) {
      const float* v = &tile->verts[3 * poly->verts[k]];
      std::printf(" %.9g %.9g %.9g", v[0], v[1], v[2]);
    }
    std::printf("\n");
  }
  std::fflush(stdout);
  return refs;
}

struct Ask {
  float from[3], to[3];
};

struct Answer {
  double micros = 0;
  bool complete = false;
  std::vector<float> points;
};

double cpuMicros() {
  timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

// The time covers snapping both ends, the search and straightening.
Answer findPath(const dtNavMeshQuery& query, const dtQueryFilter& filter, const Ask& ask) {
  static dtPolyRef corridor[kLongestPath];
  static float points[3 * kLongestPath];
  dtPolyRef start = 0, end = 0;
  float from[3], to[3];
  int polygons = 0, count = 0;

  const double began = cpuMicros();
  query.findNearestPoly(ask.from, kSnapBox, &filter, &start, from);
  query.findNearestPoly(ask.to, kSnapBox, &filter, &end, to);
  if (start && end) query.findPath(start, end, from, to, &filter, corridor, &polygons, kLongestPath);
  if (polygons) query.findStraightPath(from, to, corridor, polygons, points, nullptr, nullptr, &count, kLongestPath);
  const double took = cpuMicros() - began;

  return {took, polygons && corridor[polygons - 1] == end, {points, points + 3 * count}};
}

float nextRandom() {
  static uint32_t state = 1;
  state = state * 1664525 + 1013904223;
  return (state >> 8) / 16777216.0f;
}

// Prints the times of a probe over all the asks: from a point, and from a polygon that is known already.
template <typename Probe>
void timeProbe(const dtNavMeshQuery& query, const dtQueryFilter& filter, std::vector<Ask> asks, bool snaps, Probe probe) {
  std::vector<dtPolyRef> starts(asks.size());
  int successes = 0;
  const double began = cpuMicros();
  for (size_t i = 0; i < asks.size(); i++) {
    float from[3];
    if (snaps) query.findNearestPoly(asks[i].from, kSnapBox, &filter, &starts[i], from);
    if (starts[i]) dtVcopy(asks[i].from, from);
    successes += probe(starts[i], asks[i]);
  }
  const double between = cpuMicros();
  for (size_t i = 0; i < asks.size(); i++) probe(starts[i], asks[i]);
  std::printf("%.3f %.3f %d\n", between - began, cpuMicros() - between, successes);
}

void runProbe(const dtNavMeshQuery& query, const dtQueryFilter& filter, const std::string& kind, const std::vector<Ask>& asks) {
  constexpr int kMostVisited = 64;
  dtPolyRef visited[kMostVisited], ref;
  float at[3], share;
  int count;
  if (kind == "nearest") {
    timeProbe(query, filter, asks, false, [&](dtPolyRef, const Ask& a) {
      query.findNearestPoly(a.from, kSnapBox, &filter, &ref, at);
      return ref != 0;
    });
  } else if (kind == "ray") {
    timeProbe(query, filter, asks, true, [&](dtPolyRef start, const Ask& a) {
      return dtStatusSucceed(query.raycast(start, a.from, a.to, &filter, &share, at, nullptr, &count, 0)) && share > 1;
    });
  } else if (kind == "slide") {
    timeProbe(query, filter, asks, true, [&](dtPolyRef start, const Ask& a) {
      if (dtStatusFailed(query.moveAlongSurface(start, a.from, a.to, &filter, at, visited, &count, kMostVisited))) return false;
      query.getPolyHeight(visited[count - 1], at, &at[1]);  // the move leaves the height as it was
      return dtVdist2D(at, a.to) < 1e-3f;
    });
  } else if (kind == "random") {
    timeProbe(query, filter, asks, false, [&](dtPolyRef, const Ask&) {
      return dtStatusSucceed(query.findRandomPoint(&filter, nextRandom, &ref, at));
    });
  } else if (kind == "around") {
    timeProbe(query, filter, asks, true, [&](dtPolyRef start, const Ask& a) {
      const float radius = dtVdist2D(a.from, a.to);
      return dtStatusSucceed(query.findRandomPointAroundCircle(start, a.from, radius, &filter, nextRandom, &ref, at)) &&
             dtVdist2D(a.from, at) <= radius;
    });
  } else {
    fail("no such kind of query");
  }
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) fail("usage: peer NAVMESH.mset");
  dtNavMesh mesh;
  load(argv[1], mesh);
  const std::vector<dtPolyRef> refs = printPolygons(mesh);

  dtQueryFilter filter, plain;  // to the second, every area costs 1
  for (int area = 0; area < DT_MAX_AREAS; area++) {
    float cost;
    if (!(std::cin >> cost)) fail("too few area costs");
    filter.setAreaCost(area, cost);
  }
  for (dtPolyRef ref : refs) {
    int area;
    if (!(std::cin >> area)) fail("too few areas");
    mesh.setPolyArea(ref, area);
  }

  dtNavMeshQuery query, probes;
  if (dtStatusFailed(query.init(&mesh, kSearchNodes)) || dtStatusFailed(probes.init(&mesh, kProbeNodes))) fail("out of memory");
  std::string kind;
  for (size_t count; std::cin >> kind >> count;) {
    std::vector<Ask> asks(count);
    for (Ask& a : asks) std::cin >> a.from[0] >> a.from[1] >> a.from[2] >> a.to[0] >> a.to[1] >> a.to[2];
    if (!std::cin) fail("a query is cut short");
    if (kind != "path" && kind != "plain") {
      runProbe(probes, filter, kind, asks);
      continue;
    }
    std::vector<Answer> answers;
    for (const Ask& ask : asks) answers.push_back(findPath(query, kind == "path" ? filter : plain, ask));
    for (const Answer& answer : answers) {
      std::printf("%.3f %d %zu", answer.micros, answer.complete, answer.points.size() / 3);
      for (float x : answer.points) std::printf(" %.9g", x);
      std::printf("\n");
    }
    std::fflush(stdout);
  }
}

// The DetourTileCache side of the crate benchmark. Its argument is a file of float32: the agent's
// radius, height and climb, and then nine numbers for each triangle of the level's geometry.
// It is driven over standard input and output:
//
//   out: the number of layers in the tile cache, once it is baked
//   in:  a crate's least and greatest corner, and a path's start and goal (and so on, until the input ends)
//   out: for adding the crate and then for removing it: CPU microseconds for the change and for the
//        path, 1 if the path got there, the number of waypoints and their x y z

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <iostream>
#include <numeric>
#include <vector>

#include <recastnavigation/DetourCommon.h>
#include <recastnavigation/DetourNavMesh.h>
#include <recastnavigation/DetourNavMeshBuilder.h>
#include <recastnavigation/DetourNavMeshQuery.h>
#include <recastnavigation/DetourTileCache.h>
#include <recastnavigation/DetourTileCacheBuilder.h>
#include <recastnavigation/Recast.h>

namespace {

constexpr float kVoxel = 0.3f, kVoxelHeight = 0.2f;
constexpr int kTileVoxels = 48;
constexpr int kSearchNodes = 65535;  // the most that Detour allows
constexpr int kLongestPath = 16384;
constexpr float kSnapBox[3] = {2, 4, 2};

void need(bool ok, const char* what) {
  if (ok) return;
  std::fprintf(stderr, "tile cache peer: failed to %s\n", what);
  std::exit(1);
}

// Layers are stored as they are, which spares Detour the time to decompress them.
struct Uncompressed : dtTileCacheCompressor {
  int maxCompressedSize(const int size) override { return size; }
  dtStatus compress(const unsigned char* in, const int size, unsigned char* out, const int, int* written) override {
    std::memcpy(out, in, *written = size);
    return DT_SUCCESS;
  }
  dtStatus decompress(const unsigned char* in, const int size, unsigned char* out, const int room, int* written) override {
    std::memcpy(out, in, *written = std::min(size, room));
    return DT_SUCCESS;
  }
};

// Scratch memory for one tile's rebuild comes from one block.
struct Arena : dtTileCacheAlloc {
  std::vector<unsigned char> block = std::vector<unsigned char>(8 << 20);
  size_t used = 0;
  void reset() override { used = 0; }
  void* alloc(const size_t size) override {
    void* at = block.data() + used;
    used += (size + 15) & ~size_t{15};
    return used <= block.size() ? at : nullptr;
  }
  void free(void*) override {}
};

struct AllWalkable : dtTileCacheMeshProcess {
  void process(dtNavMeshCreateParams* params, unsigned char*, unsigned short* flags) override {
    std::fill_n(flags, params->polyCount, 1);
  }
};

struct Level {
  dtTileCacheParams params{};
  Uncompressed compressor;
  Arena arena;
  AllWalkable flags;
  dtTileCache cache;
  dtNavMesh mesh;
};

int voxels(float length, float voxel) { return static_cast<int>(std::ceil(length / voxel - 1e-3f)); }
int border(const dtTileCacheParams& p) { return voxels(p.walkableRadius, kVoxel) + 3; }

// Bakes one tile's triangles into the cache, and returns the number of its layers.
int bakeTile(Level& level, int x, int z, float top, const std::vector<float>& corners) {
  const dtTileCacheParams& p = level.params;
  const int edge = border(p), size = kTileVoxels + 2 * edge, triangles = corners.size() / 9;
  const int height = voxels(p.walkableHeight, kVoxelHeight), climb = p.walkableClimb / kVoxelHeight;
  const float low[3] = {p.orig[0] + (x * kTileVoxels - edge) * kVoxel, p.orig[1], p.orig[2] + (z * kTileVoxels - edge) * kVoxel};
  const float high[3] = {low[0] + size * kVoxel, top, low[2] + size * kVoxel};

  rcContext context(false);
  std::vector<int> indexes(3 * triangles);
  std::iota(indexes.begin(), indexes.end(), 0);
  std::vector<unsigned char> areas(triangles);
  rcMarkWalkableTriangles(&context, 45, corners.data(), 3 * triangles, indexes.data(), triangles, areas.data());
  rcHeightfield solid;
  need(rcCreateHeightfield(&context, solid, size, size, low, high, kVoxel, kVoxelHeight) &&
           rcRasterizeTriangles(&context, corners.data(), areas.data(), triangles, solid, climb),
       "rasterize a tile");
  rcFilterLowHangingWalkableObstacles(&context, climb, solid);
  rcFilterLedgeSpans(&context, height, climb, solid);
  rcFilterWalkableLowHeightSpans(&context, height, solid);
  rcCompactHeightfield open;
  rcHeightfieldLayerSet layers;
  need(rcBuildCompactHeightfield(&context, height, climb, solid, open) &&
           rcErodeWalkableArea(&context, voxels(p.walkableRadius, kVoxel), open) &&
           rcBuildHeightfieldLayers(&context, open, edge, height, layers),
       "build a tile's layers");

  for (int i = 0; i < layers.nlayers; i++) {
    const rcHeightfieldLayer& layer = layers.layers[i];
    dtTileCacheLayerHeader h{DT_TILECACHE_MAGIC, DT_TILECACHE_VERSION, x, z, i};
    dtVcopy(h.bmin, layer.bmin);
    dtVcopy(h.bmax, layer.bmax);
    h.hmin = layer.hmin, h.hmax = layer.hmax, h.width = layer.width, h.height = layer.height;
    h.minx = layer.minx, h.maxx = layer.maxx, h.miny = layer.miny, h.maxy = layer.maxy;
    unsigned char* data;
    int bytes;
    need(dtStatusSucceed(dtBuildTileCacheLayer(&level.compressor, &h, layer.heights, layer.areas, layer.cons, &data, &bytes)) &&
             dtStatusSucceed(level.cache.addTile(data, bytes, DT_COMPRESSEDTILE_FREE_DATA, nullptr)),
         "store a layer");
  }
  need(dtStatusSucceed(level.cache.buildNavMeshTilesAt(x, z, &level.mesh)), "build a tile of the navmesh");
  return layers.nlayers;
}

// Bakes the file's geometry, and returns the number of layers.
int bake(Level& level, const char* path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  need(file && file.tellg() >= 48, "open the geometry");
  std::vector<float> numbers(file.tellg() / sizeof(float));
  need(!!file.seekg(0).read(reinterpret_cast<char*>(numbers.data()), numbers.size() * sizeof(float)), "read the geometry");
  const float* corners = &numbers[3];
  const int triangles = (numbers.size() - 3) / 9;

  dtTileCacheParams& p = level.params;
  float high[3];
  rcCalcBounds(corners, 3 * triangles, p.orig, high);
  p.cs = kVoxel, p.ch = kVoxelHeight, p.width = p.height = kTileVoxels;
  p.walkableRadius = numbers[0], p.walkableHeight = numbers[1], p.walkableClimb = numbers[2];
  p.maxSimplificationError = 1.3f, p.maxObstacles = 128;
  const float side = kTileVoxels * kVoxel, margin = border(p) * kVoxel;
  const int columns = voxels(high[0] - p.orig[0], side), rows = voxels(high[2] - p.orig[2], side);
  p.maxTiles = dtNextPow2(columns * rows * 3 / 2);
  // A tile's and a polygon's number share 22 bits.
  const dtNavMeshParams mesh{{p.orig[0], p.orig[1], p.orig[2]}, side, side, p.maxTiles, (1 << 22) / p.maxTiles};
  need(dtStatusSucceed(level.cache.init(&p, &level.arena, &level.compressor, &level.flags)) && dtStatusSucceed(level.mesh.init(&mesh)),
       "make the tile cache");

  std::vector<std::vector<float>> tiles(columns * rows);
  for (const float* t = corners; t < corners + 9 * triangles; t += 9) {
    float least[3], most[3];
    rcCalcBounds(t, 3, least, most);
    auto tileAt = [&](float at, int axis, int count) { return std::clamp(static_cast<int>((at - p.orig[axis]) / side), 0, count - 1); };
    for (int z = tileAt(least[2] - margin, 2, rows); z <= tileAt(most[2] + margin, 2, rows); z++) {
      for (int x = tileAt(least[0] - margin, 0, columns); x <= tileAt(most[0] + margin, 0, columns); x++) {
        tiles[z * columns + x].insert(tiles[z * columns + x].end(), t, t + 9);
      }
    }
  }
  int layers = 0;
  for (int i = 0; i < columns * rows; i++) {
    if (!tiles[i].empty()) layers += bakeTile(level, i % columns, i / columns, high[1], tiles[i]);
  }
  return layers;
}

double cpuMicros() {
  timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

// Finishes a change that began at a time, finds a path, and prints both times and the path.
void updateAndFind(Level& level, const dtNavMeshQuery& query, double began, const float* start, const float* goal) {
  for (bool done = false; !done;) need(dtStatusSucceed(level.cache.update(0, &level.mesh, &done)), "update the tile cache");
  const double updated = cpuMicros();

  static dtPolyRef corridor[kLongestPath];
  static float points[3 * kLongestPath];
  const dtQueryFilter filter;
  dtPolyRef first = 0, last = 0;
  float from[3], to[3];
  int polygons = 0, count = 0;
  query.findNearestPoly(start, kSnapBox, &filter, &first, from);
  query.findNearestPoly(goal, kSnapBox, &filter, &last, to);
  if (first && last) query.findPath(first, last, from, to, &filter, corridor, &polygons, kLongestPath);
  if (polygons) query.findStraightPath(from, to, corridor, polygons, points, nullptr, nullptr, &count, kLongestPath);
  const double found = cpuMicros();

  std::printf("%.3f %.3f %d %d", updated - began, found - updated, polygons && corridor[polygons - 1] == last, count);
  for (int i = 0; i < 3 * count; i++) std::printf(" %.9g", points[i]);
  std::printf("\n");
}

}  // namespace

int main(int argc, char** argv) {
  need(argc == 2, "find the geometry's path among the arguments");
  Level level;
  std::printf("%d\n", bake(level, argv[1]));
  std::fflush(stdout);
  dtNavMeshQuery query;
  need(dtStatusSucceed(query.init(&level.mesh, kSearchNodes)), "make a query");

  for (float n[12]; std::cin >> n[0];) {
    for (int i = 1; i < 12; i++) need(!!(std::cin >> n[i]), "read a crate");
    dtObstacleRef crate;
    double began = cpuMicros();
    need(dtStatusSucceed(level.cache.addBoxObstacle(&n[0], &n[3], &crate)), "add a crate");
    updateAndFind(level, query, began, &n[6], &n[9]);
    began = cpuMicros();
    need(dtStatusSucceed(level.cache.removeObstacle(crate)), "remove a crate");
    updateAndFind(level, query, began, &n[6], &n[9]);
    std::fflush(stdout);
  }
}

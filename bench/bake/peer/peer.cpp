// Bakes triangles with Recast, tile by tile, into a Detour navmesh. The file named by the argument holds
// nine floats for each triangle. For each line "radius height climb slope voxel" on standard input it
// prints the CPU seconds taken, and then the detail triangles, each with its connected component.
#include <recastnavigation/DetourNavMesh.h>
#include <recastnavigation/DetourNavMeshBuilder.h>
#include <recastnavigation/Recast.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <numeric>
#include <vector>

namespace {

const int tileVoxels = 128;

void must(bool ok, const char *what) {
  if (!ok) {
    fprintf(stderr, "Recast failed to %s\n", what);
    exit(1);
  }
}

struct Agent {
  float radius, height, climb, slope, voxel;
};

// The settings that are not the agent's are RecastDemo's defaults.
rcConfig configure(const Agent &a) {
  rcConfig c = {};
  c.cs = a.voxel, c.ch = a.voxel * 2 / 3;
  c.walkableSlopeAngle = a.slope;
  c.walkableHeight = ceilf(a.height / c.ch - 1e-4f), c.walkableClimb = floorf(a.climb / c.ch + 1e-4f);
  c.walkableRadius = ceilf(a.radius / c.cs - 1e-4f);
  c.maxEdgeLen = 12 / c.cs, c.maxSimplificationError = 1.3f;
  c.minRegionArea = 8 * 8, c.mergeRegionArea = 20 * 20, c.maxVertsPerPoly = 6;
  c.tileSize = tileVoxels, c.borderSize = c.walkableRadius + 3;
  c.width = c.height = c.tileSize + 2 * c.borderSize;
  c.detailSampleDist = 6 * c.cs, c.detailSampleMaxError = c.ch;
  return c;
}

// bakeTile returns a Detour tile, or null if it has no ground.
unsigned char *bakeTile(const rcConfig &c, const Agent &a, int x, int z, const std::vector<float> &corners, const std::vector<int> &indices, int *size) {
  rcContext context(false);
  int count = indices.size() / 3, vertices = corners.size() / 3;
  std::vector<unsigned char> areas(count);
  rcMarkWalkableTriangles(&context, c.walkableSlopeAngle, corners.data(), vertices, indices.data(), count, areas.data());
  rcHeightfield *solid = rcAllocHeightfield();
  must(rcCreateHeightfield(&context, *solid, c.width, c.height, c.bmin, c.bmax, c.cs, c.ch), "make a heightfield");
  must(rcRasterizeTriangles(&context, corners.data(), vertices, indices.data(), areas.data(), count, *solid, c.walkableClimb), "rasterise");
  rcFilterLowHangingWalkableObstacles(&context, c.walkableClimb, *solid);
  rcFilterLedgeSpans(&context, c.walkableHeight, c.walkableClimb, *solid);
  rcFilterWalkableLowHeightSpans(&context, c.walkableHeight, *solid);
  rcCompactHeightfield *open = rcAllocCompactHeightfield();
  must(rcBuildCompactHeightfield(&context, c.walkableHeight, c.walkableClimb, *solid, *open), "compact");
  rcFreeHeightField(solid);
  must(rcErodeWalkableArea(&context, c.walkableRadius, *open), "erode");
  must(rcBuildDistanceField(&context, *open) && rcBuildRegions(&context, *open, c.borderSize, c.minRegionArea, c.mergeRegionArea), "find regions");
  rcContourSet *contours = rcAllocContourSet();
  must(rcBuildContours(&context, *open, c.maxSimplificationError, c.maxEdgeLen, *contours), "trace contours");
  rcPolyMesh *mesh = rcAllocPolyMesh();
  rcPolyMeshDetail *detail = rcAllocPolyMeshDetail();
  unsigned char *data = nullptr;
  if (contours->nconts > 0) {
    must(rcBuildPolyMesh(&context, *contours, c.maxVertsPerPoly, *mesh), "make polygons");
    must(rcBuildPolyMeshDetail(&context, *mesh, *open, c.detailSampleDist, c.detailSampleMaxError, *detail), "add detail");
    std::fill(mesh->flags, mesh->flags + mesh->npolys, 1);
    dtNavMeshCreateParams p = {};
    p.verts = mesh->verts, p.vertCount = mesh->nverts;
    p.polys = mesh->polys, p.polyAreas = mesh->areas, p.polyFlags = mesh->flags, p.polyCount = mesh->npolys, p.nvp = mesh->nvp;
    p.detailMeshes = detail->meshes, p.detailVerts = detail->verts, p.detailVertsCount = detail->nverts;
    p.detailTris = detail->tris, p.detailTriCount = detail->ntris;
    p.walkableHeight = a.height, p.walkableRadius = a.radius, p.walkableClimb = a.climb;
    p.tileX = x, p.tileY = z, p.cs = c.cs, p.ch = c.ch, p.buildBvTree = true;
    rcVcopy(p.bmin, mesh->bmin), rcVcopy(p.bmax, mesh->bmax);
    must(mesh->npolys == 0 || dtCreateNavMeshData(&p, &data, size), "make a Detour tile");
  }
  rcFreeCompactHeightfield(open), rcFreeContourSet(contours), rcFreePolyMesh(mesh), rcFreePolyMeshDetail(detail);
  return data;
}

void bake(dtNavMesh &nav, const Agent &a, const std::vector<float> &corners) {
  rcConfig c = configure(a);
  float low[3], high[3], side = tileVoxels * c.cs, margin = c.borderSize * c.cs;
  rcCalcBounds(corners.data(), corners.size() / 3, low, high);
  int wide = (high[0] - low[0]) / side + 1, deep = (high[2] - low[2]) / side + 1;
  std::vector<std::vector<int>> indices(wide * deep);
  for (int i = 0; i < int(corners.size() / 3); i += 3) {
    float from[3], to[3];
    rcCalcBounds(&corners[3 * i], 3, from, to);
    auto tile = [&](float at, int axis, int count) { return std::clamp(int(floorf((at - low[axis]) / side)), 0, count - 1); };
    for (int z = tile(from[2] - margin, 2, deep); z <= tile(to[2] + margin, 2, deep); z++)
      for (int x = tile(from[0] - margin, 0, wide); x <= tile(to[0] + margin, 0, wide); x++)
        indices[z * wide + x].insert(indices[z * wide + x].end(), {i, i + 1, i + 2});
  }
  dtNavMeshParams p = {{low[0], low[1], low[2]}, side, side, wide * deep, 1};
  while (2 * p.maxPolys * p.maxTiles <= 1 << 21) p.maxPolys *= 2;
  must(dtStatusSucceed(nav.init(&p)), "make a navmesh");
  for (int z = 0; z < deep; z++)
    for (int x = 0; x < wide; x++) {
      if (indices[z * wide + x].empty()) continue;
      c.bmin[0] = low[0] + x * side - margin, c.bmin[1] = low[1], c.bmin[2] = low[2] + z * side - margin;
      c.bmax[0] = c.bmin[0] + side + 2 * margin, c.bmax[1] = high[1], c.bmax[2] = c.bmin[2] + side + 2 * margin;
      int size = 0;
      if (unsigned char *data = bakeTile(c, a, x, z, corners, indices[z * wide + x], &size))
        must(dtStatusSucceed(nav.addTile(data, size, DT_TILE_FREE_DATA, 0, nullptr)), "add a tile");
    }
}

// report numbers the components by the links that Detour made.
void report(const dtNavMesh &nav) {
  std::vector<int> first(nav.getMaxTiles() + 1);
  int triangles = 0;
  for (int t = 0; t < nav.getMaxTiles(); t++) {
    const dtMeshHeader *header = nav.getTile(t)->header;
    first[t + 1] = first[t] + (header ? header->polyCount : 0);
    triangles += header ? header->detailTriCount : 0;
  }
  std::vector<int> parent(first.back());
  std::iota(parent.begin(), parent.end(), 0);
  auto root = [&](int i) {
    while (parent[i] != i) i = parent[i] = parent[parent[i]];
    return i;
  };
  for (int t = 0; t < nav.getMaxTiles(); t++)
    for (int i = 0; i < first[t + 1] - first[t]; i++) {
      const dtMeshTile *tile = nav.getTile(t);
      for (unsigned k = tile->polys[i].firstLink; k != DT_NULL_LINK; k = tile->links[k].next) {
        dtPolyRef other = tile->links[k].ref;
        int to = root(first[nav.decodePolyIdTile(other)] + nav.decodePolyIdPoly(other));
        parent[root(first[t] + i)] = to;
      }
    }
  printf("%d\n", triangles);
  for (int t = 0; t < nav.getMaxTiles(); t++)
    for (int i = 0; i < first[t + 1] - first[t]; i++) {
      const dtMeshTile *tile = nav.getTile(t);
      const dtPoly &poly = tile->polys[i];
      const dtPolyDetail &detail = tile->detailMeshes[i];
      for (int k = 0; k < detail.triCount; k++) {
        printf("%d", root(first[t] + i));
        for (int corner = 0; corner < 3; corner++) {
          int index = tile->detailTris[4 * (detail.triBase + k) + corner];
          const float *v = index < poly.vertCount ? &tile->verts[3 * poly.verts[index]] : &tile->detailVerts[3 * (detail.vertBase + index - poly.vertCount)];
          printf(" %.3f %.3f %.3f", v[0], v[1], v[2]);
        }
        printf("\n");
      }
    }
}

}  // namespace

int main(int argc, char **argv) {
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : nullptr;
  must(file, "open the triangles");
  std::vector<float> corners;
  for (float t[9]; fread(t, sizeof t, 1, file) == 1;) corners.insert(corners.end(), t, t + 9);
  printf("ready\n");
  fflush(stdout);
  for (Agent a; scanf("%f %f %f %f %f", &a.radius, &a.height, &a.climb, &a.slope, &a.voxel) == 5; fflush(stdout)) {
    dtNavMesh nav;
    clock_t start = clock();
    bake(nav, a, corners);
    printf("%f\n", double(clock() - start) / CLOCKS_PER_SEC);
    report(nav);
  }
}

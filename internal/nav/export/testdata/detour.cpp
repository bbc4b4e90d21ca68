// Loads a tile set as RecastDemo does, and answers questions about it with Detour.
//
//   in:  sx sy sz ex ey ez, a pair a line
//   out: 1 if findPath reaches the end, how far the start is from the mesh, and the straight path's length

#include <cstdio>
#include <vector>

#include <recastnavigation/DetourAlloc.h>
#include <recastnavigation/DetourCommon.h>
#include <recastnavigation/DetourNavMesh.h>
#include <recastnavigation/DetourNavMeshQuery.h>

int main(int, char** argv) {
  FILE* file = fopen(argv[1], "rb");
  struct { int magic, version, tiles; dtNavMeshParams params; } header;
  dtNavMesh mesh;
  if (!file || fread(&header, sizeof header, 1, file) != 1 || header.magic != ('M' << 24 | 'S' << 16 | 'E' << 8 | 'T') ||
      header.version != 1 || dtStatusFailed(mesh.init(&header.params))) {
    return fputs("the header is refused\n", stderr), 1;
  }
  for (int i = 0; i < header.tiles; i++) {
    struct { dtTileRef ref; int size; } record;
    if (fread(&record, sizeof record, 1, file) != 1) return fputs("the file is cut short\n", stderr), 1;
    auto* data = static_cast<unsigned char*>(dtAlloc(record.size, DT_ALLOC_PERM));
    if (fread(data, record.size, 1, file) != 1 || dtStatusFailed(mesh.addTile(data, record.size, DT_TILE_FREE_DATA, record.ref, nullptr))) {
      return fprintf(stderr, "tile %d is refused\n", i), 1;
    }
  }

  dtNavMeshQuery query;
  query.init(&mesh, 65535);
  dtQueryFilter filter;
  const float box[3] = {0.1f, 0.5f, 0.1f};
  std::vector<dtPolyRef> path(65535);
  std::vector<float> corners(3 * path.size());
  for (float a[3], b[3]; scanf("%f %f %f %f %f %f", a, a + 1, a + 2, b, b + 1, b + 2) == 6;) {
    dtPolyRef from = 0, to = 0;
    float start[3] = {1e9, 0, 0}, end[3], length = 0;
    int count = 0, turns = 0;
    query.findNearestPoly(a, box, &filter, &from, start);
    query.findNearestPoly(b, box, &filter, &to, end);
    query.findPath(from, to, start, end, &filter, path.data(), &count, path.size());
    const bool reached = count > 0 && path[count - 1] == to;
    if (reached) query.findStraightPath(start, end, path.data(), count, corners.data(), nullptr, nullptr, &turns, path.size());
    for (int i = 1; i < turns; i++) length += dtVdist2D(&corners[3 * i - 3], &corners[3 * i]);
    printf("%d %g %g\n", reached, dtVdist(a, start), length);
  }
}

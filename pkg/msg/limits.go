package msg

// Limits on what a world accepts. A row or message past one is refused with
// CodeLimit or CodeInvalid.
const (
	MaxStrength   = 1000      // an agent's strength
	MaxCoordinate = 1e9       // the size of any coordinate, in the level's unit
	MaxUpdateRows = 1 << 16   // rows in one Update
	MaxQueries    = 4096      // queries in one Request
	MaxNameBytes  = 64        // the name of a world, faction, profile, gate, obstacle, patch or owner
	MaxTTLMS      = 1<<32 - 1 // a time to live

	MaxGates           = 1024      // gates in one world, and in one Update
	MaxObstacles       = 1 << 17   // obstacles in one world
	MaxObstacleRows    = 4096      // and in one Update
	MaxPatches         = 1 << 14   // patches in one world
	MaxPatchRows       = 256       // and in one Update
	MaxPatchPoints     = 1 << 16   // corners of polygons and detail triangles, and ends of links, in one patch
	MaxTotalPatchBytes = 128 << 20 // the Bytes of a world's patches
	MaxTotalPatchCells = 1 << 22   // the cells that they are cut into

	MaxPatchTiles     = 64        // the baker's tiles that one geometry patch touches
	MaxTilePatchBytes = 8 << 20   // the Bytes of the geometry patches that touch one tile
	MaxBakedTiles     = 1 << 12   // the tiles that a world's geometry patches touch
	MaxBakedBytes     = 128 << 20 // the ground that is baked of them
	MaxInside         = 1 << 14   // agents that one reply lists as inside its solids
)

// ValidName reports whether name is 1 to 64 letters, digits, '_' or '-'. Only
// such names go into subjects and keys.
func ValidName(name string) bool {
	for _, c := range []byte(name) {
		letter := c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
		if !letter && (c < '0' || c > '9') && c != '_' && c != '-' {
			return false
		}
	}
	return name != "" && len(name) <= MaxNameBytes
}

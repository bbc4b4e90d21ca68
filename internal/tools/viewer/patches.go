package viewer

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxChangedTiles is how many of the tiles that have changed are marked in one frame.
const maxChangedTiles = 4096

// A patchInfo announces a patch. If it is of geometry, its triangles are in the section "patch." and its name.
type patchInfo struct {
	Name string    `json:"name"`
	Min  msg.Point `json:"min"`
	Max  msg.Point `json:"max"`
	Yaw  float64   `json:"yaw"`
}

// addPatch adds the change from one entry of a patch to another, either of which may be nil.
func addPatch(f *frame, scene *scene, was, is *snapshot.Entry) {
	if was.LiveSource().Same(is.LiveSource()) {
		return
	}
	if was.Live() {
		f.GonePatches = append(f.GonePatches, was.Name)
	}
	if !is.Live() {
		return
	}
	up := scene.level.Up()
	f.Patches = append(f.Patches, patchInfo{Name: is.Name, Min: up.Out(is.Box.Min), Max: up.Out(is.Box.Max), Yaw: is.Yaw})
	var points []byte
	triangles, _ := is.Patch.Triangles()
	for _, t := range triangles {
		points = scene.appendPoints(points, t[:]...)
	}
	if len(points) > 0 {
		f.add("patch."+is.Name, points)
	}
}

// addChangedTiles adds the section "tiles": two opposite corners of each tile that differs between two grounds.
func addChangedTiles(f *frame, scene *scene, old, level *graph.Level) {
	var corners []byte
	for tile, changed := range level.ChangedTiles(old) {
		if f.ChangedTiles++; f.ChangedTiles > maxChangedTiles {
			continue
		}
		square := level.TileBounds(tile)
		square.Min.Y, square.Max.Y = changed.Centre().Y, changed.Centre().Y
		if ground, ok := level.Nearest(square.Centre(), math.Sqrt2*level.TileSize(), graph.Filter{}); ok {
			square.Min.Y, square.Max.Y = ground.Pos.Y, ground.Pos.Y
		}
		corners = scene.appendPoints(corners, square.Min, square.Max)
	}
	if len(corners) > 0 {
		f.add("tiles", corners)
	}
}

package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/atomicfile"
	"github.com/kehai-mesh/kehai/internal/nav/export"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

type exportCmd struct {
	Level  string `arg:"" help:"A level file."`
	Output string `short:"o" required:"" placeholder:"FILE" help:"The file to write: .obj, .glb, or .mset for a Detour tile set."`

	Coords   string  `placeholder:"GAME" help:"Turn the game's coordinates into those that it gives Recast: unreal, trinity or mirror-x."`
	TileSize float64 `placeholder:"D" help:"The side of a Detour tile, in the level's unit (default 64 m, or what the longest link needs)."`
}

func (c *exportCmd) Run(ctx context.Context, out *output) error {
	if err := checkOutput(c.Output, c.Level); err != nil {
		return err
	}
	format, err := export.FormatOf(c.Output)
	if err != nil {
		return err
	}
	level, err := graph.Load(c.Level)
	if err != nil {
		return err
	}
	result := struct {
		File  string `json:"file"`
		Bytes int    `json:"bytes"`
		export.Summary
	}{File: c.Output}
	file, err := untilDone(ctx, func() (file []byte, err error) {
		file, result.Summary, err = export.Encode(level, format, export.Options{Coords: c.Coords, TileSize: c.TileSize, Warn: out.warn})
		return file, err
	})
	if err != nil {
		return err
	}
	if err := atomicfile.Write(c.Output, file); err != nil {
		return err
	}
	result.Bytes = len(file)
	return out.Result(result, func(w io.Writer) {
		fmt.Fprintf(w, "file\t%s, %d bytes\npolygons\t%d\nlinks\t%d\n", result.File, result.Bytes, result.Polygons, result.Links)
		if format == export.Detour {
			fmt.Fprintf(w, "stitches\t%d\ntiles\t%d, each %g wide\n", result.Stitches, result.Tiles, result.TileSize)
		}
		for _, name := range slices.Sorted(maps.Keys(result.Areas)) {
			fmt.Fprintf(w, "area %d\t%s\n", result.Areas[name], name)
		}
	})
}

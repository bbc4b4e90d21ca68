package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type patchCmd struct {
	Names    []string `arg:"" optional:"" name:"name" help:"The patch to add or replace, or those to remove. With --list, what the names start with."`
	Navmesh  string   `xor:"action" placeholder:"FILE" help:"The new ground, in the level's axes and unit: a navmesh that import reads, or a level."`
	Geometry string   `xor:"action" placeholder:"FILE" help:"Geometry to bake into a baked level, in its axes and unit: OBJ or glTF."`
	Hole     bool     `xor:"action" help:"Take away the ground from --min to --max, and put none in its place."`
	Remove   bool     `xor:"action" help:"Remove the patches, which brings back the ground that they replaced."`
	List     bool     `xor:"action" help:"List the world's patches."`

	At  msg.Point  `placeholder:"X,Y,Z" help:"Put the file's origin here."`
	Yaw float64    `placeholder:"DEG" help:"Turn it about that origin, as a facing turns."`
	Min *msg.Point `and:"box" placeholder:"X,Y,Z" help:"The lowest corner of the ground to replace, before --yaw and --at. The default is a Detour tile's own bounds, or the box round the mesh."`
	Max *msg.Point `and:"box" placeholder:"X,Y,Z" help:"The highest corner."`
	TTL timeToLive `name:"ttl" placeholder:"T" help:"Remove it after this time, such as 30s."`

	Coords         string            `placeholder:"GAME" help:"As the level was imported: unreal, trinity or mirror-x."`
	AreaNames      map[string]string `mapsep:"," placeholder:"OLD=NEW,..." help:"As the level was imported: 0=ground,1=water."`
	SkipUnreadable bool              `help:"Leave out, with a warning, parts of the file that cannot be read."`

	Cluster clusterFlags `embed:""`
}

// Validate is called by kong.
func (c *patchCmd) Validate() error {
	switch {
	case c.Navmesh == "" && c.Geometry == "" && !c.Hole && !c.Remove && !c.List:
		return errors.New("give --navmesh FILE, --geometry FILE, --hole, --remove or --list")
	case len(c.Names) == 0 && !c.List:
		return errors.New("give the patch's name")
	case len(c.Names) > 1 && !c.Remove:
		return errors.New("only --remove takes several names")
	case c.Hole && c.Min == nil && c.Max == nil:
		return errors.New("--hole needs --min and --max")
	}
	return nil
}

func (c *patchCmd) Run(ctx context.Context, out *output) error {
	if c.List {
		return list(ctx, out, &c.Cluster, "patches", cmp.Or(c.Names...), (*client.Client).Patches, writePatches)
	}
	world, err := c.Cluster.open(ctx, out)
	if err != nil {
		return err
	}
	defer world.Close()
	var patch msg.PatchChange
	locate := namedRows("patch", c.Names)
	if file := cmp.Or(c.Navmesh, c.Geometry); file != "" {
		status, err := world.Status(ctx)
		if err != nil {
			return err
		}
		options := formats.Options{Coords: c.Coords, AreaNames: c.AreaNames, SkipUnreadable: c.SkipUnreadable, Warn: out.warn}
		read := readPatch
		if c.Geometry != "" {
			read = readGeometryPatch
		}
		if patch, err = read(file, options, status); err != nil {
			return err
		}
		named := locate
		locate = func(e *rowReport) string { return file + ": " + named(e) }
	}
	patch.Min, patch.Max = cmp.Or(c.Min, patch.Min), cmp.Or(c.Max, patch.Max)
	patch.At, patch.Yaw, patch.Lease, patch.Remove = c.At, c.Yaw, c.TTL.lease(), c.Remove
	changes := make([]msg.PatchChange, len(c.Names))
	for i, name := range c.Names {
		changes[i], changes[i].Name = patch, name
	}
	return send(ctx, out, world, changes, (*client.Client).SetPatches, locate)
}

func writePatches(w io.Writer, patches []msg.Patch) {
	fmt.Fprintln(w, "NAME\tMIN\tMAX\tYAW\tTRIANGLES\tBYTES\tLASTS")
	for _, p := range patches {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d\t%d\t%s\n", p.Name, formatPoint(p.Min), formatPoint(p.Max), formatNumber(p.Yaw), p.Triangles, p.Bytes, formatLease(p.Lease))
	}
}

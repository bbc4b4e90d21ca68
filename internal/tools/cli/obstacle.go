package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// solidFlags describe a gate or an obstacle.
type solidFlags struct {
	Min    *msg.Point `and:"box" placeholder:"X,Y,Z" help:"Add or move it: its lowest corner."`
	Max    *msg.Point `and:"box" placeholder:"X,Y,Z" help:"Its highest corner."`
	Yaw    float64    `placeholder:"DEG" help:"Turn the box about its middle, as a facing turns."`
	Round  bool       `help:"Make it the upright cylinder inside the box."`
	Blocks msg.Blocks `placeholder:"walk|sight" help:"Stop only feet, or only eyes (default both)."`
	TTL    timeToLive `name:"ttl" placeholder:"T" help:"Remove it after this time, such as 30s."`
}

// A timeToLive is in milliseconds.
type timeToLive int64

func (t timeToLive) lease() msg.Lease { return msg.Lease{TTLMS: int64(t)} }

type obstacleCmd struct {
	Names   []string     `arg:"" optional:"" name:"name" help:"The obstacle to add or move, or those to remove. With --list, what the names start with."`
	Solid   solidFlags   `embed:""`
	File    string       `placeholder:"CSV" help:"Add or move the obstacles in this file: name,min_x,min_y,min_z,max_x,max_y,max_z and optionally yaw, round, blocks and ttl."`
	Remove  bool         `xor:"action" help:"Remove those that are named, or those of --file."`
	List    bool         `xor:"action" help:"List the world's obstacles."`
	Cluster clusterFlags `embed:""`
}

// Validate is called by kong.
func (c *obstacleCmd) Validate() error {
	switch {
	case c.List && len(c.Names) > 1:
		return errors.New("--list takes at most one prefix")
	case c.List:
	case c.File != "" && len(c.Names) > 0:
		return errors.New("--file names its own obstacles; give a name or --file, not both")
	case c.File != "":
	case len(c.Names) == 0:
		return errors.New("give an obstacle's name, --file CSV or --list")
	case !c.Remove && c.Solid.Min == nil && c.Solid.Max == nil:
		return errors.New("give --min and --max, or --remove")
	case !c.Remove && len(c.Names) > 1:
		return errors.New("--min and --max go with one obstacle; give several with --file")
	}
	return nil
}

func (c *obstacleCmd) Run(ctx context.Context, out *output) error {
	if c.List {
		return list(ctx, out, &c.Cluster, "obstacles", cmp.Or(c.Names...), (*client.Client).Obstacles, writeObstacles)
	}
	s := &c.Solid
	given := msg.ObstacleChange{Min: s.Min, Max: s.Max, Yaw: s.Yaw, Round: s.Round, Blocks: s.Blocks, Lease: s.TTL.lease()}
	changes, locate := make([]msg.ObstacleChange, len(c.Names)), namedRows("obstacle", c.Names)
	for i, name := range c.Names {
		changes[i], changes[i].Name = given, name
	}
	if c.File != "" {
		rows, lines, err := csvfile.Obstacles(c.File, given, out.warn)
		if err != nil {
			return err
		}
		changes, locate = rows, obstacleRows(c.File, rows, lines)
	}
	if c.Remove {
		for i := range changes {
			changes[i] = msg.ObstacleChange{Name: changes[i].Name, Remove: true}
		}
	}
	return change(ctx, out, &c.Cluster, changes, (*client.Client).SetObstacles, locate)
}

// list prints, under a key, a running world's obstacles or patches whose names have a prefix.
func list[T any](ctx context.Context, out *output, cluster *clusterFlags, key, prefix string,
	call func(*client.Client, context.Context, string) ([]T, error), write func(io.Writer, []T)) error {
	world, err := cluster.open(ctx, out)
	if err != nil {
		return err
	}
	defer world.Close()
	items, err := call(world, ctx, prefix)
	if err != nil {
		return err
	}
	return out.Result(map[string][]T{key: orEmpty(items)}, func(w io.Writer) { write(w, items) })
}

func writeObstacles(w io.Writer, obstacles []msg.Obstacle) {
	fmt.Fprintln(w, "NAME\tMIN\tMAX\tYAW\tSHAPE\tBLOCKS\tLASTS")
	for _, o := range obstacles {
		shape := "box"
		if o.Round {
			shape = "round"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n",
			o.Name, formatPoint(o.Min), formatPoint(o.Max), formatNumber(o.Yaw), shape, cmp.Or(o.Blocks, "both"), formatLease(o.Lease))
	}
}

func formatLease(l msg.Lease) string {
	text := "until removed"
	if l.TTLMS > 0 {
		text = (time.Duration(l.TTLMS) * time.Millisecond).String()
	}
	if l.Owned {
		text += ", or while its owner does"
	}
	return text
}

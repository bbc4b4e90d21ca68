//go:build linux

// Command bake compares kehai bake with Recast: the ground that each finds, and the CPU time that it takes.
// It needs a C++ compiler and Debian's librecast-dev.
//
//	go build -o kehai ./cmd/kehai
//	go run ./bench/bake -kehai ./kehai -radii 0.3,0.6,1 level.obj other.glb
package main

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/kehai-mesh/kehai/bench/internal/peer"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/bake"
	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

//go:embed peer/peer.cpp
var source []byte

var (
	kehai   = flag.String("kehai", "kehai", "the kehai command")
	radii   = flag.String("radii", "0.6", "the agent radii to bake for")
	voxel   = flag.Float64("voxel", 0.3, "the width of a voxel")
	verbose = flag.Bool("v", false, "print where pairs are lost and where the body fits worst")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("name some geometry, as OBJ or glTF in metres with y up")
	}
	fmt.Println("| level | radius | area, of Recast's | Recast's pairs reached | pairs gained | deepest cut there | anywhere | unsupported | CPU s | Recast's | ratio | MB |")
	fmt.Println(strings.Repeat("|---", 12) + "|")
	for _, path := range flag.Args() {
		if err := compareLevel(path); err != nil {
			log.Fatal(err)
		}
	}
}

func compareLevel(path string) error {
	scene, err := formats.ReadScene(path, formats.Options{})
	if err != nil {
		return err
	}
	var data []byte
	var upward float64
	for _, t := range scene.Triangles {
		upward -= geom.AreaXZ(t[:])
	}
	for _, t := range scene.Triangles {
		if upward < -1 { // Recast walks only on the fronts of faces
			t[1], t[2] = t[2], t[1]
		}
		for _, p := range t {
			for _, v := range [3]float64{p.X, p.Y, p.Z} {
				data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(v)))
			}
		}
	}
	recast, err := peer.Start(source, data, "-lRecast", "-lDetour")
	if err != nil {
		return err
	}
	defer recast.Close()
	recast.Read(new(string))
	for text := range strings.SplitSeq(*radii, ",") {
		s := bake.Defaults(1)
		s.Voxel = *voxel
		if s.Radius, err = strconv.ParseFloat(text, 64); err != nil {
			return fmt.Errorf("-radii: %w", err)
		}
		theirs, theirSeconds := bakeWithRecast(recast, s)
		if recast.Err != nil {
			return fmt.Errorf("baking with Recast: %w", recast.Err)
		}
		if len(theirs) == 0 {
			fmt.Printf("| %s | %g | Recast finds no ground |\n", filepath.Base(path), s.Radius)
			continue
		}
		level, usage, err := bakeWithKehai(path, s)
		if err != nil {
			return err
		}
		c := compare(level, theirs, s)
		seconds := float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
		fmt.Printf("| %s | %g | %.3f | %.1f%% | %d | %.2f | %.2f | %d | %.2f | %.2f | %.2f | %d |\n", filepath.Base(path), s.Radius, c.area, 100*c.reached,
			c.gained, c.onGained.deepest, c.anywhere.deepest, c.onGained.unsupported+c.anywhere.unsupported, seconds, theirSeconds, seconds/theirSeconds, usage.Maxrss/1024)
	}
	return nil
}

// bakeWithRecast leaves reading the file and writing one out of Recast's time.
func bakeWithRecast(recast *peer.Program, s bake.Settings) (ground []triangle, seconds float64) {
	recast.Write(bytes.NewBufferString(fmt.Sprintln(s.Radius, s.Height, s.Climb, s.Slope, s.Voxel)))
	var count int
	recast.Read(&seconds, &count)
	ground = make([]triangle, count)
	for i := range ground {
		recast.Read(&ground[i].component)
		for k := range ground[i].corners {
			p := &ground[i].corners[k]
			recast.Read(&p.X, &p.Y, &p.Z)
		}
	}
	return ground, seconds
}

// bakeWithKehai counts the whole command.
func bakeWithKehai(path string, s bake.Settings) (*graph.Level, *syscall.Rusage, error) {
	dir, err := os.MkdirTemp("", "kehai-bake-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	output := filepath.Join(dir, "level.kehai")
	cmd := exec.Command(*kehai, "bake", path, "-o", output, "--agent-radius", fmt.Sprint(s.Radius), "--voxel", fmt.Sprint(s.Voxel))
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, nil, fmt.Errorf("%s bake %s: %w", *kehai, path, err)
	}
	level, err := graph.Load(output)
	return level, cmd.ProcessState.SysUsage().(*syscall.Rusage), err
}

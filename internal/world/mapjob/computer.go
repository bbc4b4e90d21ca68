package mapjob

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Computer computes jobs on one level. It owns its scratch: keep one for each goroutine.
type Computer struct {
	level      *graph.Level
	propagator *influence.Propagator

	job       *Job
	emissions []influence.Emission
	shut      [][6]float64
	blocked   *graph.Blocked // what shut blocks
}

// NewComputer returns a Computer for a level.
func NewComputer(level *graph.Level) *Computer {
	return &Computer{level: level, propagator: influence.NewPropagator(level)}
}

// Level returns the level that it computes on.
func (c *Computer) Level() *graph.Level { return c.level }

// Open checks a job and makes it the one that AppendMap reads.
func (c *Computer) Open(job *Job) error {
	switch {
	case job.Kernel != influence.Version:
		return fmt.Errorf("the job needs propagation version %d, and this worker has %d", job.Kernel, influence.Version)
	case job.Level != c.level.Hash():
		return errors.New("the job is for another level")
	case len(job.Keys)%keyBytes != 0 || job.Len() > MaxKeys || len(job.Emissions) > MaxKeys || len(job.Shut) > msg.MaxGates:
		return errors.New("the job is ragged or too large")
	}
	c.emissions = c.emissions[:0]
	for _, data := range job.Emissions {
		var e influence.Emission
		if err := e.UnmarshalBinary(data); err != nil {
			return err
		}
		if err := e.Check(c.level); err != nil {
			return err
		}
		c.emissions = append(c.emissions, e)
	}
	for i := range job.Len() {
		emission, anchor := job.key(i)
		if emission >= len(c.emissions) || anchor.Node != graph.NoNode && int(anchor.Node) >= c.level.NumNodes() {
			return fmt.Errorf("key %d is out of range", i)
		}
		if same, ok := c.emissions[emission].Anchor(anchor); !ok || same != anchor {
			return fmt.Errorf("key %d is not an anchor of its emission", i)
		}
	}
	c.job = job
	return c.block(job.Shut)
}

func (c *Computer) block(shut [][6]float64) error {
	if slices.Equal(shut, c.shut) {
		return nil
	}
	var boxes []graph.Box
	for _, b := range shut {
		if slices.ContainsFunc(b[:], func(v float64) bool { return !(math.Abs(v) <= msg.MaxCoordinate) }) {
			return errors.New("a gate is out of range")
		}
		boxes = append(boxes, graph.Box{Min: graph.Vec{X: b[0], Y: b[1], Z: b[2]}, Max: graph.Vec{X: b[3], Y: b[4], Z: b[5]}})
	}
	c.shut, c.blocked = shut, nil
	if len(boxes) > 0 {
		c.blocked = c.level.Block(boxes)
	}
	return nil
}

// AppendMap appends the map of the open job's key i, after its length.
func (c *Computer) AppendMap(dst []byte, i int) []byte {
	emission, anchor := c.job.key(i)
	start := len(dst)
	dst = c.propagator.AppendMap(append(dst, 0, 0, 0, 0), &c.emissions[emission], anchor)
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

// AppendMaps appends all of a job's maps.
func (c *Computer) AppendMaps(dst []byte, job *Job) ([]byte, error) {
	if err := c.Open(job); err != nil {
		return dst, err
	}
	for i := range job.Len() {
		dst = c.AppendMap(dst, i)
	}
	return dst, nil
}

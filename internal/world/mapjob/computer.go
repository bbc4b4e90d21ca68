package mapjob

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Computer computes jobs. It owns its scratch: keep one for each goroutine. The zero value is ready.
type Computer struct {
	propagator *influence.Propagator
	job        *Job
	emissions  []influence.Emission
}

// Open checks a job and makes it the one that AppendMap reads.
func (c *Computer) Open(job *Job, level *graph.Level) error {
	switch {
	case job.Kernel != influence.Version:
		return errKernel(job)
	case job.Level != level.Hash() || job.Ground != level.GroundHash():
		return errors.New("the job is for another ground")
	case len(job.Keys)%keyBytes != 0 || job.Len() > MaxKeys || len(job.Emissions) > MaxKeys:
		return errors.New("the job is ragged or too large")
	}
	c.emissions = c.emissions[:0]
	for _, data := range job.Emissions {
		var e influence.Emission
		if err := e.UnmarshalBinary(data); err != nil {
			return err
		}
		if err := e.Check(level.Base()); err != nil {
			return err
		}
		c.emissions = append(c.emissions, e)
	}
	for i := range job.Len() {
		emission, anchor := job.key(i)
		if emission >= len(c.emissions) || anchor.Node != graph.NoNode && (int(anchor.Node) >= level.NumNodes() || !level.NodeOpen(anchor.Node)) {
			return fmt.Errorf("key %d is out of range", i)
		}
		if same, ok := c.emissions[emission].Anchor(anchor); !ok || same != anchor {
			return fmt.Errorf("key %d is not an anchor of its emission", i)
		}
	}
	c.job = job
	if c.propagator == nil {
		c.propagator = influence.NewPropagator(level)
	}
	c.propagator.SetLevel(level)
	return nil
}

func errKernel(job *Job) error {
	return fmt.Errorf("the job needs propagation version %d, and this worker has %d", job.Kernel, influence.Version)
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
func (c *Computer) AppendMaps(dst []byte, job *Job, level *graph.Level) ([]byte, error) {
	if err := c.Open(job, level); err != nil {
		return dst, err
	}
	for i := range job.Len() {
		dst = c.AppendMap(dst, i)
	}
	return dst, nil
}

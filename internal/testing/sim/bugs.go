package sim

import (
	"errors"

	"github.com/kehai-mesh/kehai/internal/cluster/store"
)

// A Bug is a defect that the simulator plants around the real code.
type Bug string

// The bugs. The zero Bug is none.
const (
	// NoFence has a commit that Plan refuses go ahead as if Redis were empty and the lease its own.
	NoFence Bug = "no fence"
	// NoWatch carries a planned commit out even if the head has changed since.
	NoWatch Bug = "no watch"
	// NoCount has a partition take writes though Redis has lost some that it acknowledged.
	NoCount Bug = "no count of writes"
	// FreshUpdates stamps a repeated update with the present tick, so it looks new.
	FreshUpdates Bug = "repeated updates look new"
	// FreshResults gives a repeated part of a job's results the next offset, so it counts twice.
	FreshResults Bug = "repeated results look new"
)

func (b Bug) plan(c *store.Commit, found store.Found) (*store.Writes, error) {
	writes, err := c.Plan(found)
	if b == NoFence && errors.Is(err, store.ErrDeposed) {
		return c.Plan(store.Found{Lease: c.Next.Leader, Blobs: found.Blobs})
	}
	return writes, err
}

package mapjob

import (
	"errors"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/bakejob"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A BakePart is a piece of an encoded bakejob.Job.
type BakePart struct {
	Size   int    `msgpack:"size"`   // of the whole
	Offset int    `msgpack:"offset"` // of Data in that
	Data   []byte `msgpack:"data"`
}

// BakeParts returns the messages that carry an encoded bakejob.Job for a level.
func BakeParts(id uint64, coordinator string, level *graph.Level, data []byte) (jobs []*Job) {
	for offset := 0; offset < len(data); offset += partBytes {
		jobs = append(jobs, &Job{
			V: msg.Version, ID: id, Coordinator: coordinator, Kernel: influence.Version, Level: level.Hash(),
			Bake: &BakePart{Size: len(data), Offset: offset, Data: data[offset:min(offset+partBytes, len(data))]},
		})
	}
	return jobs
}

// A BakeReader puts the parts of bakes together, one bake at a time. The zero value is ready.
type BakeReader struct {
	id          uint64
	coordinator string
	data        []byte
}

// Take returns the encoded bakejob.Job that a part ends, or nil. It ignores a part that is repeated or out of order.
func (r *BakeReader) Take(job *Job) ([]byte, error) {
	part := job.Bake
	switch {
	case job.Kernel != influence.Version:
		return nil, errKernel(job)
	case part.Size > bakejob.MaxBytes || part.Offset < 0 || part.Offset > part.Size || len(part.Data) > part.Size-part.Offset:
		return nil, errors.New("the bake is ragged or too large")
	}
	same := r.id == job.ID && r.coordinator == job.Coordinator
	if !same && part.Offset == 0 {
		*r, same = BakeReader{id: job.ID, coordinator: job.Coordinator}, true
	}
	if !same || part.Offset != len(r.data) {
		return nil, nil
	}
	if r.data = append(r.data, part.Data...); len(r.data) < part.Size {
		return nil, nil
	}
	data := r.data
	r.data = nil
	return data, nil
}

// Package mapjob is the work that a coordinator gives a propagator: a job that
// lists agent maps by key, and the maps that come back. It does no I/O.
package mapjob

import (
	"encoding/binary"
	"errors"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// MaxKeys is the most maps that one Job asks for.
const MaxKeys = 256

// keyBytes is a uint8 index into Emissions, a uint32 node, a uint16 facing
// and three int64 coordinates.
const keyBytes = 31

// A Job asks for agent maps. With its ground it is all that is needed to compute them, so any worker
// can take any job, any number of times. One with no keys only carries a part of an edit, or of a bake.
type Job struct {
	V  int    `msgpack:"v"`
	ID uint64 `msgpack:"id"`
	// Coordinator is the member that waits for the results.
	Coordinator string `msgpack:"coordinator"`
	Kernel      int    `msgpack:"kernel"` // influence.Version
	Level       string `msgpack:"level"`  // the hash of its base
	Ground      uint64 `msgpack:"ground"` // its GroundHash
	// Edit, if set, is the last part so far of what makes that ground of another.
	Edit      *EditPart `msgpack:"edit,omitempty"`
	Emissions [][]byte  `msgpack:"emissions"`
	Keys      []byte    `msgpack:"keys"`
	// Bake, if set, asks for tiles of the base to be baked instead. Its results are what bakejob.RunEncoded returns.
	Bake *BakePart `msgpack:"bake,omitempty"`
}

// A Result carries part of a job's maps. The parts, joined in order, hold each
// key's map in turn, after its length as a uint32.
type Result struct {
	V      int    `msgpack:"v"`
	Job    uint64 `msgpack:"job"`
	Offset int    `msgpack:"offset"` // of Data, within the joined parts
	Data   []byte `msgpack:"data"`
	// Error says why the worker gave the job up.
	Error string `msgpack:"error,omitempty"`
	// NoGround says that it did so for want of the job's ground, or of the one that its edit starts from.
	NoGround bool `msgpack:"no_ground,omitempty"`
}

// Failure returns the result that gives a job up.
func Failure(job *Job, why error) *Result {
	return &Result{V: msg.Version, Job: job.ID, Error: why.Error(), NoGround: errors.Is(why, errNoGround)}
}

// AddKey asks for the map of Emissions[emission] at an anchor.
func (j *Job) AddKey(emission int, anchor influence.Pose) {
	j.Keys = append(j.Keys, byte(emission))
	j.Keys = binary.LittleEndian.AppendUint32(j.Keys, uint32(anchor.Node))
	j.Keys = binary.LittleEndian.AppendUint16(j.Keys, anchor.Facing)
	for _, v := range anchor.Pos {
		j.Keys = binary.LittleEndian.AppendUint64(j.Keys, uint64(v))
	}
}

// Len returns the number of keys.
func (j *Job) Len() int { return len(j.Keys) / keyBytes }

func (j *Job) key(i int) (emission int, anchor influence.Pose) {
	b := j.Keys[i*keyBytes:]
	anchor.Node = graph.NodeID(binary.LittleEndian.Uint32(b[1:]))
	anchor.Facing = binary.LittleEndian.Uint16(b[5:])
	for axis := range anchor.Pos {
		anchor.Pos[axis] = int64(binary.LittleEndian.Uint64(b[7+8*axis:]))
	}
	return int(b[0]), anchor
}

// NextMap splits the first map off a job's joined results. It returns a nil
// map if that one is not all there yet.
func NextMap(data []byte, nodes int) (m influence.Map, rest []byte, err error) {
	if len(data) < 4 {
		return nil, data, nil
	}
	size := int(binary.LittleEndian.Uint32(data))
	if size > 64+16*nodes {
		return nil, data, errors.New("a map is larger than the level")
	}
	if len(data) < 4+size {
		return nil, data, nil
	}
	m = influence.Map(data[4 : 4+size])
	return m, data[4+size:], m.Check(nodes)
}

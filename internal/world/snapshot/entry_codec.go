package snapshot

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The flags of a stored entry.
const (
	flagShut = 1 << iota
	flagOwned
	flagDeclared
	flagWasShut
	flagSolid
	flagFile
	flagSource
)

var errEntry = errors.New("a gate, obstacle or patch is malformed")

// AppendBinary appends the entry as Redis and the state file have it; see docs/redis.md.
// That leaves out the bytes of its Source.
func (e *Entry) AppendBinary(dst []byte) []byte {
	le, start := binary.LittleEndian, len(dst)
	var flags byte
	hasSolid, hasFile := e.Solid != graph.Solid{}, e.File != graph.Solid{}
	for bit, set := range [...]bool{e.Shut, e.Owned, e.Declared, e.WasShut, hasSolid, hasFile, e.Source != nil} {
		if set {
			flags |= 1 << bit
		}
	}
	dst = append(append(dst, 0, 0, byte(e.Kind), flags, byte(len(e.Name))), e.Name...)
	for _, v := range [...]uint64{
		uint64(e.ExpiresMS), uint64(e.ForgetAt), e.Writer, e.Seq, uint64(e.Since), e.Placed.Writer, e.Placed.Seq, uint64(e.Placed.Since),
	} {
		dst = le.AppendUint64(dst, v)
	}
	if hasSolid {
		dst = appendSolid(dst, &e.Solid)
	}
	if hasFile {
		dst = appendSolid(dst, &e.File)
	}
	if e.Source != nil {
		dst = le.AppendUint64(le.AppendUint64(dst, e.Source.Hash), uint64(e.Source.Len))
	}
	if e.Kind == BakedTile {
		dst = le.AppendUint64(dst, e.Input)
	}
	le.PutUint16(dst[start:], uint16(len(dst)-start))
	return dst
}

func appendSolid(dst []byte, s *graph.Solid) []byte {
	for _, v := range [...]float64{s.Box.Min.X, s.Box.Min.Y, s.Box.Min.Z, s.Box.Max.X, s.Box.Max.Y, s.Box.Max.Z, s.Yaw} {
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(v))
	}
	dst = append(binary.LittleEndian.AppendUint64(dst, uint64(s.Keys)), byte(s.Blocks))
	if s.Round {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// ReadEntry reads the first of some stored entries, and returns the rest. It skips any bytes
// that a later version has added to it.
func ReadEntry(data []byte) (e *Entry, rest []byte, err error) {
	if len(data) < 2 || int(binary.LittleEndian.Uint16(data)) > len(data) {
		return nil, nil, errEntry
	}
	size := binary.LittleEndian.Uint16(data)
	r := entryReader{data: data[:size]}
	front := r.take(5)
	flags := front[3]
	e = &Entry{
		Key:  Key{Kind(front[2]), string(r.take(int(front[4])))},
		Shut: flags&flagShut != 0, Owned: flags&flagOwned != 0, Declared: flags&flagDeclared != 0, WasShut: flags&flagWasShut != 0,
		ExpiresMS: int64(r.word()), ForgetAt: msg.Tick(r.word()), Version: r.version(), Placed: r.version(),
	}
	if flags&flagSolid != 0 {
		e.Solid = r.solid()
	}
	if flags&flagFile != 0 {
		e.File = r.solid()
	}
	if flags&flagSource != 0 {
		e.Source = &Source{Hash: r.word(), Len: int(r.word() & math.MaxInt32)}
	}
	wantsSource := e.Kind == Patch && e.Live()
	if e.Kind == BakedTile {
		e.Input, wantsSource = r.word(), e.Source != nil
	}
	if r.short || e.Kind >= NumKinds || (e.Source != nil) != wantsSource || e.Check() != nil || e.File.Check() != nil {
		return nil, nil, errEntry
	}
	return e, data[size:], nil
}

// An entryReader gives zeros past its end, and notes that it did.
type entryReader struct {
	data  []byte
	short bool
}

func (r *entryReader) take(n int) (taken []byte) {
	if len(r.data) < n {
		r.short = true
		return make([]byte, n)
	}
	taken, r.data = r.data[:n], r.data[n:]
	return taken
}

func (r *entryReader) word() uint64 { return binary.LittleEndian.Uint64(r.take(8)) }

func (r *entryReader) float() float64 { return math.Float64frombits(r.word()) }

func (r *entryReader) vec() graph.Vec { return graph.Vec{X: r.float(), Y: r.float(), Z: r.float()} }

func (r *entryReader) version() Version { return Version{r.word(), r.word(), msg.Tick(r.word())} }

func (r *entryReader) solid() (s graph.Solid) {
	s.Box, s.Yaw, s.Keys = graph.Box{Min: r.vec(), Max: r.vec()}, r.float(), graph.Keys(r.word())
	back := r.take(2)
	s.Blocks, s.Round = graph.Blocks(back[0]), back[1] != 0
	return s
}

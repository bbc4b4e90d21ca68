package graph

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// The level file is described in docs/level-file.md.
const (
	fileMagic       = "KEHAILVL"
	plainVersion    = 1
	defaultsVersion = 2                      // adds a section of costs and layers, and is written only for a level that has some
	headerBytes     = len(fileMagic) + 4 + 8 // then the version and the file's size
	maxFileBytes    = 4 << 30
)

// The bits of a link's flags in the file.
const (
	flagTwoWay = 1 << iota
	flagGenerated
)

// IsLevel reports whether the first bytes of a file, at least eight, are those of a level file.
func IsLevel(head []byte) bool { return bytes.HasPrefix(head, []byte(fileMagic)) }

// Load reads a level file.
func Load(path string) (*Level, error) {
	data, err := readLevelFile(path)
	if err != nil {
		return nil, err
	}
	l, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return l, nil
}

// readLevelFile reads no more than the header of a file that is not a level.
func readLevelFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var data bytes.Buffer
	if _, err := data.ReadFrom(io.LimitReader(f, int64(headerBytes))); err != nil || !IsLevel(data.Bytes()) {
		return data.Bytes(), err
	}
	if info, err := f.Stat(); err == nil {
		if info.Size() > maxFileBytes {
			return nil, fmt.Errorf("%s: the file has %d bytes and the limit for a level is 4 GiB", path, info.Size())
		}
		data.Grow(int(info.Size()) + bytes.MinRead)
	}
	_, err = data.ReadFrom(io.LimitReader(f, maxFileBytes))
	return data.Bytes(), err
}

// Save writes the level file. A reader sees the old file or the whole new one, and a failure
// leaves the old one as it was.
func (l *Level) Save(path string) error {
	if err := writeAtomically(path, l.Encode()); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func writeAtomically(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file; name a file to write")
	}
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return errors.Unwrap(err) // the temporary name would only confuse
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err = errors.Join(err, f.Chmod(0o644), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

type lazyHash struct {
	once sync.Once
	hex  string
}

// Hash returns the checksum of the level's file in hex. Equal levels have equal hashes.
func (l *Level) Hash() string {
	l.hash.once.Do(func() {
		data := l.Encode()
		l.hash.hex = hex.EncodeToString(data[len(data)-sha256.Size:])
	})
	return l.hash.hex
}

// clone returns a level that shares l's slices, for the caller to change before anyone sees it.
func (l *Level) clone() *Level {
	next := *l
	next.hash = new(lazyHash)
	return &next
}

type attachment struct {
	name string
	data []byte
}

func (l *Level) findAttachment(name string) (int, bool) {
	return slices.BinarySearchFunc(l.attachments, name, func(a attachment, name string) int {
		return strings.Compare(a.name, name)
	})
}

// WithAttachment returns a level whose file also carries a copy of data under a name, in place of
// any that had that name. It is for work done once at import, such as a routing order.
func (l *Level) WithAttachment(name string, data []byte) *Level {
	next := l.clone()
	next.attachments = slices.Clone(l.attachments)
	i, found := l.findAttachment(name)
	if !found {
		next.attachments = slices.Insert(next.attachments, i, attachment{})
	}
	next.attachments[i] = attachment{name, bytes.Clone(data)}
	return next
}

// Attachment returns the data attached under a name, or nil. The level does not check what it holds.
func (l *Level) Attachment(name string) []byte {
	if i, found := l.findAttachment(name); found {
		return l.attachments[i].data
	}
	return nil
}

// Encode returns the level's file. Equal levels give equal bytes.
func (l *Level) Encode() []byte {
	size := 4096 + polygonBytes*len(l.polygons) + cellBytes*len(l.cellPoly) + edgeBytes*len(l.edges) +
		triangleBytes*(len(l.detail)+len(l.geometry.Triangles())) + linkBytes*len(l.links)
	for _, a := range l.attachments {
		size += len(a.data)
	}
	w := make(writer, headerBytes, size)

	w.u8(uint8(l.up))
	w.floats(l.metre, l.spacing, l.climb, l.agentRadius, l.agentHeight)
	w.count(len(l.areas))
	for _, name := range l.areas {
		w.blob([]byte(name))
	}
	w.count(len(l.polygons))
	for _, p := range l.polygons {
		w.vec(p.base)
		w.floats(p.slopeX, p.slopeZ)
		w.u32(p.count)
		w.u8(uint8(p.area))
	}
	w.triangles(l.detail)
	w.count(len(l.cellPoly))
	for c, polygon := range l.cellPoly {
		w.u32(uint32(polygon))
		w.u32(l.cellStart[c+1] - l.cellStart[c])
	}
	w.count(len(l.nodePos))
	w.count(len(l.edges))
	for _, e := range l.edges {
		w.floats(e.A.X, e.A.Z)
		w.u32(uint32(e.Node))
	}
	w.count(len(l.links))
	for _, link := range l.links {
		w.link(link)
	}
	w.triangles(l.geometry.Triangles())
	w.count(len(l.attachments))
	for _, a := range l.attachments {
		w.blob([]byte(a.name))
		w.blob(a.data)
	}
	version := uint32(plainVersion)
	if l.hasDefaults() {
		version = defaultsVersion
		for area := range l.areas {
			d := l.AreaDefaults(AreaID(area))
			w.floats(d.Cost)
			w.u32(uint32(d.Layers))
		}
		for _, link := range l.links {
			w.u32(uint32(link.Layers))
		}
	}

	copy(w, fileMagic)
	binary.LittleEndian.PutUint32(w[len(fileMagic):], version)
	binary.LittleEndian.PutUint64(w[len(fileMagic)+4:], uint64(len(w)+sha256.Size))
	sum := sha256.Sum256(w)
	return append(w, sum[:]...)
}

// The sizes of the file's records.
const (
	polygonBytes  = 5*8 + 4 + 1
	triangleBytes = 9 * 8
	cellBytes     = 4 + 4
	edgeBytes     = 2*8 + 4
	linkBytes     = 7*8 + 2
)

type writer []byte

func (w *writer) u8(v uint8)   { *w = append(*w, v) }
func (w *writer) u32(v uint32) { *w = binary.LittleEndian.AppendUint32(*w, v) }
func (w *writer) count(n int)  { w.u32(uint32(n)) }
func (w *writer) vec(v Vec)    { w.floats(v.X, v.Y, v.Z) }

func (w *writer) floats(values ...float64) {
	for _, v := range values {
		*w = binary.LittleEndian.AppendUint64(*w, math.Float64bits(v))
	}
}

func (w *writer) blob(data []byte) {
	w.count(len(data))
	*w = append(*w, data...)
}

func (w *writer) triangles(triangles [][3]Vec) {
	w.count(len(triangles))
	for _, t := range triangles {
		w.vec(t[0])
		w.vec(t[1])
		w.vec(t[2])
	}
}

func (w *writer) link(link Link) {
	var flags uint8
	if link.TwoWay {
		flags |= flagTwoWay
	}
	if link.Generated {
		flags |= flagGenerated
	}
	w.vec(link.From)
	w.vec(link.To)
	w.floats(link.Cost)
	w.u8(uint8(link.Kind))
	w.u8(flags)
}

package graph

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"

	"github.com/kehai-mesh/kehai/internal/base/atomicfile"
)

// The level file is described in docs/level-file.md.
const (
	fileMagic       = "KEHAILVL"
	plainVersion    = 1
	defaultsVersion = 2                      // adds a section of costs and layers, and is written only for a level that has some
	headerBytes     = len(fileMagic) + 4 + 8 // then the version and the file's size
	maxFileBytes    = 4 << 30
)

// The sizes of the file's records.
const (
	polygonBytes  = 5*8 + 4 + 1
	triangleBytes = 9 * 8
	cellBytes     = 4 + 4
	edgeBytes     = 2*8 + 4
	linkBytes     = 7*8 + 2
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

// LoadAttachment reads one attachment of a level file, or nil, in a fraction of the time of [Load].
func LoadAttachment(path, name string) ([]byte, error) {
	data, err := readLevelFile(path)
	if err != nil {
		return nil, err
	}
	body, version, err := unwrap(data)
	l, r := &Level{attachments: map[string][]byte{}}, &reader{data: body}
	if err == nil {
		l.parse(r, version)
		err = r.err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return l.attachments[name], nil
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
func (l *Level) Save(path string) error { return atomicfile.Write(path, l.Encode()) }

// Hash returns the checksum of the level's file in hex. Equal levels have equal hashes.
// A changed level has its base's.
func (l *Level) Hash() string { return l.lazy.hash() }

func fileHash(file []byte) string { return hex.EncodeToString(file[len(file)-sha256.Size:]) }

// clone returns a level that shares the slices of l's base, for the caller to change before anyone sees it.
func (l *Level) clone() *Level {
	next := new(*l.Base())
	next.lazy.reset(next)
	return next
}

// WithAttachment returns a level whose file also carries a copy of data under a name, in place of
// any that had that name. It is for work done once at import, such as a routing order.
func (l *Level) WithAttachment(name string, data []byte) *Level {
	next := l.clone()
	next.attachments = map[string][]byte{}
	maps.Copy(next.attachments, l.attachments)
	next.attachments[name] = bytes.Clone(data)
	return next
}

// Attachment returns the data attached under a name, or nil. The level does not check what it holds.
func (l *Level) Attachment(name string) []byte { return l.attachments[name] }

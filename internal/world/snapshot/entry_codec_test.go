package snapshot

import (
	"bytes"
	"testing"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

func FuzzReadEntry(f *testing.F) {
	solid := graph.Solid{Shape: graph.Shape{Box: graph.Box{Max: graph.Vec{X: 1, Y: 2, Z: 3}}, Yaw: 4, Round: true}, Blocks: graph.BlocksWalk, Keys: 5}
	gate := Entry{
		Key: Key{Gate, "door"}, Solid: solid, Shut: true, Owned: true, ExpiresMS: 6, ForgetAt: Never,
		Declared: true, WasShut: true, File: solid, Version: Version{7, 8, 9}, Placed: Version{10, 11, 12},
	}
	if got, _, err := ReadEntry(gate.AppendBinary(nil)); err != nil || *got != gate {
		f.Fatalf("read %+v, %v", got, err)
	}
	f.Add(gate.AppendBinary(nil))
	f.Add((&Entry{Key: Key{Patch, "deck"}, Source: NewSource([]byte("mesh"))}).AppendBinary(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		e, _, err := ReadEntry(data)
		if err != nil {
			return
		}
		stored := e.AppendBinary(nil)
		if again, rest, err := ReadEntry(stored); err != nil || len(rest) > 0 || !bytes.Equal(again.AppendBinary(nil), stored) {
			t.Errorf("%+v reads back as %+v, %v", e, again, err)
		}
	})
}

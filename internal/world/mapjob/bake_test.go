package mapjob_test

import (
	"bytes"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
)

func TestABakeIsPutTogetherOnlyFromAllItsPartsInOrder(t *testing.T) {
	level, data := testlevel.Build(t, 4, testlevel.Rect(0, 4, 0, 4, 0)), bytes.Repeat([]byte("geometry!"), 20_000)
	first, second := mapjob.BakeParts(1, "a", level, data), mapjob.BakeParts(2, "a", level, data)
	var r mapjob.BakeReader
	for _, part := range []*mapjob.Job{first[0], first[2], second[1], second[0], second[0], first[1], second[1], second[1]} {
		if testenv.Must(r.Take(part))(t) != nil {
			t.Fatalf("bake %d is whole at offset %d", part.ID, part.Bake.Offset)
		}
	}
	if !bytes.Equal(testenv.Must(r.Take(second[2]))(t), data) {
		t.Error("the bake is not what was sent")
	}
	first[0].Bake.Size = 1 << 40
	if _, err := r.Take(first[0]); err == nil {
		t.Error("a huge bake was begun")
	}
}

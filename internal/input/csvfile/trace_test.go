package csvfile

import (
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestATraceIsReadInAnyOrder(t *testing.T) {
	path := testenv.File(t, "trace.csv", "\ufeffID;Step;X;Y;Z\r\n9;2;1,5;0;2\r\n3;1;7;0;8\r\n9;1,0;1;0;2\r\n")
	testenv.Equal(t, testenv.Must(Trace(path, nil))(t), []Track{
		{3, []Place{{1, msg.Point{7, 0, 8}, 3}}},
		{9, []Place{{1, msg.Point{1, 0, 2}, 4}, {2, msg.Point{1.5, 0, 2}, 2}}},
	})
}

func TestABadTraceIsRefusedAtItsLine(t *testing.T) {
	const header = "step,id,x,y,z\n"
	for text, want := range map[string]string{
		header:                            "no rows",
		"id,x,y,z,tx,ty,tz\n":             `:1: the header has no column "step"`,
		header + "1,1,0,0,0\n2,1,0.5":     ":3: column y: the cell is empty",
		header + "0.1,1,0,0,0\n":          ":2: column step: 0.1 is not a step",
		header + "-1,1,0,0,0\n":           ":2: column step: -1 is not a step",
		header + "1,1,0,0,0\n1,1,2,0,0\n": ":3: step 1 of mover 1 is also at line 2",
	} {
		_, err := Trace(testenv.File(t, "trace.csv", text), nil)
		testenv.ErrorHas(t, err, want)
	}
}

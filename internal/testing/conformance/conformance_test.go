package conformance

import (
	"os/exec"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testnode"
)

func TestConformance(t *testing.T) {
	Run(t, Driver{Name: "typescript", Command: func(t *testing.T) *exec.Cmd {
		return testnode.Install(t, "sdk/typescript/test/driver.js").Command("node", "driver.js")
	}})
}

func parse(t *testing.T, text string) (value any) {
	t.Helper()
	testenv.Check(t, decodeStrictly([]byte(text), &value))
	return value
}

func TestAResultIsHeldToWhatIsWanted(t *testing.T) {
	got := parse(t, `{"at": [1, 0, 2], "id": "9007199254740993", "spots": [{"score": 2}]}`)
	for want, fault := range map[string]string{
		`{"at": [1, 0, 2.0001], "clear": false, "normal": [0, 0, 0], "links": [], "spots": "?len(it) == 1"}`: "",
		`{"at": [1, 0, 2.01]}`:              "result.at[2] is 2",
		`{"id": "9007199254740992"}`:        "result.id",
		`{"clear": true}`:                   "result.clear",
		`{"spots": []}`:                     "result.spots",
		`{"spots": 0}`:                      "result.spots",
		`{"links": [{}]}`:                   "result.links",
		`{"error": {"code": "limit"}}`:      "result.error.code",
		`{"spots": [{"score": "?it > 2"}]}`: "result.spots[0].score",
	} {
		if err := match(got, parse(t, want), "", map[string]any{}); fault == "" {
			testenv.Check(t, err)
		} else {
			testenv.ErrorHas(t, err, fault)
		}
	}
}

func TestResultsAreComparedExactly(t *testing.T) {
	ours := steady(parse(t, `{"tick": 5, "cost": 0.1, "facing": 0.1, "links": null}`), nil)
	for theirs, fault := range map[string]string{
		`{"tick": 6, "cost": 0.1, "facing": 0.10000000149011612, "links": [], "done": false}`: "",
		`{"cost": 0.10000000149011612, "facing": 0.1}`:                                        "result.cost",
		`{"cost": 0.1}`: "result.facing",
		`{"cost": 0.1, "facing": 0.1, "more": [1]}`: "result.more",
	} {
		if err := compare(steady(parse(t, theirs), nil), ours, ""); fault == "" {
			testenv.Check(t, err)
		} else {
			testenv.ErrorHas(t, err, fault)
		}
	}
}

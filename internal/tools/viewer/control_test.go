package viewer

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func localYard(t *testing.T) *LocalWorld {
	world := NewLocalWorld(testenv.Must(config.Parse("yard.yaml", []byte(yardWorld), yardLevel(t)))(t))
	t.Cleanup(func() { _ = world.Close() })
	return world
}

// work sends a control, and returns why it failed, or "".
func work(t *testing.T, v *Viewer, body string) string {
	t.Helper()
	response := visit{arrived: loopback, host: loopback, target: "/control", body: body}.to(v)
	if response.Code != http.StatusOK {
		return fmt.Sprint(response.Code)
	}
	var out outcome
	testenv.Check(t, json.Unmarshal(response.Body.Bytes(), &out))
	if err := out.Err(); err != nil {
		return err.Error()
	}
	return out.Error
}

func TestControlsKeepWhatTheyDoNotChange(t *testing.T) {
	world := localYard(t)
	v := newViewer(t, Options{Worlds: world, Editable: true})
	fence := msg.ObstacleChange{Name: "fence", Min: &msg.Point{0, 0, 0}, Max: &msg.Point{4, 1, 1}, Blocks: msg.BlocksWalk, Lease: msg.Lease{TTLMS: 60_000}}
	testenv.Check(t, msg.FirstError(world.SetObstacles(t.Context(), []msg.ObstacleChange{fence})))
	testenv.Equal(t, work(t, v, `{"turn":{"name":"fence","yaw":30}}`), "")
	turned, _ := world.Snapshot().PublicObstacle("fence")
	testenv.Equal(t, turned, msg.Obstacle{Name: "fence", Min: *fence.Min, Max: *fence.Max, Yaw: 30, Blocks: fence.Blocks, Lease: fence.Lease})

	testenv.Check(t, msg.FirstError(world.Put(t.Context(), []msg.Agent{soldier(1, "red", -50, 0, 0)})))
	want := msg.Order{ID: 1, To: msg.Point{50, 0, 0}, Route: "careful", Speed: 2, Radius: 0.5}
	testenv.Check(t, msg.FirstError(world.Order(t.Context(), []msg.Order{want})))
	for _, c := range []struct {
		body, route string
		kind        msg.OrderKind
		to          msg.Point
	}{
		{`"to":[9,0,9]`, "careful", msg.OrderGo, msg.Point{9, 0, 9}},
		{`"route":""`, "", msg.OrderStop, msg.Point{}},
	} {
		testenv.Equal(t, work(t, v, `{"order":{"agents":["1"],`+c.body+`}}`), "")
		s := world.Snapshot()
		slot, _ := s.Agents.Slot(1)
		got, _ := s.PublicOrder(slot)
		want.Kind, want.To, want.Route = c.kind, c.to, c.route
		testenv.Equal(t, got, want)
	}
}

func TestBadControlsAreRefusedWithACause(t *testing.T) {
	world := localYard(t)
	v := newViewer(t, Options{Worlds: world, Editable: true})
	for body, want := range map[string]string{
		`{}`: "no such control", `{"threat":[1,2,3]}`: "no such control", `{"propagator":{"index":0}}`: "no such control",
		`{"gate":{"name":"hatch"}}`: "hatch", `{"turn":{"name":"crate"}}`: "no obstacle",
		`{"place":{"name":"<b>","min":[0,0,0],"max":[1,1,1]}}`:          "name",
		`{"order":{"agents":["7"]}}`:                                    "no such agent",
		`{"order":{"agents":[` + strings.Repeat(`"1",`, 256) + `"1"]}}`: "at most 256",
		`{"world":"keep","gate":{"name":"door","shut":true}}`:           `no world "keep"`,
		`{"instance":"a","gate":{"name":"door","shut":true}}`:           "no instances",
		`{"threat":`: "400", strings.Repeat(" ", maxMessageBytes) + `{}`: "400",
	} {
		if got := work(t, v, body); !strings.Contains(got, want) {
			t.Errorf("%.60s: got %q, want %q in it", body, got, want)
		}
	}
	visit{loopback, loopback, "/control", http.Header{"Origin": {"http://site.example"}}, `{"gate":{"name":"door","shut":true}}`}.to(v)
	if s := world.Snapshot(); s.PublicGates()[0].Shut || len(s.PublicObstacles("")) > 0 || len(v.sources.open) > 0 {
		t.Errorf("something was changed or left open: %v, %v, %v", s.PublicGates(), s.PublicObstacles(""), v.sources.open)
	}
}

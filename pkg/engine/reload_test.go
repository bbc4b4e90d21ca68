package engine_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/oracle"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestReloadReadsBothFilesAgainAndKeepsTheAgents(t *testing.T) {
	file := testenv.File(t, "world.yaml", worldFile+"level: field.kehai\n")
	levelFile := filepath.Join(filepath.Dir(file), "field.kehai")
	testenv.Check(t, field(t).Save(levelFile))
	e := testenv.Must(engine.Open(file, engine.Options{}))(t)
	defer e.Close()
	agents := []msg.Agent{{ID: 1, At: msg.Point{25, 0, 5}, Faction: "red", Profile: "soldier"}}
	upsert(t, e, agents...)

	edit := func(old, next string) {
		testenv.Check(t, os.WriteFile(file, []byte(strings.Replace(worldFile, old, next, 1)+"level: field.kehai\n"), 0o600))
	}
	edit("range: 10", "range: 30")
	testenv.Check(t, testlevel.Build(t, 2, testlevel.Rect(0, 60, 0, 30, 0)).Save(levelFile))
	tick := testenv.Must(e.Reload(t.Context()))(t)
	cfg := testenv.Must(config.Load(file, ""))(t)
	want := testenv.Must(oracle.Checksum(cfg, nil, agents))(t)
	if s := status(t, e); s.Tick != tick || s.Checksum != want || sample(t, e, "threat(red)", msg.Point{45, 0, 5}) == 0 {
		t.Fatalf("after the reload the status is %+v, want checksum %s", s, want)
	}

	edit("soldier", "trooper")
	_, err := e.Reload(t.Context())
	testenv.ErrorHas(t, err, `drops profile "soldier"`)
	edit("range: 10", "range: 40")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := e.Reload(ended); err == nil {
		t.Error("a reload went on after its context had ended")
	}
	upsert(t, e, agents...)
	testenv.Equal(t, status(t, e).Checksum, want)
}

func TestReplaceGoesOnBesideOtherCalls(t *testing.T) {
	level := field(t)
	e := open(t, level, nil)
	if _, err := e.Reload(t.Context()); !errors.Is(err, msg.CodeInvalid) {
		t.Errorf("with no files, Reload gives %v", err)
	}
	text, rng := []byte(strings.Replace(worldFile, "range: 10", "range: 30", 1)), rand.New(rand.NewPCG(1, 1))
	agents := make([]msg.Agent, 200)
	move := func() {
		for i := range agents {
			agents[i] = msg.Agent{ID: msg.AgentID(i + 1), At: msg.Point{float64(rng.IntN(30)), 0, float64(rng.IntN(30))}, Faction: "red", Profile: "soldier"}
		}
		upsert(t, e, agents...)
	}
	move()
	done := make(chan error, 1)
	go func() {
		_, err := e.Replace(t.Context(), text, level)
		done <- err
	}()
	for len(done) == 0 {
		move()
	}
	testenv.Check(t, <-done)
	testenv.Equal(t, status(t, e).Checksum, testenv.Must(oracle.Checksum(testenv.Must(config.Parse("w", text, level))(t), nil, agents))(t))
}

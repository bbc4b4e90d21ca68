package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/testing/oracle"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// timing matches the keys of an answer that say when it was made, and not what it is.
var timing = regexp.MustCompile(`"(tick|age_ms|micros)":[^,}]*`)

// play makes one history in a world, asks every type of query, and returns the
// answers as text.
func play(t *testing.T, api client.API, cfg *config.Config) []string {
	t.Helper()
	ctx, rng := t.Context(), rand.New(rand.NewPCG(4, 2))
	accepted(api.Upsert(ctx, crowd(cfg, rng, 400)))(t)
	accepted(api.SetGates(ctx, []msg.GateChange{{Name: "bridge", Shut: true}}))(t)
	agents := crowd(cfg, rng, 400)
	accepted(api.Upsert(ctx, agents))(t)
	fresh := msg.Fresh{MinTick: accepted(api.Remove(ctx, []msg.AgentID{399, 400}))(t)}

	status := testenv.Must(api.Status(ctx))(t)
	if want := testenv.Must(oracle.Checksum(cfg, status.Gates, agents[:398]))(t); status.Checksum != want || status.Agents != 398 {
		t.Errorf("%d agents with checksum %s, want 398 with %s", status.Agents, status.Checksum, want)
	}
	var (
		samples  []msg.SampleQuery
		paths    []msg.PathQuery
		bests    []msg.BestQuery
		explains []msg.ExplainQuery
	)
	formulas := []string{"threat(enemies)", "vision(all) + proximity(allies)", "tension - threat(me)", "normalize(threat(all))"}
	for i := range 24 {
		asker, formula := msg.Asker{Agent: &agents[i].ID}, formulas[i%len(formulas)]
		sample := msg.SampleQuery{Fresh: fresh, Asker: asker, Formula: formula, At: new(somewhere(cfg, rng))}
		path := msg.PathQuery{Fresh: fresh, Asker: asker, To: somewhere(cfg, rng), Route: "careful"}
		if i%2 == 0 {
			path.Route, path.Avoid = "", "2 * threat(enemies)"
		}
		samples, explains, paths = append(samples, sample), append(explains, msg.ExplainQuery{SampleQuery: sample}), append(paths, path)
		bests = append(bests, msg.BestQuery{Fresh: fresh, Asker: asker, Formula: formula, Radius: 20, Count: 3, Apart: 4, Claim: 2, Path: true})
	}
	answers := []string{status.Checksum}
	answers = appendAnswers(t, answers, testenv.Must(api.Sample(ctx, samples))(t))
	answers = appendAnswers(t, answers, testenv.Must(api.Path(ctx, paths))(t))
	answers = appendAnswers(t, answers, testenv.Must(api.Best(ctx, bests))(t))
	answers = appendAnswers(t, answers, testenv.Must(api.Explain(ctx, explains))(t))
	return append(answers, string(testenv.Must(json.Marshal(testenv.Must(api.Agents(ctx))(t)))(t)))
}

func appendAnswers[A any, P interface {
	*A
	Stamped() *msg.Stamp
}](t *testing.T, dst []string, answers []A) []string {
	t.Helper()
	for i := range answers {
		if err := P(&answers[i]).Stamped().Error; err != nil {
			t.Fatalf("%T %d: %v", answers[i], i, err)
		}
		dst = append(dst, timing.ReplaceAllString(string(testenv.Must(json.Marshal(answers[i]))(t)), ""))
	}
	return dst
}

func TestAClusterAnswersAsTheEngineDoes(t *testing.T) {
	t.Parallel()
	file, cfg := writeTown(t)
	local := testenv.Must(engine.Open(file, engine.Options{}))(t)
	defer local.Close()
	want := play(t, local, cfg)
	compare := func(t *testing.T, url string) {
		c := connect(t, url, cfg.Name)
		for i, got := range play(t, c, cfg) {
			if got != want[i] {
				t.Fatalf("answer %d:\ncluster %s\nengine  %s", i, got, want[i])
			}
		}
	}

	t.Run("in one process", func(t *testing.T) {
		cluster := testenv.Must(standalone.Start(t.Context(), standalone.Options{World: cfg, Propagators: 2}))(t)
		t.Cleanup(cluster.Close)
		compare(t, cluster.NATS().URL)
	})
	for _, propagators := range []int{1, 3} {
		t.Run(fmt.Sprint("as processes with ", propagators, " propagators"), func(t *testing.T) {
			servicesOnly(t)
			compare(t, startFleet(t, file, propagators).NATSURL())
		})
	}
}

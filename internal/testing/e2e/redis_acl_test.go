//go:build unix

package e2e

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// ruleWithoutInstances is the ACL rule of a deployment from before instances.
const ruleWithoutInstances = "user kehai on >secret ~kehai:{test}:* +@connection +@transaction +@string +@hash +del +exists +eval +cluster|slots"

func TestTheManualsRedisRuleAllowsInstancesAndTheOneBeforeItAllElse(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	ctx, r := t.Context(), newRig(t)
	manual := string(testenv.Must(os.ReadFile(filepath.Join(testenv.Root(t), "docs/access.md")))(t))
	rule := strings.NewReplacer("harbor", "test", "PASSWORD", "secret").Replace(regexp.MustCompile(`(?m)^user kehai .*`).FindString(manual))
	natsURL, store := "nats://"+r.nats("").Addr, r.redis("save \"\"\n"+ruleWithoutInstances)
	services := r.services(natsURL, "redis://kehai:secret@"+store.Addr)
	world := connect(t, natsURL, "test")
	one := []msg.Agent{{ID: 1, At: msg.Point{5, 0, 5}, Faction: "red", Profile: "soldier"}}
	accepted(world.Put(ctx, one))(t)

	testenv.Eventually(t, func() error {
		brief, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		_, err := world.SetInstances(brief, []msg.InstanceChange{{ID: "crypt"}})
		if err == nil {
			t.Fatal("an instance was made")
		} else if strings.Contains(err.Error(), "the Redis user may not use the keys of instances") {
			return nil
		}
		return err
	})
	accepted(world.Put(ctx, one))(t)
	testenv.Equal(t, len(testenv.Must(world.Agents(ctx))(t)), 1)
	testenv.Equal(t, len(testenv.Must(world.Status(ctx))(t).Problems), 0)
	for _, p := range services {
		if log := p.LogTail(); strings.Contains(log, "partition") || strings.Contains(log, `"level":"error"`) {
			t.Errorf("%s is not quiet: %s", p.Name, log)
		}
	}

	// The new rule needs no restart. An instance's whole life, with a hand-over, is refused nothing.
	setUser := []any{"acl", "setuser", "kehai"}
	for _, word := range strings.Fields(rule)[2:] {
		setUser = append(setUser, word)
	}
	testenv.Check(t, errors.Join(store.client.Do(ctx, setUser...).Err(), store.client.ACLLogReset(ctx).Err()))
	handles := create(t, world, numbered(8)...)
	for _, in := range handles {
		accepted(in.Put(ctx, one))(t)
	}
	services[0].Kill()
	for _, in := range handles {
		accepted(in.Put(ctx, one))(t)
		testenv.Equal(t, len(testenv.Must(in.Agents(ctx))(t)), 1)
	}
	removeAll(t, world)
	awaitKeys(t, "redis://"+store.Addr, func(key string) bool { return worldsOwn(key) || store.client.PTTL(ctx, key).Val() > time.Minute })
	for _, refusal := range testenv.Must(store.client.ACLLog(ctx, 100).Result())(t) {
		t.Errorf("Redis refused %s %s", refusal.Reason, refusal.Object)
	}

	for _, key := range []string{"kehai:{other}:head", "kehai:{other.1}:lease", "kehai:{test-2.1}:lease"} {
		if verdict := testenv.Must(store.client.ACLDryRun(ctx, "kehai", "get", key).Result())(t); verdict == "OK" {
			t.Errorf("the rule allows %s", key)
		}
	}
}

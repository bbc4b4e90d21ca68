package statefile_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/statefile"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/testing/oracle"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const worldFile = `
world: yard
factions: {blue: {}, red: {}}
profiles:
  soldier: {threat: {range: 6}}
gates:
  door: {min: [12, 0, 0], max: [13, 3, 4]}
`

func parse(t *testing.T, text string) *config.Config {
	return testenv.Must(config.Parse("yard.yaml", []byte(text), testlevel.Build(t, 2, testlevel.Rect(0, 40, 0, 4, 0))))(t)
}

// A player makes ticks with one client's changes.
type player struct {
	world        *world.World
	session, seq uint64
}

func newPlayer(cfg *config.Config) *player {
	empty := snapshot.New(cfg)
	p := &player{world: world.Resume(empty, empty.Head, mapcache.New(1<<20), time.Now(), world.Options{})}
	p.session = p.world.Submit(&msg.Update{Op: msg.OpHello, Owner: "game"}, "", time.Now()).Session
	return p
}

func (p *player) tick(op msg.Op, agents ...msg.Agent) *snapshot.Snapshot {
	u, _ := batch.Pack(agents, 0)
	if op == msg.OpRemove {
		u = msg.Update{IDs: u.IDs}
	}
	p.seq++
	u.Op, u.Owner, u.Session, u.Seq, u.Tick = op, "game", p.session, p.seq, p.world.Tick()
	p.world.Submit(&u, "", time.Now())
	p.world.Begin(time.Now())
	p.world.Complete(mapcache.NewPool(1))
	return p.world.Finish(time.Now()).Snapshot
}

func crowd(rng *rand.Rand, n int) (agents []msg.Agent) {
	for _, id := range rng.Perm(3000)[:n] {
		agents = append(agents, msg.Agent{
			ID: msg.AgentID(id), At: msg.Point{40 * rng.Float64(), 0, 2}, Facing: 360 * rng.Float64(), Strength: new(rng.Float64()),
			Faction: []string{"red", "blue"}[id%2], Profile: "soldier",
		})
	}
	return agents
}

func open(t *testing.T, dir string) *statefile.File {
	t.Helper()
	f := testenv.Must(statefile.Open(dir, "yard", false))(t)
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func TestAFileAlwaysHasTheLastTicksOwnerlessAgents(t *testing.T) {
	dir, rng := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	p, f := newPlayer(parse(t, worldFile)), open(t, dir)
	for range 60 {
		s := p.tick([]msg.Op{msg.OpPut, msg.OpUpsert, msg.OpClaim, msg.OpRemove}[rng.IntN(4)], crowd(rng, []int{1, 20, 3000}[rng.IntN(3)])...)
		testenv.Check(t, f.Save(s, ""))
		if rng.IntN(5) == 0 {
			testenv.Check(t, f.Close())
			f = open(t, dir)
		}
		var want []snapshot.Record
		for r := range s.Agents.All() {
			if r.Node = 0; r.State == snapshot.Ownerless {
				want = append(want, r)
			}
		}
		if got := testenv.Must(f.Load())(t).Agents; !slices.Equal(got, want) {
			t.Fatalf("at tick %d the file's %d agents are not the world's %d", s.Tick, len(got), len(want))
		}
	}
}

func TestMovesOfOwnedAgentsWriteNothing(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	p, f := newPlayer(parse(t, worldFile)), open(t, t.TempDir())
	testenv.Check(t, f.Save(p.tick(msg.OpPut, msg.Agent{ID: 5000, At: msg.Point{1, 0, 1}, Faction: "red", Profile: "soldier"}), ""))
	before := testenv.Must(os.ReadFile(f.Path))(t)
	for range 10 {
		testenv.Check(t, f.Save(p.tick(msg.OpUpsert, crowd(rng, 100)...), ""))
	}
	if !bytes.Equal(before, testenv.Must(os.ReadFile(f.Path))(t)) {
		t.Error("the file changed")
	}
}

// released returns a folder with the file that kehai serve wrote in format 1.
func released(t *testing.T) (dir string, data []byte) {
	packed := testenv.Must(gzip.NewReader(bytes.NewReader(testenv.Must(os.ReadFile("testdata/format1.state.gz"))(t))))(t)
	data = testenv.Must(io.ReadAll(packed))(t)
	return filepath.Dir(testenv.File(t, "yard.state", string(data))), data
}

func TestFormat1OpensWholeUnderAnEditedWorldFile(t *testing.T) {
	dir, _ := released(t)
	saved := testenv.Must(open(t, dir).Load())(t)
	s := testenv.Must(world.Restore(saved, parse(t, strings.Replace(worldFile, "blue: {}", "amber: {}, blue: {}", 1)), 1))(t)
	testenv.Equal(t, s.PublicAgents(), []msg.Agent{
		{ID: 7, At: msg.Point{10.5, 0, 2}, Faction: "red", Profile: "soldier", Strength: new(2.5), Facing: 90},
		{ID: 1 << 63, At: msg.Point{30, 0, 1}, Faction: "blue", Profile: "soldier"},
	})
	testenv.Equal(t, s.PublicGates(), []msg.Gate{{Name: "door", Min: msg.Point{12, 0, 0}, Max: msg.Point{13, 3, 4}, Shut: true}})
	testenv.Equal(t, s.Checksum(), testenv.Must(oracle.Of(s))(t))

	_, err := world.Restore(saved, parse(t, strings.Replace(worldFile, "blue", "amber", 1)), 1)
	testenv.ErrorHas(t, err, `faction "blue"`)
}

func TestADamagedFileIsRefusedAndLeftAlone(t *testing.T) {
	_, good := released(t)
	position := binary.LittleEndian.AppendUint64(nil, 10500)
	for name, data := range map[string][]byte{
		"cut short":   good[:3*4096],
		"not one":     bytes.Repeat([]byte("agents "), 2000),
		"bad header":  bytes.ReplaceAll(good, []byte("soldier"), []byte("sailors")),
		"a moved bit": bytes.ReplaceAll(good, position, binary.LittleEndian.AppendUint64(nil, 10501)),
	} {
		path := testenv.File(t, "yard.state", string(data))
		_, err := statefile.Open(filepath.Dir(path), "yard", false)
		testenv.ErrorHas(t, err, path, "is damaged")
		path = testenv.File(t, "yard.state", string(testenv.Must(os.ReadFile(path))(t)))
		f := testenv.Must(statefile.Open(filepath.Dir(path), "yard", true))(t)
		if f.Summary() != nil || !bytes.Equal(data, testenv.Must(os.ReadFile(path+".old"))(t)) {
			t.Errorf("%s: a fresh start is not empty, or did not keep the file as it was", name)
		}
		testenv.Check(t, f.Close())
	}
}

func TestAFileInUseIsRefusedEvenForAFreshStart(t *testing.T) {
	t.Parallel()
	dir, _ := released(t)
	open(t, dir)
	_, err := statefile.Open(dir, "yard", true)
	testenv.ErrorHas(t, err, "is in use")
}

func TestAFileKeepsTheObstaclesAndPatchesThatHaveNoOwner(t *testing.T) {
	dir, rng, cfg := t.TempDir(), rand.New(rand.NewPCG(3, 4)), parse(t, worldFile)
	p, f := newPlayer(cfg), open(t, dir)
	for range 30 {
		name, x, lease, remove := "abc"[rng.IntN(3):], 30*rng.Float64(), msg.Lease{Owned: rng.IntN(3) == 0}, rng.IntN(4) == 0
		for _, u := range []msg.Update{
			{Op: msg.OpObstacles, Obstacles: []msg.ObstacleChange{{Name: name, Min: &msg.Point{x, 0, 1}, Max: &msg.Point{x + 1, 1, 2}, Lease: lease, Remove: remove}}},
			{Op: msg.OpPatches, Patches: []msg.PatchChange{{Name: name, Min: &msg.Point{x + 5, 0, 1}, Max: &msg.Point{x + 6, 1, 2}, Lease: lease, Remove: remove}}},
		} {
			p.seq++
			u.Owner, u.Session, u.Seq, u.Tick = "game", p.session, p.seq, p.world.Tick()
			p.world.Submit(&u, "", time.Now())
		}
		s := p.tick(msg.OpPut)
		testenv.Check(t, f.Save(s, ""))
		if rng.IntN(5) == 0 {
			testenv.Check(t, f.Close())
			f = open(t, dir)
		}
		got := testenv.Must(world.Restore(testenv.Must(f.Load())(t), cfg, 1))(t)
		testenv.Equal(t, got.PublicObstacles(""), slices.DeleteFunc(s.PublicObstacles(""), func(o msg.Obstacle) bool { return o.Owned }))
		testenv.Equal(t, got.PublicPatches(""), slices.DeleteFunc(s.PublicPatches(""), func(o msg.Patch) bool { return o.Owned }))
	}
}

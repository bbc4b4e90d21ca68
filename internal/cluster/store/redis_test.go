package store_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

const password = "hunter2"

func freePort(t *testing.T) string {
	t.Helper()
	addr, err := testcluster.FreeAddr()
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := strings.Cut(addr, ":")
	return port
}

// startRedis runs a real server until the test ends. PORT in settings is its port.
func startRedis(t *testing.T, settings string, args ...string) *testcluster.Process {
	t.Helper()
	program, port := testenv.Program(t, "redis-server"), freePort(t)
	file := testenv.File(t, "redis.conf", "bind 127.0.0.1\n"+strings.ReplaceAll(settings, "PORT", port)+"\n")
	p, err := testcluster.Launch(filepath.Dir(file), "redis", "127.0.0.1:"+port, program, append([]string{file}, args...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Kill)
	err = p.Await(t.Context(), func() error {
		conn, err := net.Dial("tcp", p.Addr)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// roundTrip uses every call of the store: it takes the lease, commits two ticks,
// the second of which drops a chunk and a blob, and reads them back.
func roundTrip(t *testing.T, o store.Options, world string) error {
	t.Helper()
	c, err := store.Connect(o)
	if err != nil {
		return err
	}
	defer c.Close()
	ctx, r := t.Context(), c.World(world)
	if mine, err := r.TakeLease(ctx, "me", time.Minute); !mine {
		return errors.Join(errors.New("no lease"), err)
	}
	if mine, err := r.TakeLease(ctx, "rival", time.Minute); mine || err != nil {
		return errors.Join(errors.New("the lease was not kept from a rival"), err)
	}
	level := testlevel.Build(t, 4, testlevel.Rect(0, 10, 0, 10, 0))
	var base *snapshot.Snapshot
	for i, sum := range []int64{5, 0} {
		cfg, err := config.Parse("world", fmt.Appendf(nil, "world: w\nfactions: {red: {}}\nprofiles: {p: {threat: {range: %d}}}\n", 1+i), level)
		if err != nil {
			t.Fatal(err)
		}
		next := snapshot.New(cfg)
		next.Leader, next.Epoch = "me", uint64(time.Now().UnixNano())
		next.Layers[0].Sums = column.Column{column.Pack(&[column.ChunkLen]int64{sum}, nil)}
		view, err := r.CatchUp(ctx, new(store.Replica), nil, false)
		if err != nil {
			return err
		}
		if _, err := r.Commit(ctx, &store.Commit{Base: view.Snapshot, Next: next}); err != nil {
			return err
		}
		if view, err = r.CatchUp(ctx, new(store.Replica), base, true); err != nil {
			return err
		}
		if base = view.Snapshot; base.Head != next.Head || base.Checksum() != next.Checksum() || view.Lease != "me" {
			t.Fatalf("read back %+v, want %+v", base.Head, next.Head)
		}
	}
	if _, err := r.Level(ctx, level.Hash()); err != nil {
		return err
	}
	return r.ReleaseLease(ctx, "me")
}

func refused(t *testing.T, o store.Options, world, why string) {
	t.Helper()
	if err := roundTrip(t, o, world); err == nil || !strings.Contains(err.Error(), why) || strings.Contains(err.Error(), password) {
		t.Errorf("got %v, want an error with %q and no password", err, why)
	}
}

func TestTheDocumentedACLIsEnoughForOneWorldAndNoOther(t *testing.T) {
	t.Parallel()
	doc, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "access.md"))
	if err != nil {
		t.Fatal(err)
	}
	rule := strings.Replace(string(regexp.MustCompile(`(?m)^user kehai .*$`).Find(doc)), "PASSWORD", password, 1)
	addr := startRedis(t, "port PORT\nuser default off\n"+rule).Addr
	fromFile := store.Options{URL: "redis://" + addr, User: "kehai", PasswordFile: testenv.File(t, "password", password+"\n")}
	for _, o := range []store.Options{fromFile, {URL: "redis://kehai:" + password + "@" + addr + "/3"}} {
		if err := roundTrip(t, o, "harbor"); err != nil {
			t.Error(err)
		}
	}
	refused(t, fromFile, "other", "NOPERM")
	refused(t, store.Options{URL: "redis://kehai:" + password + "x@" + addr}, "harbor", "WRONGPASS")
}

func TestMutualTLS(t *testing.T) {
	t.Parallel()
	cert, key := testenv.Certificate(t)
	foreign, _ := testenv.Certificate(t)
	addr := startRedis(t, fmt.Sprintf("port 0\ntls-port PORT\ntls-cert-file %s\ntls-key-file %s\ntls-ca-cert-file %[1]s", cert, key)).Addr
	o := store.Options{URL: "rediss://" + addr, CA: cert, Cert: cert, Key: key}
	if err := roundTrip(t, o, "harbor"); err != nil {
		t.Error(err)
	}
	o.CA = foreign
	refused(t, o, "harbor", "certificate")
}

func TestSentinel(t *testing.T) {
	t.Parallel()
	master := startRedis(t, "port PORT\nrequirepass "+password).Addr
	sentinel := startRedis(t, fmt.Sprintf("port PORT\nrequirepass other\nsentinel monitor main %s 1\nsentinel auth-pass main %s",
		strings.Replace(master, ":", " ", 1), password), "--sentinel").Addr
	o := store.Options{URL: "redis+sentinel://127.0.0.1:" + freePort(t) + "," + sentinel + "/main", Password: password, SentinelPassword: "other"}
	testenv.Eventually(t, func() error { return roundTrip(t, o, "harbor") })
}

func TestCluster(t *testing.T) {
	t.Parallel()
	var nodes []*redis.Client
	var addrs, buses []string
	for half := range 2 {
		buses = append(buses, freePort(t))
		addrs = append(addrs, startRedis(t, "port PORT\ncluster-enabled yes\ncluster-port "+buses[half]).Addr)
		nodes = append(nodes, redis.NewClient(&redis.Options{Addr: addrs[half]}))
		defer nodes[half].Close()
		if err := nodes[half].ClusterAddSlotsRange(t.Context(), half*8192, half*8192+8191).Err(); err != nil {
			t.Fatal(err)
		}
	}
	host, port, _ := strings.Cut(addrs[1], ":")
	if err := nodes[0].Do(t.Context(), "cluster", "meet", host, port, buses[1]).Err(); err != nil {
		t.Fatal(err)
	}
	for _, world := range []string{"a", "b"} { // whose slots are on different nodes
		testenv.Eventually(t, func() error { return roundTrip(t, store.Options{URL: "redis+cluster://" + addrs[0]}, world) })
	}
	for _, node := range nodes {
		if keys := node.DBSize(t.Context()).Val(); keys == 0 {
			t.Error("a node has no world")
		}
	}
}

func TestAWorldAtRestIsStillFenced(t *testing.T) {
	t.Parallel()
	addr := startRedis(t, "port PORT").Addr
	raw := redis.NewClient(&redis.Options{Addr: addr})
	defer raw.Close()
	c := testenv.Must(store.Connect(store.Options{URL: "redis://" + addr}))(t)
	r := c.World("w")
	defer c.Close()
	last := snapshot.New(config.Bare(testlevel.Build(t, 4, testlevel.Rect(0, 10, 0, 10, 0))))
	last.Leader = "me"
	tick := func() (*store.Writes, error) {
		next := *last
		next.Tick++
		w, err := r.Commit(t.Context(), &store.Commit{Base: last, Next: &next})
		if err == nil {
			last = &next
		}
		return w, err
	}
	rest := func() {
		testenv.Check(t, raw.Set(t.Context(), "kehai:{w}:lease", "me", 0).Err())
		for range 3 {
			testenv.Must(tick())(t)
		}
		view := testenv.Must(r.CatchUp(t.Context(), new(store.Replica), nil, false))(t)
		testenv.Equal(t, view.Snapshot.Head, last.Head)
	}
	for _, key := range []string{"head", "index", "blobs"} {
		rest()
		raw.Del(t.Context(), "kehai:{w}:"+key)
		if w := testenv.Must(tick())(t); !w.Rewrite && len(w.Blobs) == 0 {
			t.Errorf("the loss of %s went unseen", key)
		}
	}
	rest()
	raw.Set(t.Context(), "kehai:{w}:lease", "rival", 0)
	if _, err := tick(); !errors.Is(err, store.ErrDeposed) {
		t.Errorf("under a rival's lease: %v", err)
	}
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for _, url := range []string{
		"127.0.0.1:6379", "http://:%s@127.0.0.1", "redis://:%s@", "redis://:%s@127.0.0.1:port", "redis://:%s@127.0.0.1/first",
		"redis://:%s@127.0.0.1:1,127.0.0.1:2", "redis+sentinel://:%s@127.0.0.1", "redis+cluster://:%s@127.0.0.1/2", "redis+ring://:%s@127.0.0.1",
	} {
		_, err := store.Connect(store.Options{URL: strings.Replace(url, "%s", password, 1)})
		if err == nil || !strings.Contains(err.Error(), "--redis must be like") || strings.Contains(err.Error(), password) {
			t.Errorf("%s: %v", url, err)
		}
	}
}

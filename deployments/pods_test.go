package deployments

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/tools/demo/town"
)

var (
	roles = []string{"kehai-coordinator", "kehai-propagator", "kehai-pathfinder"}
	// briefLoad makes the load Job short and light.
	briefLoad = []string{
		"--set", "loadTest.enabled=true,loadTest.npcs=200,loadTest.qps=50,loadTest.warmup=0s,loadTest.duration=1s",
		"--set", "loadTest.extraArgs={--json}",
	}
)

// checkLoad checks the result that a load test printed.
func checkLoad(t *testing.T, output string) {
	t.Helper()
	var result struct {
		Verified bool
		Agents   int
	}
	if err := json.Unmarshal([]byte(output), &result); err != nil || !result.Verified || result.Agents != 200 {
		t.Errorf("the load test printed %s (%v)", output, err)
	}
}

func TestTheDefaultPodsRunAsProcesses(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "redis-server")
	n := newNode(t, render(t, briefLoad...))

	// Pods start in any order: without the servers they are alive, but not ready.
	n.start(roles...)
	for _, p := range n.podsOf(roles...) {
		testenv.ErrorHas(t, p.ready(), "503")
	}
	n.start("kehai-nats")
	pathfinder := n.podsOf("kehai-pathfinder")[0]
	awaitLog(t, pathfinder, "could not be read from Redis")
	n.start("kehai-redis")
	n.awaitReady(append(roles, "kehai-nats", "kehai-redis")...)

	checkLoad(t, n.runJob("kehai-load"))
	testenv.Must(n.exec(pathfinder, "kehai", "status"))(t)

	t.Run("metrics", func(t *testing.T) {
		var pages []string
		for _, p := range n.podsOf(roles...) {
			pages = append(pages, testenv.Must(p.get("http", "/metrics"))(t))
		}
		checkMetrics(t, pages)
	})

	checkRestart(t, n, "kehai-pathfinder", append(roles, "kehai-nats", "kehai-redis")...)
	n.awaitReady(roles...)

	t.Run("the servers want passwords", func(t *testing.T) {
		_, err := try(nil, n.program(container{Command: []string{"kehai"}}), "status", "--world=town", "--timeout=3s",
			"--nats=nats://"+n.podsOf("kehai-nats")[0].addr("nats"))
		testenv.ErrorHas(t, err, "uthorization")
		conn := testenv.Must(net.Dial("tcp", n.podsOf("kehai-redis")[0].addr("redis")))(t)
		defer conn.Close()
		testenv.Must(fmt.Fprint(conn, "PING\r\n"))(t)
		var reply string
		if _, err := fmt.Fscan(conn, &reply); reply != "-NOAUTH" {
			t.Errorf("Redis answers a stranger with %q (%v)", reply, err)
		}
	})

	t.Run("a changed ConfigMap is read without a restart", func(t *testing.T) {
		changed := strings.Replace(town.WorldFile, "\nmaps:\n", "\nmaps:\n  crowding: proximity(all)\n", 1)
		for _, p := range n.podsOf("kehai-coordinator") {
			project(t, p.volumes["world"], map[string]string{"world.yaml": changed})
		}
		await(t, pathfinder.Process, func() error {
			_, err := n.exec(pathfinder, "kehai", "sample", "--faction=red", "--formula=crowding", "--at=150,0,120")
			return err
		})
	})

	t.Run("SIGTERM ends each role cleanly", func(t *testing.T) {
		for _, p := range n.podsOf(roles...) {
			p.Stop()
			testenv.ErrorHas(t, p.Check(), "exit status 0")
		}
	})
}

func awaitLog(t *testing.T, p *pod, text string) {
	t.Helper()
	await(t, p.Process, func() error {
		if !strings.Contains(p.LogTail(), text) {
			return errors.New("its log doesn't say: " + text)
		}
		return nil
	})
}

func TestTheProductionPodsRunAsProcesses(t *testing.T) {
	t.Parallel()
	redisServer := testenv.Program(t, "redis-server")
	level := testenv.Must(town.Level())(t).Encode()
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(level) }))
	defer files.Close()
	n := newNode(t, render(t, production(t, append(briefLoad,
		"--set", fmt.Sprintf("level.url=%s/harbor.kehai,level.sha256=%x", files.URL, sha256.Sum256(level)))...)...))

	// The operator's own servers, which speak only TLS.
	testenv.Check(t, buildNATS())
	cert, key := testenv.Certificate(t)
	nats, redis, password := freeAddr(t), freeAddr(t), "k"+rand.Text()
	_, natsPort, _ := strings.Cut(nats, ":")
	_, redisPort, _ := strings.Cut(redis, ":")
	launch(t, t.TempDir(), "nats", filepath.Join(scratch, "nats-server"), "--addr", "127.0.0.1", "--port", natsPort,
		"--tls", "--tlscert", cert, "--tlskey", key, "--user", "kehai", "--pass", password)
	launch(t, t.TempDir(), "redis", redisServer, "--bind", "127.0.0.1", "--port", "0", "--tls-port", redisPort, "--save", "",
		"--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no", "--requirepass", password)
	n.outside = append(n.outside, "nats.nats.svc:4222", nats, "redis.redis.svc:6379", redis)
	n.secrets["kehai-nats"] = map[string]string{"user": "kehai", "password": password, "ca.crt": read(t, cert)}
	n.secrets["kehai-redis"] = map[string]string{"password": password, "ca.crt": read(t, cert)}

	n.start(roles...)
	n.awaitReady(roles...)
	checkLoad(t, n.runJob("kehai-load"))
}

func TestALevelComesFromAnImageOrAVolume(t *testing.T) {
	t.Parallel()
	level, root := testlevel.Build(t, 2, testlevel.Rect(0, 10, 0, 10, 0)), t.TempDir()
	write(t, filepath.Join(root, "maps", "yard.kehai"), string(level.Encode()))
	for source, values := range map[string]string{
		"image":  "level.image=example.com/yard:v1",
		"volume": "level.volume.persistentVolumeClaim.claimName=levels",
	} {
		n := newNode(t, render(t, "--set", "worldFile=world: yard,coordinator.replicas=1,level.path=maps/yard.kehai,level.source="+source+","+values))
		n.claims = map[string]string{"levels": root}
		if source == "image" {
			n.outside = append(n.outside, "/maps/", root+"/maps/")
		}
		n.start("kehai-coordinator") // it is alive only once it has read its level
	}
}

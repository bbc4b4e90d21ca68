package deployments

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/tools/demo/town"
)

// patience bounds a wait, generously, since the machine may be busy.
const patience = 3 * time.Minute

// An apiServer is a real kube-apiserver on loopback. It has no controllers and
// no nodes, so it checks and stores objects, and runs nothing.
type apiServer struct{ env []string }

func startAPIServer(t *testing.T) *apiServer {
	etcd, server, dir := testenv.Program(t, "etcd"), testenv.Program(t, "kube-apiserver"), t.TempDir()
	testenv.Program(t, "kubectl")
	testenv.Program(t, "helm")
	store, peers, addr := "http://"+freeAddr(t), "http://"+freeAddr(t), freeAddr(t)
	launch(t, dir, "etcd", etcd, "--data-dir=etcd", "--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)

	cert, key := testenv.Certificate(t)
	token := rand.Text()
	host, port, _ := strings.Cut(addr, ":")
	process := launch(t, dir, "kube-apiserver", server, "--etcd-servers="+store,
		"--bind-address="+host, "--advertise-address="+host, "--secure-port="+port, "--endpoint-reconciler-type=none",
		"--tls-cert-file="+cert, "--tls-private-key-file="+key, "--service-cluster-ip-range=10.0.0.0/24",
		"--service-account-issuer=test", "--service-account-key-file="+cert, "--service-account-signing-key-file="+key,
		"--token-auth-file="+testenv.File(t, "tokens", token+",admin,admin,system:masters\n"), "--authorization-mode=RBAC",
		// It is a controller that makes each namespace's default account.
		"--disable-admission-plugins=ServiceAccount")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(read(t, cert)))
	client := &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	await(t, process, func() error {
		_, err := get(client, "https://"+addr+"/readyz")
		return err
	})
	config := testenv.File(t, "kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: test,
  clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: %q}}],
  users: [{name: test, user: {token: %q}}],
  contexts: [{name: test, context: {cluster: test, user: test}}]}`, addr, cert, token))
	return &apiServer{env: []string{"KUBECONFIG=" + config, "HOME=" + dir, "KUBECACHEDIR=" + dir}}
}

func freeAddr(t *testing.T) string { return testenv.Must(testcluster.FreeAddr())(t) }

// launch runs a program until the test ends.
func launch(t *testing.T, dir, name, program string, args ...string) *testcluster.Process {
	t.Helper()
	p := testenv.Must(testcluster.Launch(dir, name, "", program, args...))(t)
	t.Cleanup(p.Kill)
	return p
}

func await(t *testing.T, p *testcluster.Process, ready func() error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	testenv.Check(t, p.Await(ctx, ready))
}

// A namespace enforces the restricted Pod Security profile, and warns on it.
type namespace struct {
	*apiServer
	t    *testing.T
	name string
}

func (s *apiServer) namespace(t *testing.T, name string) namespace {
	n := namespace{s, t, name}
	testenv.Check(t, n.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: `+name+`, labels: {
  pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: restricted}}}`))
	return n
}

func (n namespace) kubectl(args ...string) (string, error) {
	return try(n.env, "kubectl", append([]string{"--namespace", n.name, "--warnings-as-errors"}, args...)...)
}

func (n namespace) helm(args ...string) string {
	n.t.Helper()
	return testenv.Must(try(n.env, "helm", append([]string{"--namespace", n.name}, args...)...))(n.t)
}

func (n namespace) apply(manifests string) error {
	_, err := n.kubectl("apply", "--filename", testenv.File(n.t, "manifests.yaml", manifests))
	return err
}

// withPods returns the manifests and, as the controllers would make it, a pod of
// each workload: only of a pod is the profile enforced.
func withPods(t *testing.T, all objects) string {
	var documents []string
	for _, o := range all {
		documents = append(documents, o.text)
	}
	for _, o := range all.workloads() {
		var workload struct {
			Spec struct{ Template map[string]any }
		}
		testenv.Check(t, yaml.Unmarshal([]byte(o.text), &workload))
		pod := workload.Spec.Template
		metadata, spec := map[string]any{"name": o.Metadata.Name}, pod["spec"].(map[string]any)
		for _, claim := range o.Spec.Claims {
			metadata["labels"] = map[string]string{"controller-revision-hash": o.Metadata.Name + "-0123456789"}
			spec["volumes"] = append(spec["volumes"].([]any),
				map[string]any{"name": claim.Metadata.Name, "persistentVolumeClaim": map[string]string{"claimName": claim.Metadata.Name}})
		}
		pod["apiVersion"], pod["kind"], pod["metadata"] = "v1", "Pod", metadata
		documents = append(documents, string(testenv.Must(yaml.MarshalWithOptions(pod, yaml.JSON()))(t)))
	}
	return "---\n" + strings.Join(documents, "---\n")
}

func TestARealAPIServerTakesTheManifests(t *testing.T) {
	t.Parallel()
	server := startAPIServer(t)
	control := server.namespace(t, "control")
	testenv.Must(control.kubectl("apply", "--filename", "testdata/operator.yaml"))(t)
	testenv.Must(control.kubectl("wait", "--for=condition=Established", "--filename", "testdata/operator.yaml"))(t)

	t.Run("but not unrestricted ones", func(t *testing.T) {
		deployment := render(t).get(t, "Deployment", "kehai-redis")
		deployment.text = strings.Replace(deployment.text, "runAsNonRoot: true", "runAsNonRoot: false", 1)
		err := control.apply(withPods(t, objects{deployment}))
		testenv.ErrorHas(t, err, "would violate PodSecurity")
		testenv.ErrorHas(t, err, "forbidden: violates PodSecurity")
	})

	for name, args := range map[string][]string{
		"default":    nil,
		"diskless":   {"--set", "coordinator.persistence.enabled=false,coordinator.autoscaling.enabled=true,coordinator.cacheMB=64,moreWorlds.moor.file=world: moor"},
		"production": production(t),
		"unusual":    production(t, "--values", "testdata/unusual-values.yaml"),
	} {
		t.Run(name, func(t *testing.T) {
			n := server.namespace(t, "with-"+name)
			// The longest name that Helm allows.
			all := parseObjects(t, n.helm(append([]string{"template", strings.Repeat(name, 8)[:53], chart}, args...)...))
			testenv.Check(t, n.apply(withPods(t, all)))
			checkReferences(t, all)
			for kind, least := range map[string]int{"Deployment": 2, "PodDisruptionBudget": 3, "NetworkPolicy": 3, "HorizontalPodAutoscaler": 1} {
				if got := len(all.of(kind)); got < least {
					t.Errorf("%d of kind %s; want at least %d", got, kind, least)
				}
			}
		})
	}

	t.Run("any name that Helm allows", func(t *testing.T) {
		n := server.namespace(t, "names")
		for _, name := range []string{"7", "2nd-kehai", "eu.harbor", strings.Repeat("1.", 26) + "1"} {
			n.helm("install", name, chart)
			checkReferences(t, parseObjects(t, n.helm("template", name, chart)))
		}
	})

	t.Run("plain", func(t *testing.T) {
		n := server.namespace(t, "plain")
		testenv.Must(n.kubectl("apply", "--kustomize", "kubernetes"))(t)
		testenv.Must(n.kubectl("create", "--filename", "kubernetes/load-job.yaml"))(t)
	})

	t.Run("coordinators without volumes can serve until those with them are ready", func(t *testing.T) {
		n := server.namespace(t, "volumes")
		n.helm("install", "kehai", chart, "--set", "coordinator.persistence.enabled=false")
		testenv.Must(n.kubectl("annotate", "deployment/kehai-coordinator", "helm.sh/resource-policy=keep"))(t)
		n.helm("upgrade", "kehai", chart, "--reset-values")
		testenv.Must(n.kubectl("get", "deployment/kehai-coordinator", "statefulset/kehai-coordinator"))(t)
		// Redis holds the world meanwhile, so it must not restart.
		testenv.Equal(t, testenv.Must(n.kubectl("get", "deployment/kehai-redis", "--output", "jsonpath={.metadata.generation}"))(t), "1")
	})

	t.Run("an upgrade keeps the passwords and the pods", func(t *testing.T) {
		n := server.namespace(t, "upgrade")
		show := func(what, path string) string {
			return testenv.Must(n.kubectl("get", what, "--output", "jsonpath="+path))(t)
		}
		state := func() string {
			return show("secret/town-kehai-passwords", "{.data}") + show("deployments,statefulsets", "{.items[*].spec}")
		}
		n.helm("install", "town", chart)
		before := state()
		faster := testenv.File(t, "town.yaml", strings.Replace(town.WorldFile, "tick_rate: 10", "tick_rate: 20", 1))
		n.helm("upgrade", "town", chart, "--set-file", "worldFile="+faster)
		if after := state(); after != before {
			t.Errorf("before:\n%s\nafter:\n%s", before, after)
		}
		if got := show("configmap/town-kehai-world", `{.data.world\.yaml}`); got != read(t, faster) {
			t.Errorf("the world file is now:\n%s", got)
		}
	})
}

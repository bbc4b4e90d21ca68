package deployments

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

// A node runs pods as plain processes on loopback. Each gets its manifest's own
// command and variables and nothing else, with mounts mapped to folders, ports to
// free ones, and Services' names to those ports.
type node struct {
	t   *testing.T
	all objects
	// What is outside the manifests: by name, Secrets, and the folders of volume
	// claims; and replacements, in pairs, for other addresses and paths.
	secrets map[string]map[string]string
	claims  map[string]string
	outside []string

	pods map[string][]*pod // by workload
}

type pod struct {
	*testcluster.Process // nil until it has started
	workload             *object
	volumes              map[string]string // folders by name
	ports                map[int]string    // local addresses by container port
}

// newNode places as many pods as each workload asks for, or one.
func newNode(t *testing.T, all objects) *node {
	n := &node{t: t, all: all, secrets: map[string]map[string]string{}, pods: map[string][]*pod{}}
	for _, secret := range all.of("Secret") {
		n.secrets[secret.Metadata.Name] = map[string]string{}
		for key, value := range secret.Data {
			n.secrets[secret.Metadata.Name][key] = string(testenv.Must(base64.StdEncoding.DecodeString(value))(t))
		}
	}
	for _, workload := range all.workloads() {
		for range max(1, workload.Spec.Replicas) {
			p := &pod{workload: workload, volumes: map[string]string{}, ports: map[int]string{}}
			for _, claim := range workload.Spec.Claims {
				p.volumes[claim.Metadata.Name] = t.TempDir()
			}
			for _, port := range workload.Spec.Template.Spec.Containers[0].Ports {
				p.ports[port.Container] = freeAddr(t)
			}
			n.pods[workload.Metadata.Name] = append(n.pods[workload.Metadata.Name], p)
		}
	}
	for _, service := range all.of("Service") {
		target := n.pods[all.selected(service.Spec.Selector)[0].Metadata.Name][0]
		for _, port := range service.Spec.Ports {
			n.outside = append(n.outside, fmt.Sprintf("//%s:%d", service.Metadata.Name, port.Port), "//"+target.addr(port.Target))
		}
	}
	return n
}

func (p *pod) addr(portName string) string { return p.ports[p.workload.containerPort(portName)] }

func (n *node) secret(name, key string) string {
	value, ok := n.secrets[name][key]
	if !ok {
		n.t.Fatalf("the Secret %s has no key %s", name, key)
	}
	return value
}

// prepare fills a pod's volumes, runs its init containers, and returns its container.
func (n *node) prepare(p *pod) container {
	t, spec := n.t, p.workload.Spec.Template.Spec
	if spec.ServiceLinks == nil || *spec.ServiceLinks {
		t.Errorf("%s would get variables for Services, which start with KEHAI_", p.workload.Metadata.Name)
	}
	for _, v := range spec.Volumes {
		dir := t.TempDir()
		if v.Claim.Name != "" {
			dir = n.claims[v.Claim.Name]
		}
		p.volumes[v.Name] = dir
		if v.ConfigMap.Name != "" {
			project(t, dir, n.all.get(t, "ConfigMap", v.ConfigMap.Name).Data)
		}
		for _, source := range v.Projected.Sources {
			for _, item := range source.Secret.Items {
				write(t, filepath.Join(dir, item.Path), n.secret(source.Secret.Name, item.Key))
			}
		}
	}
	for _, c := range spec.InitContainers {
		run(t, "env", n.command(p, c)...)
	}
	return spec.Containers[0]
}

// project writes a ConfigMap's files as the kubelet does: behind a link that it swaps.
func project(t *testing.T, dir string, files map[string]string) {
	version, data := t.TempDir(), filepath.Join(dir, "..data")
	for name, content := range files {
		write(t, filepath.Join(version, name), content)
		if err := os.Symlink(filepath.Join(data, name), filepath.Join(dir, name)); !os.IsExist(err) {
			testenv.Check(t, err)
		}
	}
	testenv.Check(t, os.Symlink(version, data+".new"))
	testenv.Check(t, os.Rename(data+".new", data))
}

// command returns the arguments with which env(1) runs a container.
func (n *node) command(p *pod, c container) []string {
	pairs := append(slices.Clone(n.outside), "0.0.0.0", "127.0.0.1")
	for _, mount := range c.Mounts {
		if mount.SubPath != "" || p.volumes[mount.Name] == "" {
			n.t.Fatalf("%s must mount the whole of a volume, not %+v", c.Name, mount)
		}
		pairs = append(pairs, mount.Path, p.volumes[mount.Name])
	}
	listens, replacer := false, strings.NewReplacer(pairs...)
	localise := func(text string) string {
		listens = listens || strings.HasPrefix(text, "0.0.0.0")
		for number, addr := range p.ports {
			_, local, _ := strings.Cut(addr, ":")
			if text == strconv.Itoa(number) {
				return local
			} else if text == fmt.Sprint("0.0.0.0:", number) {
				return addr
			}
		}
		text = replacer.Replace(text)
		if url := regexp.MustCompile(`://[^/]*`).FindString(text); url != "" && !strings.HasPrefix(url, "://127.0.0.1:") {
			n.t.Fatalf("%s names %s, which is no Service", c.Name, text)
		}
		return text
	}
	args := []string{"-i"}
	var references []string
	for _, v := range c.Env {
		value := localise(v.Value)
		if from := v.From.Secret; from.Name != "" {
			value = n.secret(from.Name, from.Key)
		}
		args, references = append(args, v.Name+"="+value), append(references, "$("+v.Name+")", value)
	}
	args = append(args, n.program(c))
	for _, arg := range slices.Concat(c.Command[1:], c.Args) {
		args = append(args, strings.NewReplacer(references...).Replace(localise(arg)))
	}
	if len(c.Ports) > 0 && !listens {
		n.t.Errorf("%s has ports, but doesn't listen on 0.0.0.0", c.Name)
	}
	return args
}

// program finds a container's program: Kehai's come from the image's own files.
func (n *node) program(c container) string {
	switch image, _, _ := strings.Cut(c.Image, ":"); image + " " + c.Command[0] {
	case "nats nats-server":
		testenv.Check(n.t, buildNATS())
		return filepath.Join(scratch, "nats-server")
	case "redis redis-server":
		return testenv.Program(n.t, "redis-server")
	}
	return filepath.Join(dist(n.t), "image", runtime.GOARCH, "usr", "bin", c.Command[0])
}

// start starts the pods of some workloads, and waits until they are alive.
func (n *node) start(names ...string) {
	for _, p := range n.podsOf(names...) {
		c := n.prepare(p)
		p.Process = launch(n.t, n.t.TempDir(), c.Name, "env", n.command(p, c)...)
		for _, probe := range []*probe{c.Startup, c.Liveness} {
			if probe != nil {
				await(n.t, p.Process, func() error { return p.probe(probe) })
			}
		}
	}
}

func (n *node) podsOf(names ...string) (pods []*pod) {
	for _, name := range names {
		if n.pods[name] == nil {
			n.t.Fatalf("there is no workload named %s", name)
		}
		pods = append(pods, n.pods[name]...)
	}
	return pods
}

func (n *node) awaitReady(names ...string) {
	for _, p := range n.podsOf(names...) {
		await(n.t, p.Process, p.ready)
	}
}

// runJob runs a Job's pod, which must succeed, and returns its output.
func (n *node) runJob(name string) string {
	p := n.podsOf(name)[0]
	return run(n.t, "env", n.command(p, n.prepare(p))...)
}

// exec is kubectl exec.
func (n *node) exec(p *pod, command ...string) (string, error) {
	c := p.workload.Spec.Template.Spec.Containers[0]
	c.Command, c.Args, c.Ports = command, nil, nil
	return try(nil, "env", n.command(p, c)...)
}

func (p *pod) ready() error { return p.probe(p.workload.Spec.Template.Spec.Containers[0].Readiness) }

func (p *pod) probe(probe *probe) error {
	if probe.TCP.Port == "" {
		_, err := p.get(probe.HTTP.Port, probe.HTTP.Path)
		return err
	}
	conn, err := net.Dial("tcp", p.addr(probe.TCP.Port))
	if err != nil {
		return err
	}
	return conn.Close()
}

func (p *pod) get(portName, path string) (string, error) {
	return get(&http.Client{Timeout: 10 * time.Second}, "http://"+p.addr(portName)+path)
}

func get(client *http.Client, url string) (string, error) {
	response, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}

package deployments

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

// A composeService is a service as docker-compose prints it.
type composeService struct {
	Image       string
	Command     []string
	Environment map[string]string
	Expose      []string
	Ports       []struct {
		Target int
		HostIP string `json:"host_ip"`
	}
	Volumes []struct{ Source, Target string }
}

// workload returns the like of a service for a node to run. Its port is named main.
func (s *composeService) workload(t *testing.T, name string) *object {
	c := container{Name: name, Image: s.Image, Command: s.Command}
	for key, value := range s.Environment {
		c.Env = append(c.Env, variable{Name: key, Value: value})
	}
	for _, p := range s.Ports {
		if p.HostIP != "127.0.0.1" {
			t.Errorf("%s is published beyond loopback", name)
		}
		c.Ports, c.Liveness = []port{{Name: "main", Container: p.Target}}, new(probe)
		c.Liveness.TCP.Port = "main"
	}
	for _, text := range s.Expose {
		c.Ports, c.Readiness = []port{{Name: "main", Container: testenv.Must(strconv.Atoi(text))(t)}}, new(probe)
		c.Readiness.HTTP.Port, c.Readiness.HTTP.Path = "main", "/readyz"
	}
	o := &object{Kind: "Deployment", Metadata: metadata{Name: name}}
	spec := &o.Spec.Template.Spec
	for _, v := range s.Volumes {
		claim := volume{Name: v.Source}
		claim.Claim.Name = v.Source
		spec.Volumes, c.Mounts = append(spec.Volumes, claim), append(c.Mounts, mount{Name: v.Source, Path: v.Target})
	}
	spec.ServiceLinks, spec.Containers = new(false), []container{c}
	return o
}

func TestTheComposeServicesRunAsProcesses(t *testing.T) {
	t.Parallel()
	compose := testenv.Program(t, "docker-compose")
	testenv.Program(t, "redis-server")
	args := strings.Fields("--env-file /dev/null --profile load config --format json")
	_, err := try(nil, compose, args...)
	testenv.ErrorHas(t, err, "put a password in .env")

	var file struct{ Services map[string]*composeService }
	testenv.Check(t, json.Unmarshal([]byte(testenv.Must(try([]string{"KEHAI_PASSWORD=" + rand.Text()}, compose, args...))(t)), &file))
	load := file.Services["load"]
	load.Command[slices.Index(load.Command, "--npcs")+1] = "200"
	load.Command = append(load.Command, "--qps=50", "--warmup=0s", "--duration=1s", "--json")
	var all objects
	for name, service := range file.Services {
		all = append(all, service.workload(t, name))
	}
	n := newNode(t, all)
	n.claims = map[string]string{"world": t.TempDir(), "state": t.TempDir(), "state-b": t.TempDir()}
	for _, name := range []string{"nats", "redis"} {
		for number, addr := range n.podsOf(name)[0].ports {
			n.outside = append(n.outside, fmt.Sprintf("//%s:%d", name, number), "//"+addr)
		}
	}
	n.runJob("level")
	n.start("nats", "redis", "coordinator", "coordinator-b", "propagator", "pathfinder")
	n.awaitReady("coordinator", "coordinator-b", "propagator", "pathfinder")
	checkLoad(t, n.runJob("load"))
	checkRestart(t, n, "pathfinder", "nats", "redis", "coordinator", "coordinator-b", "propagator", "pathfinder")
}

package deployments

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/tools/demo/town"
)

const chart = "helm/kehai"

// production returns helm's arguments for the production values, with their blanks filled in.
func production(t *testing.T, more ...string) []string {
	world := strings.Replace(town.WorldFile, "world: town", "world: harbor", 1)
	return append([]string{
		"--values", chart + "/values-production.yaml",
		// As an editor on Windows may save it.
		"--set-file", "worldFile=" + testenv.File(t, "harbor.yaml", "\ufeff"+strings.ReplaceAll(world, "\n", "\r\n")),
		"--set", "image.repository=example.com/kehai,image.tag=v1",
		"--set", "level.url=https://example.com/harbor.kehai,level.sha256=" + strings.Repeat("a", 64),
	}, more...)
}

// render returns the objects of a release named kehai.
func render(t *testing.T, args ...string) objects {
	t.Helper()
	return parseObjects(t, run(t, "helm", append([]string{"template", "kehai", chart}, args...)...))
}

// checkGenerated compares a file with what it is made from, or with -update rewrites it.
func checkGenerated(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		write(t, path, want)
	} else if read(t, path) != want {
		t.Errorf("%s is out of date; run: go test ./deployments -run TestGenerated -update", path)
	}
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	checkGenerated(t, chart+"/files/town.yaml", town.WorldFile)
	checkGenerated(t, chart+"/files/nats.conf", read(t, "nats/nats.conf"))

	const header = "# Made from the Helm chart by: go test ./deployments -run TestGenerated -update\n"
	helmOnly := regexp.MustCompile(`(?m)^# Source: .*\n|^  annotations:\n(    helm\.sh/.*\n)+| +$`)
	files := map[string]string{"kehai.yaml": header, "load-job.yaml": header}
	for _, o := range render(t, "--set", "passwordsSecret=kehai-passwords") {
		name := "kehai.yaml"
		switch o.Kind {
		case "Secret":
			t.Fatal("the plain manifests would hold a Secret")
		case "Job":
			name = "load-job.yaml"
		}
		files[name] += "---\n" + strings.TrimSpace(helmOnly.ReplaceAllString(o.text, "")) + "\n"
	}
	for name, want := range files {
		checkGenerated(t, "kubernetes/"+name, want)
	}
}

func TestBadValuesAreRefusedWithTheCure(t *testing.T) {
	t.Parallel()
	helm := testenv.Program(t, "helm")
	for fault, args := range map[string][]string{
		"/image/repository":           {"--values", chart + "/values-production.yaml"},
		"'replica'":                   {"--set", "pathfinder.replica=3"},
		"/limits/memory":              {"--set", "coordinator.resources.limits.memory=2G"},
		"cacheMB is over half":        {"--set", "coordinator.cacheMB=4096"},
		"/persistence/size":           {"--set", "coordinator.persistence.size=5"},
		"maxReplicas: raise":          {"--set", "propagator.replicas=50"},
		"/nats/url":                   {"--set", "nats.url=nats://user:password@example.com"},
		"give redis.url too":          {"--set", "redis.credentials.password.secret=a,redis.credentials.password.key=b"},
		"set level.source=url":        {"--set", "level.url=https://example.com/a"},
		"needs its world file":        {"--set", "level.source=image,level.image=a"},
		"must be the file's text":     {"--set", "worldFile=harbor.yaml"},
		"such as `world: harbor`":     {"--set", "worldFile=world: a.b"},
		"give level.sha256":           production(t, "--set", "level.sha256="),
		"give level.volume":           production(t, "--set", "level.source=volume"),
		"give image.tag or image.dig": production(t, "--set", "image.tag="),
		"lower the one to 170, or raise the other to 1536Mi": {"--set", "moreWorlds.moor.file=world: moor"},
		"is of the world fen":                                {"--set", "moreWorlds.moor.file=world: fen"},
		"its own name":                                       {"--set", "moreWorlds.town.file=world: town"},
		"moreWorlds.moor.file must be":                       {"--set", "moreWorlds.moor.file=moor.yaml"},
		"give moreWorlds.moor.level.url":                     {"--set", "coordinator.cacheMB=64,moreWorlds.moor.file=world: moor,moreWorlds.moor.level.source=url"},
		"one of the release's worlds":                        {"--set", "loadTest.world=moor"},
	} {
		_, err := try(nil, helm, append([]string{"template", chart}, args...)...)
		testenv.ErrorHas(t, err, fault)
	}
}

func TestALoneWorldWithNoRoomForTheInstancesCacheIsInstalledWithAWarning(t *testing.T) {
	t.Parallel()
	for cacheMB, warned := range map[string]bool{"256": false, "512": true} {
		notes := run(t, "helm", "install", "kehai", chart, "--dry-run=client", "--set", "coordinator.cacheMB="+cacheMB)
		testenv.Equal(t, strings.Contains(notes, "WARNING: instances could run a coordinator out of memory"), warned)
	}
}

func TestEgressIsOpenToThePortsThatURLsImply(t *testing.T) {
	t.Parallel()
	const dns = "53/UDP 53/TCP 5353/UDP 5353/TCP "
	for _, c := range []struct{ nats, redis, level, want string }{
		{"wss://n", "redis+sentinel://a,b:5000/main", "https://l/a,b:7", "4222 443 6379 26379 5000 443"},
		{"ws://n, ws://m:81/", "rediss+sentinel://[::1]/main", "http://l:8000?a=:9", "4222 80 81 6379 26379 80 8000"},
		{"wss://n:8443", "redis+sentinel://a:5000/main", "https://u:1@l/a", "4222 8443 6379 5000 443"},
		{"tls://n,m:4333", "redis+cluster://a,b:7000", "http://l/a", "4222 4333 6379 7000 80"},
	} {
		values := fmt.Sprintf("{nats: {url: %q}, redis: {url: %q}, level: {url: %q}}", c.nats, c.redis, c.level)
		all := render(t, "--values", testenv.File(t, "values.yaml", values),
			"--set", "worldFile=world: a,level.source=url,level.sha256="+strings.Repeat("a", 64))
		var open []string
		for _, rule := range all.get(t, "NetworkPolicy", "kehai-coordinator").Spec.Egress {
			for _, p := range rule.Ports {
				open = append(open, fmt.Sprint(p.Port, "/", p.Protocol))
			}
		}
		testenv.Equal(t, strings.Join(open, " "), dns+strings.ReplaceAll(c.want, " ", "/TCP ")+"/TCP")
	}
}

// checkReferences checks what the API server doesn't: that each selector and
// name in a release leads somewhere.
func checkReferences(t *testing.T, all objects) {
	t.Helper()
	one := func(o *object, s selector) *object {
		t.Helper()
		found := all.selected(s)
		if len(found) != 1 || !maps.Equal(found[0].Metadata.Labels, o.Metadata.Labels) {
			t.Fatalf("%s %s selects %d workloads; want only its namesake", o.Kind, o.Metadata.Name, len(found))
		}
		return found[0]
	}
	for _, o := range all {
		switch o.Kind {
		case "StatefulSet":
			one(all.get(t, "Service", o.Spec.ServiceName), o.Spec.Selector)
			if pod := o.Spec.Template.Spec; pod.Security.FSGroup != pod.Security.Group {
				t.Errorf("%s could not write to its claim: %+v", o.Metadata.Name, pod.Security)
			}
			claimed := map[string]bool{}
			for _, v := range o.Spec.Template.Spec.Volumes {
				if v.Claim.Name != "" && (!v.Claim.ReadOnly || claimed[v.Claim.Name]) {
					t.Errorf("the claim %s is in two volumes, or fsGroup would change its files", v.Claim.Name)
				}
				claimed[v.Claim.Name] = true
			}
			fallthrough
		case "Deployment", "PodDisruptionBudget":
			one(o, o.Spec.Selector)
			for _, constraint := range o.Spec.Template.Spec.Spread {
				one(o, constraint.Selector)
			}
		case "Service":
			for _, p := range o.Spec.Ports {
				if one(o, o.Spec.Selector).containerPort(p.Target) == 0 {
					t.Errorf("Service %s leads to no port %q", o.Metadata.Name, p.Target)
				}
			}
		case "HorizontalPodAutoscaler":
			if all.get(t, o.Spec.ScaleTargetRef.Kind, o.Spec.ScaleTargetRef.Name).Spec.Replicas != 0 {
				t.Errorf("each upgrade would undo the autoscaler %s", o.Metadata.Name)
			}
		case "NetworkPolicy":
			one(o, o.Spec.PodSelector)
			for _, rule := range slices.Concat(o.Spec.Ingress, o.Spec.Egress) {
				for _, peer := range slices.Concat(rule.From, rule.To) {
					if peer.Pods != nil && len(all.selected(*peer.Pods)) == 0 {
						t.Errorf("NetworkPolicy %s has a peer that is no pod: %+v", o.Metadata.Name, *peer.Pods)
					}
				}
			}
		case "ServiceMonitor":
			scraped := slices.DeleteFunc(all.of("Service"), func(s *object) bool {
				return !o.Spec.Selector.matches(s.Metadata.Labels) || s.Spec.Ports[0].Name != o.Spec.Endpoints[0].Port
			})
			if len(scraped) != 3 {
				t.Errorf("the ServiceMonitor finds %d Services; want the three roles'", len(scraped))
			}
		}
	}
	for _, workload := range all.workloads() {
		checkTraffic(t, all, workload)
	}
}

// checkTraffic checks that the network policies let a workload reach each URL that it is given.
func checkTraffic(t *testing.T, all objects, from *object) {
	t.Helper()
	allow := func(rules []networkRule, other *object, number int) bool {
		return slices.ContainsFunc(rules, func(rule networkRule) bool {
			peers := slices.Concat(rule.From, rule.To)
			reaches := len(peers) == 0
			for _, peer := range peers {
				reaches = reaches || other != nil && peer.Pods != nil && peer.Pods.matches(other.Spec.Template.Metadata.Labels)
			}
			return reaches && slices.ContainsFunc(rule.Ports, func(p port) bool { return p.Port == number })
		})
	}
	for _, address := range urlsOf(from) {
		ok := true
		var to *object // nil: outside the release
		if !strings.Contains(address.host, ".") {
			to = all.get(t, "Deployment", address.host)
			ok = allow(all.get(t, "NetworkPolicy", address.host).Spec.Ingress, from, address.port)
		}
		egress := all.namesake(t, "NetworkPolicy", from).Spec.Egress
		if !ok || !allow(egress, to, address.port) || !allow(egress, nil, 53) {
			t.Errorf("the network policies keep %s from %v", from.Metadata.Name, address)
		}
	}
}

type address struct {
	host string
	port int
}

// urlsOf returns where the URLs in a workload lead. Only https ones may lack a port.
func urlsOf(workload *object) (addresses []address) {
	for _, match := range regexp.MustCompile(`://([a-z0-9.-]+)(?::([0-9]+))?`).FindAllStringSubmatch(workload.text, -1) {
		number, _ := strconv.Atoi(match[2])
		addresses = append(addresses, address{match[1], cmp.Or(number, 443)})
	}
	return addresses
}

package deployments

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

// An object has the fields that the tests read, of any kind of Kubernetes object.
type object struct {
	Kind     string            `json:"kind"`
	Metadata metadata          `json:"metadata"`
	Data     map[string]string `json:"data"`
	Spec     struct {
		Replicas       int                           `json:"replicas"`
		Selector       selector                      `json:"selector"`
		PodSelector    selector                      `json:"podSelector"`
		Template       podTemplate                   `json:"template"`
		Claims         []struct{ Metadata metadata } `json:"volumeClaimTemplates"`
		ServiceName    string                        `json:"serviceName"`
		ScaleTargetRef struct{ Kind, Name string }   `json:"scaleTargetRef"`
		Ports          []port                        `json:"ports"`
		Endpoints      []struct{ Port string }       `json:"endpoints"`
		Ingress        []networkRule                 `json:"ingress"`
		Egress         []networkRule                 `json:"egress"`
	} `json:"spec"`
	text string
}

type metadata struct {
	Name   string
	Labels map[string]string
}

type podTemplate struct {
	Metadata metadata
	Spec     struct {
		Security struct {
			Group   int `json:"runAsGroup"`
			FSGroup int `json:"fsGroup"`
		} `json:"securityContext"`
		ServiceLinks   *bool       `json:"enableServiceLinks"`
		InitContainers []container `json:"initContainers"`
		Containers     []container `json:"containers"`
		Volumes        []volume    `json:"volumes"`
		Spread         []struct {
			Selector selector `json:"labelSelector"`
		} `json:"topologySpreadConstraints"`
	}
}

type container struct {
	Name, Image   string
	Command, Args []string
	Env           []variable
	Ports         []port
	Mounts        []mount `json:"volumeMounts"`
	Startup       *probe  `json:"startupProbe"`
	Liveness      *probe  `json:"livenessProbe"`
	Readiness     *probe  `json:"readinessProbe"`
}

type mount struct {
	Name    string
	Path    string `json:"mountPath"`
	SubPath string `json:"subPath"`
}

type variable struct {
	Name, Value string
	From        struct {
		Secret struct{ Name, Key string } `json:"secretKeyRef"`
	} `json:"valueFrom"`
}

type port struct {
	Name      string
	Protocol  string
	Port      int
	Container int    `json:"containerPort"`
	Target    string `json:"targetPort"`
}

type probe struct {
	HTTP struct{ Path, Port string } `json:"httpGet"`
	TCP  struct{ Port string }       `json:"tcpSocket"`
}

type volume struct {
	Name      string
	ConfigMap struct{ Name string } `json:"configMap"`
	Claim     struct {
		Name     string `json:"claimName"`
		ReadOnly bool   `json:"readOnly"`
	} `json:"persistentVolumeClaim"`
	Projected struct {
		Sources []struct {
			Secret struct {
				Name  string
				Items []struct{ Key, Path string }
			}
		}
	}
}

type networkRule struct {
	From, To []struct {
		Pods *selector `json:"podSelector"`
	}
	Ports []port
}

type selector struct {
	Labels      map[string]string `json:"matchLabels"`
	Expressions []struct {
		Key, Operator string
		Values        []string
	} `json:"matchExpressions"`
}

// UnmarshalYAML also reads a Service's selector, which is only labels.
func (s *selector) UnmarshalYAML(unmarshal func(any) error) error {
	type full selector
	if err := unmarshal((*full)(s)); err != nil || s.Labels != nil || s.Expressions != nil {
		return err
	}
	return unmarshal(&s.Labels)
}

func (s *selector) matches(labels map[string]string) bool {
	for key, value := range s.Labels {
		if labels[key] != value {
			return false
		}
	}
	for _, e := range s.Expressions {
		if e.Operator != "In" || !slices.Contains(e.Values, labels[e.Key]) {
			return false
		}
	}
	return true
}

type objects []*object

func parseObjects(t *testing.T, text string) (all objects) {
	t.Helper()
	for document := range strings.SplitSeq("\n"+text, "\n---\n") {
		o := &object{text: document + "\n"}
		testenv.Check(t, yaml.Unmarshal([]byte(document), o))
		if o.Kind != "" {
			all = append(all, o)
		}
	}
	return all
}

func (all objects) of(kinds ...string) objects {
	return slices.DeleteFunc(slices.Clone(all), func(o *object) bool { return !slices.Contains(kinds, o.Kind) })
}

func (all objects) get(t *testing.T, kind, name string) *object {
	t.Helper()
	for _, o := range all.of(kind) {
		if o.Metadata.Name == name {
			return o
		}
	}
	t.Fatalf("there is no %s named %s", kind, name)
	return nil
}

func (all objects) workloads() objects { return all.of("Deployment", "StatefulSet", "Job") }

// namesake returns the object of a kind that belongs to the same component as o.
func (all objects) namesake(t *testing.T, kind string, o *object) *object {
	t.Helper()
	for _, other := range all.of(kind) {
		if maps.Equal(other.Metadata.Labels, o.Metadata.Labels) {
			return other
		}
	}
	t.Fatalf("%s has no %s", o.Metadata.Name, kind)
	return nil
}

// selected returns the workloads whose pods a selector matches.
func (all objects) selected(s selector) objects {
	return slices.DeleteFunc(all.workloads(), func(o *object) bool { return !s.matches(o.Spec.Template.Metadata.Labels) })
}

// containerPort returns the number of a workload's named port, or 0.
func (o *object) containerPort(name string) int {
	for _, p := range o.Spec.Template.Spec.Containers[0].Ports {
		if p.Name == name {
			return p.Container
		}
	}
	return 0
}

package viewer

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// maxControls is how many controls may be under way. One more is refused.
	maxControls     = 4
	maxControlBytes = 1 << 10
	controlTimeout  = 10 * time.Second
)

// Controls change the demo's world. They must be safe for concurrent use.
type Controls interface {
	// DropThreat puts a short-lived danger at a point in the level's own axes.
	DropThreat(ctx context.Context, at msg.Point) error
	SetGate(ctx context.Context, name string, shut bool) error
}

// Propagators are those of a cluster in this process, counted from 0.
type Propagators interface {
	// Propagators reports which are running.
	Propagators() []bool
	SetPropagator(i int, running bool) error
}

// A control is one press of a button. It has one of Threat, Gate and Propagator.
type control struct {
	Threat     *msg.Point `json:"threat"`
	Gate       string     `json:"gate"`
	Shut       bool       `json:"shut"`
	Propagator *int       `json:"propagator"`
	Running    bool       `json:"running"`
}

func (v *Viewer) serveControl(w http.ResponseWriter, r *http.Request) {
	if v.options.Controls == nil {
		http.Error(w, "This viewer is read-only.", http.StatusForbidden)
		return
	}
	var c control
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxControlBytes)).Decode(&c)
	if err == nil {
		select {
		case v.controlling <- struct{}{}:
			defer func() { <-v.controlling }()
			err = v.apply(r.Context(), c)
		default:
			http.Error(w, "Earlier changes are still under way.", http.StatusTooManyRequests)
			return
		}
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func (v *Viewer) apply(ctx context.Context, c control) error {
	ctx, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	switch o := v.options; {
	case c.Threat != nil:
		return o.Controls.DropThreat(ctx, *c.Threat)
	case c.Gate != "":
		return o.Controls.SetGate(ctx, c.Gate, c.Shut)
	case c.Propagator != nil && o.Propagators != nil:
		return o.Propagators.SetPropagator(*c.Propagator, c.Running)
	}
	return errors.New("there is no such control")
}

package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestTheControlsWorkWhileTheBattleRuns(t *testing.T) {
	d, err := Start(t.Context(), Options{Field: theTown(t), NPCs: 8})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() {
		_, err := d.Run(ctx)
		ended <- err
	}()

	at := msg.Point{100, 0, 120}
	if err := errors.Join(d.Cluster.SetPropagator(0, false), d.DropThreat(ctx, at)); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, func() error {
		heat, err := d.client.Sample(ctx, []msg.SampleQuery{
			{Formula: "fire(all)", At: &at}, {Formula: "threat(all) / 2", At: &at},
			{Formula: "threat(enemies)", Asker: msg.Asker{Faction: "red"}, At: &at}, {Formula: "threat(enemies)", Asker: msg.Asker{Faction: "blue"}, At: &at},
		})
		if err != nil || slices.ContainsFunc(heat, func(a msg.SampleAnswer) bool { return a.Value < 0.9*threatStrength }) {
			return fmt.Errorf("where the threat fell: %+v, %w", heat, err)
		}
		return nil
	})
	testenv.Check(t, msg.FirstError(d.Order(ctx, []msg.Order{{ID: 1, To: at}, {ID: 2, Kind: msg.OrderStop}})))
	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

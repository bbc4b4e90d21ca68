package main

import "testing"

func TestAProfileIsSplitByWhatCanUseMoreCores(t *testing.T) {
	const rule = "-----------+-------------------------------------------------------\n"
	traces := "File: coordinator\n" + rule +
		"     1.50s   influence.addAVX512\n  internal/base/parallel.spread\n  internal/cluster/coordinator/core.(*Core).Step\n" + rule +
		"     100ms   internal/base/parallel.For\n  internal/cluster/coordinator/core.(*Core).Step\n" + rule +
		"     400ms   syscall.read\n  github.com/nats-io/nats%2ego.(*Conn).readLoop\n" + rule
	const want = "25.0% cannot use more cores: its loop 5.0%, NATS 20.0%, Redis 0.0%, other 0.0%"
	if got := splitTraces(traces).String(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

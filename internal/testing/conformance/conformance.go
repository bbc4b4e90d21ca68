// Package conformance holds every SDK to the cases in its cases folder, on real servers, and to the Go SDK's
// answers. README.md describes the cases, and what a driver must do.
package conformance

import (
	"os/exec"
	"sync"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

// A Driver is a program that makes one SDK's calls as it is told to.
type Driver struct {
	Name string
	// Command builds the program and returns what runs it. It skips the test if a tool is missing.
	Command func(t *testing.T) *exec.Cmd
}

// A transcript has one SDK's results, by case and step, without what may differ from run to run.
type transcript map[string][]any

// Run runs the drivers and the Go SDK's at once, each on servers of its own, and compares their results.
func Run(t *testing.T, drivers ...Driver) {
	scripts := testenv.Must(loadScripts())(t)
	drivers = append([]Driver{{Name: "go"}}, drivers...)
	transcripts := make([]transcript, len(drivers))
	// They mostly wait, so they are not held to one for each core, as parallel tests are.
	var running sync.WaitGroup
	for i, driver := range drivers {
		transcripts[i] = transcript{}
		running.Go(func() {
			t.Run(driver.Name, func(t *testing.T) { runScripts(t, driver, scripts, transcripts[i]) })
		})
	}
	running.Wait()
	for i, driver := range drivers[1:] {
		for _, s := range scripts {
			ours, theirs := transcripts[0][s.name], transcripts[i+1][s.name]
			for n := range min(len(ours), len(theirs)) {
				if err := compare(theirs[n], ours[n], ""); err != nil {
					t.Errorf("%s: %s differs from go: %v", s.place(n), driver.Name, err)
				}
			}
		}
	}
}

func runScripts(t *testing.T, driver Driver, scripts []*script, results transcript) {
	pipe := startDriver(t, driver)
	for _, s := range scripts {
		t.Run(s.name, func(t *testing.T) {
			if testing.Short() && s.Cluster != (clusterOptions{}) {
				t.Skip("a short run keeps to the plain cluster")
			}
			r := &runner{t: t, driver: pipe, cluster: startCluster(t, s.Cluster), ticks: map[string]float64{}, saved: map[string]any{}}
			defer r.closeHandles()
			for n := range s.Steps {
				result, err := r.run(&s.Steps[n])
				if err != nil {
					t.Fatalf("%s: %v", s.place(n), err)
				}
				results[s.name] = append(results[s.name], result)
			}
			testenv.Check(t, r.cluster.proxy.checkSpent())
		})
	}
}

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime/pprof"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
)

// profile saves a service's CPU profile over the measured time, and then its heap.
func (b *bench) profile(ctx context.Context, p *testcluster.Process, dir string) error {
	base, file := "http://"+p.Addr+"/debug/pprof/", filepath.Join(dir, p.Name)
	seconds := max(1, int(b.Duration.Seconds()))
	if err := download(ctx, fmt.Sprint(base, "profile?seconds=", seconds), file+".cpu.pprof"); err != nil {
		return err
	}
	return download(ctx, base+"heap", file+".heap.pprof")
}

// profileSelf saves the generator's CPU profile over the measured time.
func (b *bench) profileSelf(ctx context.Context, dir string) error {
	var profile bytes.Buffer
	if err := pprof.StartCPUProfile(&profile); err != nil {
		return err
	}
	sleep.For(ctx, b.Duration)
	pprof.StopCPUProfile()
	return os.WriteFile(filepath.Join(dir, generator+".cpu.pprof"), profile.Bytes(), 0o644)
}

func download(ctx context.Context, url, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s: %.200s", url, response.Status, body)
	}
	return os.WriteFile(path, body, 0o644)
}

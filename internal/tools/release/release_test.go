package release

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The tests under deployments build a whole release for this machine, and run it.

func TestAZipUnpacksIntoOneFolder(t *testing.T) {
	packed, err := pack("kehai_v1", "windows", []file{{"kehai.exe", 0o755, []byte("program")}})
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed.data), int64(len(packed.data)))
	if err != nil {
		t.Fatal(err)
	}
	if data, err := fs.ReadFile(archive, "kehai_v1/kehai.exe"); err != nil || string(data) != "program" || packed.path != "kehai_v1.zip" {
		t.Errorf("%s holds %q (%v)", packed.path, data, err)
	}
}

func TestBadOptionsWriteNothing(t *testing.T) {
	for fault, o := range map[string]Options{
		"--version":      {Version: "v1 beta", Platforms: []string{"linux/amd64"}},
		"--platform":     {Version: "v1", Platforms: []string{"linux/amd64", "arm64"}},
		"--sdk ":         {Version: "v1", SDKs: []string{"java"}},
		"--sdk-platform": {Version: "v1", SDKs: []string{"cpp"}, SDKPlatforms: []string{"plan9/386"}},
	} {
		o.Out = filepath.Join(t.TempDir(), "dist")
		if err := Build(t.Context(), o, func(string) {}); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("%+v: %v; want an error about %s", o, err, fault)
		}
		if _, err := os.Stat(o.Out); err == nil {
			t.Errorf("%+v: the folder was made", o)
		}
	}
}

func TestPackagesGetASemanticVersion(t *testing.T) {
	for version, want := range map[string]string{
		"v1.2.3": "1.2.3", "1.2.3-rc.1": "1.2.3-rc.1", "v1.2.3-4-g0abc-dirty": "1.2.3-4-g0abc-dirty",
		"0123abc": "0.0.0-v0123abc", "v1.2": "0.0.0-v1-2", "night_ly+5": "0.0.0-vnight-ly-5",
	} {
		if got := semanticVersion(version); got != want {
			t.Errorf("%s becomes %s, want %s", version, got, want)
		}
	}
}

package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world/config"
)

var codeBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")

// gameOf returns the blocks of a page's game loop, by language.
func gameOf(t *testing.T, page string) map[string]string {
	_, section, _ := strings.Cut(string(testenv.Must(os.ReadFile("../../docs/"+page))(t)), "\n## A game loop\n")
	section, _, _ = strings.Cut(section, "\n## ")
	blocks := map[string]string{}
	for _, match := range codeBlock.FindAllStringSubmatch(section, -1) {
		blocks[match[1]] = match[2]
	}
	return blocks
}

// Each page's own commands build its game, and run it in-process. The last is then run against a cluster.
func TestTheGameLoopsOfTheDocs(t *testing.T) {
	t.Parallel()
	for page, game := range map[string]struct {
		needs    []string
		files    map[string]string // by the language of their block
		building int               // how many of the commands do not run the game
	}{
		"sdk-c.md":      {[]string{"cc"}, map[string]string{"c": "game.c"}, 1},
		"sdk-cpp.md":    {[]string{"c++", "cmake", "make"}, map[string]string{"cpp": "game.cpp", "cmake": "CMakeLists.txt"}, 2},
		"sdk-csharp.md": {[]string{"dotnet", "mono"}, map[string]string{"csharp": "game.cs", "xml": "game.csproj"}, 1},
	} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			p, blocks, dir := packages(t, game.needs...), gameOf(t, page), t.TempDir()
			testenv.Check(t, os.CopyFS(filepath.Join(dir, "sample"), os.DirFS(filepath.Join(p.Prefix(), "sample"))))
			for language, name := range game.files {
				testenv.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(blocks[language]), 0o644))
			}
			cfg := testenv.Must(config.Load(filepath.Join(dir, "sample", "town.yaml"), ""))(t)
			shell := func(command string) string {
				cmd := exec.CommandContext(t.Context(), "timeout", "300", "sh", "-c", command)
				cmd.Dir, cmd.Env = dir, append(os.Environ(), "KEHAI="+p.Prefix(), "DIST="+string(p), "CXXFLAGS=-fno-exceptions -fno-rtti")
				return output(t, cmd)
			}
			commands := strings.Split(strings.TrimSpace(blocks["sh"]), "\n")
			for _, command := range commands[:game.building] {
				shell(command)
			}
			for _, command := range commands[game.building:] {
				testenv.Equal(t, shell(command), blocks["text"])
			}
			cluster := testenv.Must(standalone.Start(t.Context(), standalone.Options{World: cfg}))(t)
			defer cluster.Close()
			testenv.Equal(t, shell(commands[len(commands)-1]+" "+cluster.NATS().URL), blocks["text"])
		})
	}
}

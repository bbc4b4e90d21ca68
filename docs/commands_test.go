package docs

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/tools/cli"
)

// Even a command that is not run must parse, and name flags, packages and tests that exist.
func TestEveryCommandIsWellFormed(t *testing.T) {
	for _, p := range manual(t) {
		for _, b := range p.blocks {
			if b.language == "sh" {
				if err := checkCommands(t, b.text); err != nil {
					t.Errorf("%s: %v", b.where, err)
				}
			}
		}
		for _, code := range spans(p.prose) {
			var err error
			if strings.HasPrefix(code, "kehai ") {
				err = checkMention(t, strings.Fields(code)[1:])
			} else if strings.Contains(code, "go test ./") || strings.Contains(code, "go run ./") {
				err = checkCommands(t, code)
			}
			if err != nil {
				t.Errorf("%s: `%s`: %v", p.path, code, err)
			}
		}
	}
}

func TestMistakenCommandsAreFound(t *testing.T) {
	for commands, want := range map[string]string{
		"kubectl exec pod -- kehai status --wach": "--wach",
		"go run ./cmd/kehai load --npcs many":     "many",
		"go run ./bench/none":                     "bench/none",
		"go test ./docs -run 'Link|NoSuchTest'":   "NoSuchTest",
		"go test ./docs -run NONE -bench Link":    "Link",
	} {
		testenv.ErrorHas(t, checkCommands(t, commands), want)
	}
	testenv.ErrorHas(t, checkMention(t, []string{"render", "--geom"}), "--geom")
	testenv.ErrorHas(t, checkMention(t, []string{"instance", "make"}), "make")
}

func checkCommands(t *testing.T, commands string) error {
	file, err := parseShell(commands)
	if err != nil {
		return err
	}
	words := &expand.Config{CmdSubst: func(io.Writer, *syntax.CmdSubst) error { return nil }}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			args, err := expand.Fields(words, call.Args...)
			if err == nil {
				err = checkCommand(t, args)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func checkCommand(t *testing.T, args []string) error {
	if len(args) > 0 && args[0] == "kubectl" && slices.Contains(args, "--") {
		args = args[slices.Index(args, "--")+1:]
	}
	switch {
	case len(args) > 0 && args[0] == "kehai":
		_, err := help(t, args[1:])
		return err
	case len(args) < 3 || args[0] != "go":
		return nil
	case args[1] == "run" && args[2] == "./cmd/kehai":
		return checkCommand(t, append([]string{"kehai"}, args[3:]...))
	}
	return checkGoCommand(t, args[1:])
}

// helps has what help has returned, since many pages mention one command.
var helps = map[string]string{}

// help parses kehai's arguments, and runs nothing.
func help(t *testing.T, args []string) (string, error) {
	line := strings.Join(args, " ")
	if helps[line] == "" {
		var out, usage strings.Builder
		if cli.Main(t.Context(), append(slices.Clone(args), "--help"), &out, &usage) != 0 {
			return "", fmt.Errorf("kehai %s: %s", line, usage.String())
		}
		helps[line] = out.String()
	}
	return helps[line], nil
}

var commandWord = regexp.MustCompile(`^[a-z]+$`)

// checkMention is for a command in prose, whose flags may lack their values.
func checkMention(t *testing.T, args []string) error {
	n := 0
	for n < len(args) && commandWord.MatchString(args[n]) {
		n++
	}
	text, err := help(t, args[:n])
	for _, arg := range args[n:] {
		flag, _, _ := strings.Cut(arg, "=")
		if name, isFlag := strings.CutPrefix(flag, "--"); err == nil && isFlag && !regexp.MustCompile(`--(\[no-\])?`+name+`[=\s]`).MatchString(text) {
			err = fmt.Errorf("there is no flag %s", flag)
		}
	}
	return err
}

// checkGoCommand checks that its packages exist, and that each part of -run and -bench matches something in them.
func checkGoCommand(t *testing.T, args []string) error {
	var tests []byte
	for _, arg := range args {
		if !strings.HasPrefix(arg, "./") {
			continue
		}
		dir := filepath.Join(testenv.Root(t), strings.TrimSuffix(arg, "..."))
		if _, err := os.Stat(dir); err != nil {
			return err
		}
		for _, file := range testenv.Must(filepath.Glob(filepath.Join(dir, "*_test.go")))(t) {
			tests = append(tests, testenv.Must(os.ReadFile(file))(t)...)
		}
		if args[0] == "run" {
			return nil // the rest are the program's own
		}
	}
	for flag, prefix := range map[string]string{"-run": "Test", "-bench": "Benchmark"} {
		i := slices.Index(args[:len(args)-1], flag)
		if i < 0 || args[i+1] == "^$" || args[i+1] == "NONE" {
			continue
		}
		for part := range strings.SplitSeq(args[i+1], "|") {
			if !regexp.MustCompile(`(?m)^func ` + prefix + `\w*` + strings.TrimPrefix(part, prefix)).Match(tests) {
				return fmt.Errorf("%s %s matches nothing", flag, part)
			}
		}
	}
	return nil
}

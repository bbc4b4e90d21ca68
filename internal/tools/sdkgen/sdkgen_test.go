package sdkgen

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

var update = flag.Bool("update", false, "rewrite the generated files")

func TestGeneratedFilesAreCurrent(t *testing.T) {
	root := testenv.Root(t)
	for _, file := range testenv.Must(Generate(root))(t) {
		path := filepath.Join(root, filepath.FromSlash(file.Path))
		if old, _ := os.ReadFile(path); bytes.Equal(old, file.Bytes()) {
			continue
		}
		if !*update {
			t.Errorf("%s is stale: run go test ./internal/tools/sdkgen -update", file.Path)
			continue
		}
		testenv.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		testenv.Check(t, os.WriteFile(path, file.Bytes(), 0o644))
	}
}

func load(t *testing.T, source string) (*Model, error) {
	t.Helper()
	return Load(filepath.Dir(testenv.File(t, "msg.go", "package msg\n"+source)))
}

func TestModel(t *testing.T) {
	m := testenv.Must(load(t, `
// MaxRows is a limit.
const MaxRows = 1 << 4
const Share = 0.1
type ID uint64
type DoorState uint8
const (
	DoorOpen DoorState = iota
	DoorHalfShut // it creaks
)
var doorStateNames = []string{"open", "half_shut"}
// A Door opens.
type Door struct {
	Stamp
	// Keys open it.
	Keys  map[string]*ID "msgpack:\"keys,omitempty\" json:\"keys,omitempty\""
	State DoorState      "msgpack:\"state\" json:\"state\""
}
type Stamp struct { Tick int "msgpack:\"tick\" json:\"tick\"" }
type Page[T Door | Stamp] struct { Items []T "msgpack:\"items\"" }
type Request[Q any] struct { Queries []Q "msgpack:\"queries\"" }
`))(t)
	var names []string
	for _, s := range m.Structs {
		names = append(names, s.Name)
	}
	testenv.Equal(t, names, []string{"Stamp", "Door", "DoorPage", "StampPage"})
	testenv.Equal(t, m.Consts, []Const{{"MaxRows", "MaxRows is a limit.", "16", true}, {"Share", "", "0.1", false}})
	testenv.Equal(t, m.Enums[0].Values[1], Value{Name: "DoorHalfShut", Short: "HalfShut", Doc: "it creaks", Text: "half_shut", Number: 1})
	stamp := m.Struct("Stamp")
	testenv.Equal(t, *m.Struct("Door"), Struct{Name: "Door", Doc: "A Door opens.", Public: true, Wire: true, Embeds: []*Struct{stamp}, Fields: []Field{
		{Name: "Tick", Key: "tick", JSON: "tick", Type: &Type{Kind: Int}, Embedded: stamp},
		{
			Name: "Keys", Doc: "Keys open it.", Key: "keys", JSON: "keys", OmitEmpty: true,
			Type: &Type{Kind: Map, Elem: &Type{Kind: Optional, Elem: &Type{Kind: Uint64, Alias: "ID"}}},
		},
		{Name: "State", Key: "state", JSON: "state", Type: &Type{Kind: EnumRef, Enum: m.Enums[0]}},
	}})
	if reached := m.Reach("DoorPage"); m.Struct("DoorPage").Public || !slices.Equal(reached, m.Structs[1:3]) {
		t.Errorf("DoorPage is public, or reaches %v", reached)
	}
}

func TestATypeThatSDKsLackIsRefused(t *testing.T) {
	_, err := load(t, "type Door struct { Opened chan int }")
	testenv.ErrorHas(t, err, "msg.go:2", "no type for chan int")
}

func TestNames(t *testing.T) {
	for name, want := range map[string][3]string{
		"TTLMS": {"ttl_ms", "TtlMs", "ttlMs"}, "NoLinkID": {"no_link_id", "NoLinkId", "noLinkId"},
		"IDs": {"ids", "Ids", "ids"}, "CPUSeconds": {"cpu_seconds", "CpuSeconds", "cpuSeconds"}, "V": {"v", "V", "v"},
	} {
		testenv.Equal(t, [3]string{Snake(name), Pascal(name), Camel(name)}, want)
	}
}

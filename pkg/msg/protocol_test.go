package msg_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	protocolPage = "../../docs/protocol.md"
	goldenMark   = "<!-- goldens -->\n"
)

var update = flag.Bool("update", false, "rewrite the golden messages in docs/protocol.md")

type golden struct {
	title   string
	message any
}

func goldens() []golden {
	upsert, _ := batch.Pack([]msg.Agent{
		{ID: 1, At: msg.Point{10, 0, -2.5}, Faction: "red", Profile: "soldier"},
		{ID: 2, At: msg.Point{4, 0, 8}, Faction: "bleu", Profile: "soldier", Facing: 90},
	}, 0)
	upsert.Op, upsert.Owner, upsert.Session, upsert.Seq, upsert.Tick = msg.OpUpsert, "game-7f3a", 1700000000000, 1, 40
	asker, stamp := msg.Asker{Agent: new(msg.AgentID(1))}, msg.Stamp{Tick: 41, AgeMS: 12.5}
	return []golden{
		{"A hello", &msg.Update{V: 1, Op: msg.OpHello, Owner: "game-7f3a"}},
		{"Its reply", &msg.UpdateReply{V: 1, Tick: 40, Lineage: "c41d", Session: 1700000000000, OwnerTimeoutMS: 10000}},
		{"An upsert of agent 1 at (10, 0, -2.5), and agent 2 at (4, 0, 8) facing 90", &upsert},
		{"Its reply, which refuses the second row", &msg.UpdateReply{V: 1, Tick: 41, Lineage: "c41d", Refused: []msg.RowGroup{
			{Code: msg.CodeUnknownName, Message: `unknown faction "bleu"`, Rows: []byte{1, 0, 0, 0}},
		}}},
		{"A request for a path", &msg.Request[msg.PathQuery]{V: 1, TimeoutMS: 500, Queries: []msg.PathQuery{
			{Fresh: msg.Fresh{MinTick: 41}, Asker: asker, To: msg.Point{13, 0, 1.5}, Route: "careful"},
		}}},
		{"Its response", &msg.Response[msg.PathAnswer]{V: 1, Answers: []msg.PathAnswer{
			{Stamp: stamp, Status: msg.PathComplete, Points: []msg.Point{{10, 0, -2.5}, {13, 0, 1.5}}, Length: 5, Cost: 5, Micros: 20},
		}}},
		{"A request for the safest spot", &msg.Request[msg.BestQuery]{V: 1, Queries: []msg.BestQuery{
			{Asker: asker, Formula: "threat(enemies)", Radius: 20, Lowest: true},
		}}},
		{"A response that refuses it", &msg.Response[msg.BestAnswer]{V: 1, Error: msg.Errorf(msg.CodeOverloaded, "too many queries are waiting")}},
	}
}

// asJSON shows the next msgpack value as the library reads it, with keys in their order.
func asJSON(t *testing.T, d *msgpack.Decoder) string {
	var parts []string
	if code, _ := d.PeekCode(); code >= 0x80 && code <= 0x8f {
		for n, _ := d.DecodeMapLen(); n > 0; n-- {
			parts = append(parts, asJSON(t, d)+": "+asJSON(t, d))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	} else if code >= 0x90 && code <= 0x9f {
		for n, _ := d.DecodeArrayLen(); n > 0; n-- {
			parts = append(parts, asJSON(t, d))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	value, err := d.DecodeInterface()
	if err != nil {
		t.Fatal(err)
	}
	if data, ok := value.([]byte); ok {
		value = "0x" + hex.EncodeToString(data)
	}
	text, _ := json.Marshal(value)
	return string(text)
}

func TestTheGoldenMessagesAreTrue(t *testing.T) {
	var want strings.Builder
	lines := regexp.MustCompile(`.{1,96}`)
	for _, g := range goldens() {
		data := encode(t, g.message)
		if err := msg.Decode(data, another(g.message)); err != nil {
			t.Errorf("%s: %v", g.title, err)
		}
		fmt.Fprintf(&want, "\n%s:\n\n```\n%s\n\n%s\n```\n", g.title, asJSON(t, msgpack.NewDecoder(bytes.NewReader(data))),
			strings.Join(lines.FindAllString(hex.EncodeToString(data), -1), "\n"))
	}
	prose, got, _ := strings.Cut(readPage(t), goldenMark)
	if *update {
		if err := os.WriteFile(protocolPage, []byte(prose+goldenMark+want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if got != want.String() {
		t.Errorf("the wire format has changed. If old clients will still work, run this test with -update. The messages are now:\n%s", &want)
	}
}

func readPage(t *testing.T) string {
	page, err := os.ReadFile(protocolPage)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestThePageNamesEveryKeyAndConstant(t *testing.T) {
	page := readPage(t)
	files, _ := filepath.Glob("*.go")
	key, found := regexp.MustCompile(`msgpack:"(\w+)`), 0
	need := func(word string) {
		if found++; !regexp.MustCompile("[`.]" + word + "`").MatchString(page) {
			t.Errorf("docs/protocol.md does not mention `%s`", word)
		}
	}
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.Field:
				if node.Tag != nil && key.MatchString(node.Tag.Value) {
					need(key.FindStringSubmatch(node.Tag.Value)[1])
				}
			case *ast.ValueSpec: // codes, operations, statuses and the like
				if node.Type != nil && len(node.Values) == 1 {
					if value, ok := node.Values[0].(*ast.BasicLit); ok && value.Kind == token.STRING {
						need(strings.Trim(value.Value, `"`))
					}
				}
			}
		}
	}
	if found < 100 {
		t.Errorf("found only %d keys and constants", found)
	}
}

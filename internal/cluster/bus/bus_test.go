package bus_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/embedded"
	"github.com/kehai-mesh/kehai/internal/protocol/natsconn"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

const secret = "hunter2"

// must ends the test binary on an error in setting a test up.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func start(t *testing.T, addr string, options *server.Options) *embedded.Server {
	t.Helper()
	s, err := embedded.NATSWith(addr, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func file(t *testing.T, content []byte) string {
	t.Helper()
	return testenv.File(t, "file", string(content))
}

func connect(t *testing.T, o bus.Options) (*natsconn.Conn, *observer.ObservedLogs) {
	t.Helper()
	core, logs := observer.New(zap.DebugLevel)
	conn, err := bus.Connect(o, "test", zap.New(core))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn, logs
}

func awaitStatus(t *testing.T, conn *natsconn.Conn, connected bool) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if got := conn.IsConnected(); got != connected {
			return fmt.Errorf("connected is %v: %w", got, conn.LastError())
		}
		return nil
	})
}

// checkAccess shows that good is let in, that bad is not and says so, and that neither logs a secret.
func checkAccess(t *testing.T, good, bad bus.Options) {
	t.Helper()
	admitted, goodLogs := connect(t, good)
	awaitStatus(t, admitted, true)
	refused, badLogs := connect(t, bad)
	testenv.Eventually(t, func() error {
		if badLogs.FilterLevelExact(zap.WarnLevel).Len() == 0 {
			return errors.New("the refusal is not logged")
		}
		return nil
	})
	if refused.IsConnected() || refused.IsClosed() {
		t.Errorf("the refused connection is %v", refused.LastError())
	}
	for _, entry := range append(goodLogs.All(), badLogs.All()...) {
		if line := fmt.Sprint(entry.Message, entry.ContextMap()); strings.Contains(line, secret) {
			t.Errorf("logged %s", line)
		}
	}
}

func TestToken(t *testing.T) {
	t.Parallel()
	url := start(t, "", &server.Options{Authorization: secret}).URL()
	checkAccess(t, bus.Options{URL: url, TokenFile: file(t, []byte(secret+"\r\n"))}, bus.Options{URL: url, Token: secret + "x"})
}

func TestPassword(t *testing.T) {
	t.Parallel()
	s := start(t, "", &server.Options{Username: "me", Password: secret})
	checkAccess(t, bus.Options{URL: s.URL(), User: "me", PasswordFile: file(t, []byte(secret+"\n"))}, bus.Options{URL: s.URL()})
	checkAccess(t, bus.Options{URL: "nats://me:" + secret + "@" + s.Addr()}, bus.Options{URL: "nats://you:" + secret + "@" + s.Addr()})
}

func TestCredentialsFile(t *testing.T) {
	t.Parallel()
	operator, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	accounts := &server.MemAccResolver{}
	if err := accounts.Store(must(account.PublicKey()), must(jwt.NewAccountClaims(must(account.PublicKey())).Encode(operator))); err != nil {
		t.Fatal(err)
	}
	url := start(t, "", &server.Options{TrustedKeys: []string{must(operator.PublicKey())}, AccountResolver: accounts}).URL()
	signedBy := func(issuer nkeys.KeyPair) bus.Options {
		token := must(jwt.NewUserClaims(must(user.PublicKey())).Encode(issuer))
		return bus.Options{URL: url, CredsFile: file(t, must(jwt.FormatUserConfig(token, must(user.Seed()))))}
	}
	checkAccess(t, signedBy(account), signedBy(must(nkeys.CreateAccount())))
}

func TestMutualTLS(t *testing.T) {
	t.Parallel()
	cert, key := testenv.Certificate(t)
	foreign, _ := testenv.Certificate(t)
	config := must(server.GenTLSConfig(&server.TLSConfigOpts{CertFile: cert, KeyFile: key, CaFile: cert, Verify: true}))
	url := start(t, "", &server.Options{TLSConfig: config, TLSVerify: true, TLSTimeout: 30}).URL()
	good := bus.Options{URL: url, CAFile: cert, CertFile: cert, KeyFile: key}
	checkAccess(t, good, bus.Options{URL: url, CAFile: cert})
	checkAccess(t, good, bus.Options{URL: url, CAFile: foreign, CertFile: cert, KeyFile: key})
}

func TestAnOutageReplaysNothingAndKeepsSubscriptions(t *testing.T) {
	t.Parallel()
	first := start(t, "", &server.Options{})
	early, _ := connect(t, bus.Options{URL: first.URL()})
	first.Close()
	awaitStatus(t, early, false)

	conn, _ := connect(t, bus.Options{URL: first.URL()}) // before its server starts
	news := make(chan string, 2)
	must(conn.Subscribe("news", "", natsconn.Backlog{Messages: -1, Bytes: -1}, func(m *nats.Msg) { news <- string(m.Data) }))
	if early.Publish("news", []byte("stale")) == nil {
		t.Error("a message was taken while NATS was away")
	}
	start(t, first.Addr(), &server.Options{})
	awaitStatus(t, early, true)
	awaitStatus(t, conn, true)
	if err := errors.Join(conn.FlushTimeout(time.Minute), early.Publish("news", []byte("fresh"))); err != nil {
		t.Fatal(err)
	}
	if got := <-news; got != "fresh" {
		t.Errorf("got %q", got)
	}
}

func TestMistakesShowAtOnceAndHideSecrets(t *testing.T) {
	t.Parallel()
	url, missing := start(t, "", &server.Options{}).URL(), filepath.Join(t.TempDir(), "missing")
	for _, c := range []struct {
		options bus.Options
		want    string
	}{
		{bus.Options{}, "--nats URL"},
		{bus.Options{URL: "nats://me:" + secret + "%zz@127.0.0.1:1"}, "percent-encoded"},
		{bus.Options{URL: "nats://me:1/" + secret + "@127.0.0.1:1"}, "percent-encoded"},
		{bus.Options{URL: "nats://" + secret + ",x@127.0.0.1:1"}, "percent-encoded"},
		{bus.Options{URL: "me:" + secret + "://@127.0.0.1:x"}, "not a NATS URL"},
		{bus.Options{URL: url, Token: secret, TokenFile: missing}, "not both"},
		{bus.Options{URL: url, TokenFile: file(t, []byte("\n"))}, "is empty"},
		{bus.Options{URL: url, Password: secret}, "--nats-user"},
		{bus.Options{URL: url, CredsFile: missing}, "--nats-creds"},
		{bus.Options{URL: url, CAFile: missing}, "missing"},
		{bus.Options{URL: url, CertFile: missing}, "give both"},
	} {
		_, err := bus.Connect(c.options, "test", nil)
		if text := fmt.Sprintf("%v %+v", err, c.options); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(text, secret) {
			t.Errorf("got %s; want %q", text, c.want)
		}
	}
}

func TestMayReply(t *testing.T) {
	for reply, want := range map[string]bool{
		"kehai.harbor.reply.abc.1": true, "_INBOX.abc": true, "": false,
		"kehai.harbor.update": false, "kehai.harbor.replyx.1": false, "kehai.other.reply.abc": false, "kehai.harbor.internal.reply.abc": false,
	} {
		if bus.MayReply("harbor", reply) != want {
			t.Errorf("%q: want %v", reply, want)
		}
	}
}

package bus

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/protocol/natsconn"
)

// Options say where NATS is and how to be let in. They are also flags, for a
// command to embed. A secret can come from a file or a variable, which unlike
// an argument are hidden from other users of the machine.
type Options struct {
	URL          string `name:"nats" env:"KEHAI_NATS" placeholder:"URL" group:"NATS" help:"The NATS server, such as nats://127.0.0.1:4222, or several with commas between."`
	CredsFile    string `name:"nats-creds" env:"KEHAI_NATS_CREDS" placeholder:"FILE" group:"NATS" help:"A credentials file: a user's JWT and seed."`
	Token        string `name:"nats-token" env:"KEHAI_NATS_TOKEN" placeholder:"TOKEN" group:"NATS" help:"A token. Prefer the variable or the file."`
	TokenFile    string `name:"nats-token-file" env:"KEHAI_NATS_TOKEN_FILE" placeholder:"FILE" group:"NATS" help:"A file that holds the token."`
	User         string `name:"nats-user" env:"KEHAI_NATS_USER" placeholder:"NAME" group:"NATS" help:"A user name."`
	Password     string `name:"nats-password" env:"KEHAI_NATS_PASSWORD" placeholder:"PASSWORD" group:"NATS" help:"The user's password. Prefer the variable or the file."`
	PasswordFile string `name:"nats-password-file" env:"KEHAI_NATS_PASSWORD_FILE" placeholder:"FILE" group:"NATS" help:"A file that holds the password."`
	CAFile       string `name:"nats-ca" env:"KEHAI_NATS_CA" placeholder:"FILE" group:"NATS" help:"Use TLS, and trust the authorities in this PEM file."`
	CertFile     string `name:"nats-cert" env:"KEHAI_NATS_CERT" placeholder:"FILE" group:"NATS" help:"Use TLS, and present this PEM certificate."`
	KeyFile      string `name:"nats-key" env:"KEHAI_NATS_KEY" placeholder:"FILE" group:"NATS" help:"The certificate's PEM key."`
}

// String returns the servers' addresses and no secret, so that printing Options is safe.
func (o Options) String() string { return natsconn.Redact(o.URL) }

// Access returns the nats.go options for o's credentials and TLS. It checks
// the URL and reads the files, so that a mistake shows at once.
func (o Options) Access() ([]nats.Option, error) {
	if o.URL == "" {
		return nil, errors.New("no NATS server: give --nats URL or set KEHAI_NATS")
	}
	if err := natsconn.CheckURLs(o.URL); err != nil {
		return nil, err
	}
	token, err := Secret("--nats-token", o.Token, o.TokenFile)
	if err != nil {
		return nil, err
	}
	password, err := Secret("--nats-password", o.Password, o.PasswordFile)
	if err != nil {
		return nil, err
	}
	if password != "" && o.User == "" {
		return nil, errors.New("a NATS password needs --nats-user")
	}
	options, err := o.secure()
	if err != nil {
		return nil, err
	}
	if token != "" {
		options = append(options, nats.Token(token))
	}
	if o.User != "" {
		options = append(options, nats.UserInfo(o.User, password))
	}
	if o.CredsFile != "" {
		if _, err := os.ReadFile(o.CredsFile); err != nil {
			return nil, fmt.Errorf("--nats-creds: %w", err)
		}
		options = append(options, nats.UserCredentials(o.CredsFile))
	}
	return options, nil
}

// secure returns the TLS options. nats.go reads the files again for each
// connection, so renewed certificates need no restart.
func (o Options) secure() ([]nats.Option, error) {
	var options []nats.Option
	if o.CAFile != "" {
		options = append(options, nats.RootCAs(o.CAFile))
	}
	if (o.CertFile == "") != (o.KeyFile == "") {
		return nil, errors.New("--nats-cert and --nats-key go together: give both")
	}
	if o.CertFile != "" {
		if _, err := tls.LoadX509KeyPair(o.CertFile, o.KeyFile); err != nil {
			return nil, fmt.Errorf("--nats-cert and --nats-key: %w", err)
		}
		options = append(options, nats.ClientCert(o.CertFile, o.KeyFile))
	}
	return options, nil
}

// Secret returns the value of the flag, or else the content of the file given
// by its -file twin, without the line ending that editors add.
func Secret(flag, value, file string) (string, error) {
	if file == "" {
		return value, nil
	}
	if value != "" {
		return "", fmt.Errorf("give %s or %s-file, not both", flag, flag)
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("%s-file: %w", flag, err)
	}
	secret := strings.TrimRight(strings.TrimPrefix(string(content), "\ufeff"), "\r\n")
	if secret == "" {
		return "", fmt.Errorf("%s-file: %s is empty", flag, file)
	}
	return secret, nil
}

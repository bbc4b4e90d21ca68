package cli

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type fetchCmd struct {
	Source  string        `arg:"" name:"url" help:"An http or https URL, or a file."`
	Output  string        `short:"o" required:"" placeholder:"LEVEL" help:"The file to write."`
	SHA256  string        `name:"sha256" placeholder:"HEX" help:"What sha256sum prints for the level. A URL needs it."`
	MaxMB   uint16        `name:"max-mb" default:"512" help:"Refuse a level larger than this, in MiB."`
	Timeout time.Duration `default:"10m" help:"How long a download may take."`
}

func (c *fetchCmd) Help() string {
	return "It is for containers, which have no other tools. Nothing is written unless the level is whole."
}

func (c *fetchCmd) Run(ctx context.Context, out *output) error {
	if sum, err := hex.DecodeString(c.SHA256); err != nil || len(sum) != sha256.Size && (c.SHA256 != "" || c.remote()) {
		return errors.New("--sha256 needs the 64 hex digits that sha256sum prints for the level")
	}
	data, err := c.read(ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", c.name(), err)
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(data))
	if c.SHA256 != "" && !strings.EqualFold(sum, c.SHA256) {
		return fmt.Errorf("%s: its SHA-256 is %s, not %s; it is another file, or damaged", c.name(), sum, c.SHA256)
	}
	level, err := graph.Decode(data)
	if err != nil {
		return fmt.Errorf("%s: %w", c.name(), err)
	}
	if err := level.Save(c.Output); err != nil {
		return err
	}
	return out.Result(map[string]string{"level": c.Output, "sha256": sum}, func(w io.Writer) {
		fmt.Fprintf(w, "level\t%s\nsha256\t%s\n", c.Output, sum)
	})
}

func (c *fetchCmd) remote() bool { return strings.Contains(c.Source, "://") }

// name returns the source without the parts of a URL that may be secret.
func (c *fetchCmd) name() string {
	if !c.remote() {
		return c.Source
	}
	u, err := url.Parse(c.Source)
	if err != nil {
		return "the URL"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

func (c *fetchCmd) read(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	source, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	limit := int64(c.MaxMB) << 20
	data, err := io.ReadAll(io.LimitReader(source, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%w: it is over %d MiB; raise --max-mb if it is the right file", msg.CodeLimit, c.MaxMB)
	}
	return data, err
}

// open's errors are unwrapped once, since the outermost repeats the whole source.
func (c *fetchCmd) open(ctx context.Context) (io.ReadCloser, error) {
	if !c.remote() {
		file, err := os.Open(c.Source)
		return file, errors.Unwrap(err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.Source, nil)
	if err != nil {
		return nil, errors.New("it is malformed; give one such as https://example.com/harbor.kehai")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("the server answered %q", response.Status), response.Body.Close())
	}
	return response.Body, nil
}

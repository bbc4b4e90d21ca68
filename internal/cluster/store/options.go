package store

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/input/flags"
)

// Options say how to reach Redis. They are command-line flags.
type Options struct {
	URL                  string `name:"redis" env:"KEHAI_REDIS" placeholder:"URL" group:"Redis" help:"Redis: redis://, rediss:// (TLS), or either with +sentinel or +cluster."`
	User                 string `name:"redis-user" env:"KEHAI_REDIS_USER" group:"Redis" help:"Redis ACL user."`
	Password             string `name:"redis-password" env:"KEHAI_REDIS_PASSWORD" group:"Redis" help:"Redis password. Give it by variable or file: other users can see flags."`
	PasswordFile         string `name:"redis-password-file" env:"KEHAI_REDIS_PASSWORD_FILE" placeholder:"FILE" group:"Redis" help:"File that holds the Redis password."`
	SentinelPassword     string `name:"redis-sentinel-password" env:"KEHAI_REDIS_SENTINEL_PASSWORD" group:"Redis" help:"The sentinels' own password."`
	SentinelPasswordFile string `name:"redis-sentinel-password-file" env:"KEHAI_REDIS_SENTINEL_PASSWORD_FILE" placeholder:"FILE" group:"Redis" help:"File that holds the sentinels' own password."`
	CA                   string `name:"redis-ca" env:"KEHAI_REDIS_CA" placeholder:"FILE" group:"Redis" help:"CA certificates to trust for Redis."`
	Cert                 string `name:"redis-cert" env:"KEHAI_REDIS_CERT" placeholder:"FILE" group:"Redis" help:"Client certificate for Redis."`
	Key                  string `name:"redis-key" env:"KEHAI_REDIS_KEY" placeholder:"FILE" group:"Redis" help:"Key of the client certificate."`
}

// CheckFlags refuses a flag that the URL leaves unused.
func (o Options) CheckFlags(given flags.Given) error {
	return given.RefuseIf(!strings.Contains(o.URL, "+sentinel://"), "unless --redis starts with redis+sentinel://", "redis-sentinel-*")
}

// errURL doesn't quote the URL, which may hold a password.
var errURL = errors.New("--redis must be like redis://HOST:6379/0, redis+sentinel://HOST:26379,HOST:26379/MASTER " +
	"or redis+cluster://HOST:6379,HOST:6379, with rediss for TLS")

func init() { redis.SetLogger(quiet{}) }

// quiet keeps go-redis from writing to standard error: its failures come back
// as errors, and are logged as those.
type quiet struct{}

func (quiet) Printf(context.Context, string, ...any) {}

func (o Options) client() (redis.UniversalClient, error) {
	u, topology, err := o.universal()
	if err != nil {
		return nil, err
	}
	// A command whose reply was lost must not run again unseen, so go-redis
	// doesn't retry, and each call's context is its only time limit.
	u.MaxRetries, u.DialerRetries = -1, 1
	u.ContextTimeoutEnabled, u.ReadTimeout, u.WriteTimeout, u.DialTimeout = true, -1, -1, time.Second
	u.PoolSize, u.DisableIdentity, u.Protocol = 8, true, 2
	u.ReadBufferSize, u.WriteBufferSize = 256<<10, 256<<10
	u.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	switch topology {
	case "sentinel":
		return newSentinelClient(u.Failover()), nil
	case "cluster":
		return newClusterClient(u.Cluster()), nil
	default:
		return redis.NewClient(u.Simple()), nil
	}
}

// universal reads the URL and the secrets.
func (o Options) universal() (u *redis.UniversalOptions, topology string, err error) {
	scheme, rest, found := strings.Cut(o.URL, "://")
	scheme, topology, _ = strings.Cut(scheme, "+")
	if !found || scheme != "redis" && scheme != "rediss" {
		return nil, "", errURL
	}
	at := strings.LastIndex(rest, "@") + 1
	hosts, path, _ := strings.Cut(rest[at:], "/")
	u = new(redis.UniversalOptions)
	port := ":6379"
	if topology == "sentinel" {
		u.MasterName, path, _ = strings.Cut(path, "/")
		port = ":26379"
	}
	for host := range strings.SplitSeq(hosts, ",") {
		if strings.LastIndex(host, ":") <= strings.LastIndex(host, "]") {
			host += port
		}
		parsed, err := url.Parse("redis://" + rest[:at] + host + "/" + path)
		if err != nil || parsed.Hostname() == "" || parsed.RawQuery != "" {
			return nil, "", errURL
		}
		one, err := redis.ParseURL(parsed.String())
		if err != nil {
			return nil, "", errURL
		}
		u.Addrs, u.Username, u.Password, u.DB = append(u.Addrs, one.Addr), one.Username, one.Password, one.DB
	}
	valid := topology == "" && len(u.Addrs) == 1 || topology == "sentinel" && u.MasterName != "" || topology == "cluster" && u.DB == 0
	if !valid {
		return nil, "", errURL
	}
	if err := o.credentials(u); err != nil {
		return nil, "", err
	}
	if scheme == "rediss" {
		u.TLSConfig, err = o.tlsConfig()
	} else if o.CA != "" || o.Cert != "" || o.Key != "" {
		err = errors.New("--redis-ca, --redis-cert and --redis-key are for TLS; start the URL with rediss://")
	}
	return u, topology, err
}

func (o Options) credentials(u *redis.UniversalOptions) error {
	password, err := bus.Secret("--redis-password", o.Password, o.PasswordFile)
	if err != nil {
		return err
	}
	u.Username, u.Password = cmp.Or(o.User, u.Username), cmp.Or(password, u.Password)
	u.SentinelPassword, err = bus.Secret("--redis-sentinel-password", o.SentinelPassword, o.SentinelPasswordFile)
	return err
}

func (o Options) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if o.CA != "" {
		pem, err := os.ReadFile(o.CA)
		if err != nil {
			return nil, fmt.Errorf("--redis-ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--redis-ca: %s holds no PEM certificate", o.CA)
		}
	}
	if o.Cert != "" || o.Key != "" {
		pair, err := tls.LoadX509KeyPair(o.Cert, o.Key)
		if err != nil {
			return nil, fmt.Errorf("--redis-cert and --redis-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

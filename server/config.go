package server

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/jonboulle/clockwork"

	"rouse/internal/core"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

const minAdminToken = 16

// Database says where the state lives. Secrets have no flags, which other users of a machine could read.
type Database struct {
	Data        string      `default:"./data" help:"Folder for the SQLite file and the encryption key."`
	DatabaseURL string      `name:"database-url" placeholder:"URL" help:"Use PostgreSQL: postgres://user:password@host/database."`
	SecretKey   core.Secret `kong:"-"`
}

func (d Database) options(clock clockwork.Clock) store.Options {
	return store.Options{Dir: d.Data, URL: strings.TrimSpace(d.DatabaseURL), SecretKey: d.SecretKey, Clock: clock}
}

// Options say where the store is, with the real clock.
func (d Database) Options() store.Options { return d.options(clockwork.NewRealClock()) }

// Span is a length of time that may be written in days.
type Span time.Duration

// UnmarshalText reads a span such as 30d or 12h.
func (s *Span) UnmarshalText(text []byte) error {
	d, err := trigger.ParseDuration("", string(text))
	*s = Span(d)
	return err
}

// Config is a server's settings. The tags make each a flag of `rouse serve`.
type Config struct {
	Addr string `default:"127.0.0.1:8080" help:"Address to listen on."`
	Database
	ProgramFile     string        `name:"config" placeholder:"FILE" help:"YAML file that names the local tool servers and coding agents that Rouse may start."`
	PublicURL       string        `name:"public-url" placeholder:"URL" help:"Where senders reach this server, if not at --addr."`
	CORSOrigins     []string      `name:"cors-origins" placeholder:"ORIGIN" help:"Web origins whose pages may call the API."`
	ModelTimeout    time.Duration `default:"5m" help:"How long a model may send nothing before its call is tried again."`
	ShutdownTimeout time.Duration `default:"5s" help:"How long runs may go on after SIGTERM before they are queued for the next start."`
	DrainDelay      time.Duration `default:"0s" help:"How long to go on serving after SIGTERM, with /readyz failing, so that load balancers take note."`
	LogFormat       string        `default:"text" enum:"text,json" help:"The log's format: text or json."`
	KeepEvents      Span          `default:"30d" placeholder:"30d" help:"How long events are kept; 0 is for ever."`
	KeepSessions    Span          `default:"0" placeholder:"0" help:"How long finished sessions are kept, such as 90d; 0 is for ever."`
	Demo            bool          `help:"Put two example agents into an empty database, and show how to wake them."`
	AdminToken      core.Secret   `kong:"-"`
	// Clock is for tests. Nil is the real one.
	Clock clockwork.Clock `kong:"-"`
}

// clean checks the settings, and gives each its plain spelling.
func (c *Config) clean() (err error) {
	if c.Clock == nil {
		c.Clock = clockwork.NewRealClock()
	}
	if c.AdminToken = core.Secret(strings.TrimSpace(string(c.AdminToken))); c.AdminToken != "" && len(c.AdminToken) < minAdminToken {
		return fmt.Errorf("ROUSE_ADMIN_TOKEN needs at least %d characters", minAdminToken)
	}
	if c.ModelTimeout <= 0 || c.ShutdownTimeout < 0 {
		return errors.New("--model-timeout must be above 0, and --shutdown-timeout not below 0")
	}
	if c.PublicURL != "" {
		if c.PublicURL, err = webAddress("--public-url", c.PublicURL); err != nil {
			return err
		}
	}
	for i, origin := range c.CORSOrigins {
		if origin == "*" {
			continue
		}
		if c.CORSOrigins[i], err = webAddress("--cors-origins", origin); err != nil {
			return err
		}
	}
	return nil
}

func webAddress(flag, text string) (string, error) {
	address, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || address.User != nil || address.RawQuery != "" {
		return "", fmt.Errorf("%s must look like https://rouse.example.com, with no password or query", flag)
	}
	return address.String(), nil
}

// localURL is how this machine reaches a listener.
func localURL(listener net.Listener) string {
	address := listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d", address.Port)
	}
	return "http://" + address.String()
}

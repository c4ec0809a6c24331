package adapter

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/ini.v1"

	"reel/store/connect"
)

const (
	defaultStore      = "tcp://127.0.0.1:9090"
	configSection     = "message-broker"
	largestConfigFile = 1 << 20
)

// Settings are what an address and a configuration file say together.
type Settings struct {
	StoreURI, KeycloakFile string
	RoutingKey             string
	AllowCreateScope       bool
	// FollowRetention marks a new topic NAME-events as one to be cut with the recording NAME.
	FollowRetention bool
	// FromEarliest starts subscriptions at the oldest message, not at the next to come.
	FromEarliest bool
	// MaxBuffer bounds the bytes that are accepted and not yet durable.
	MaxBuffer int64
	// Timeout bounds every call that waits for the store.
	Timeout time.Duration
}

// ReadSettings takes nvds_msgapi_connect's two texts, either of which may be empty.
func ReadSettings(address, configFile string, logger *slog.Logger) (Settings, error) {
	settings := Settings{
		StoreURI:     cmp.Or(storeURI(address), os.Getenv("PRAVEGA_CONTROLLER_URI"), defaultStore),
		KeycloakFile: os.Getenv("KEYCLOAK_SERVICE_ACCOUNT_FILE"), AllowCreateScope: true, MaxBuffer: 64 << 20, Timeout: 30 * time.Second,
	}
	if configFile == "" {
		return settings, nil
	}
	file, err := os.Open(configFile)
	if err != nil {
		return settings, err
	}
	defer file.Close()
	if err := settings.read(file, logger); err != nil {
		return settings, fmt.Errorf("%s: %w", configFile, err)
	}
	return settings, nil
}

// storeURI also takes DeepStream's "host;port", and drops the ";topic" that nvmsgbroker reads from the same text.
func storeURI(address string) string {
	uri, rest, _ := strings.Cut(address, ";")
	uri = strings.TrimSpace(uri)
	if _, isFolder, err := connect.Folder(uri); isFolder || err != nil {
		return uri
	}
	uri, _, _ = strings.Cut(uri, "?")
	port, _, _ := strings.Cut(rest, ";")
	if port = strings.TrimSpace(port); port == "" || strings.Contains(port, "/") {
		return uri
	}
	if strings.Contains(uri, "://") {
		return uri + ":" + port
	}
	return net.JoinHostPort(strings.Trim(uri, "[]"), port)
}

func (s *Settings) read(file io.Reader, logger *slog.Logger) error {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), largestConfigFile+1))
	if err != nil {
		return err
	}
	if len(text) > largestConfigFile {
		return fmt.Errorf("is larger than %s", humanize.IBytes(largestConfigFile))
	}
	parsed, err := ini.LoadSources(ini.LoadOptions{
		Insensitive: true, IgnoreContinuation: true, SpaceBeforeInlineComment: true, KeyValueDelimiters: "=",
	}, text)
	if err != nil {
		// The parser would quote the line, which may hold a password.
		return errors.New("has a line that is neither [section], key=value nor a comment")
	}
	if len(parsed.Section("").Keys()) > 0 {
		return fmt.Errorf("has keys outside any section: put [%s] above them", configSection)
	}
	for _, key := range parsed.Section(configSection).Keys() {
		if err := s.set(key.Name(), key.Value(), logger); err != nil {
			return fmt.Errorf("%s=%.40s: %w", key.Name(), key.Value(), err)
		}
	}
	return nil
}

func (s *Settings) set(key, value string, logger *slog.Logger) error {
	if value == "" {
		return nil
	}
	switch key {
	case "fixed-routing-key":
		s.RoutingKey = value
	case "keycloak-file":
		s.KeycloakFile = value
	case "allow-create-scope":
		return parseSwitch(value, &s.AllowCreateScope)
	case "follow-retention":
		return parseSwitch(value, &s.FollowRetention)
	case "start-mode":
		if s.FromEarliest = value == "earliest"; !s.FromEarliest && value != "latest" {
			return errors.New("use latest or earliest")
		}
	case "max-buffer":
		size, err := humanize.ParseBytes(value)
		if s.MaxBuffer = int64(size); err != nil || size < 1<<10 || size > math.MaxInt64/2 {
			return errors.New("use a size such as 64MiB, of at least 1KiB")
		}
	case "timeout-seconds":
		seconds, err := strconv.ParseFloat(value, 64)
		if s.Timeout = time.Duration(seconds * float64(time.Second)); err != nil || !(seconds >= 0.001 && seconds <= 86400) {
			return errors.New("use a number from 0.001 to 86400")
		}
	default:
		// A file that served another adapter may keep that one's keys.
		logger.Warn("ignoring an unknown key of the configuration", "key", key)
	}
	return nil
}

func parseSwitch(value string, into *bool) (err error) {
	if *into, err = strconv.ParseBool(value); err != nil {
		return errors.New("use true or false")
	}
	return nil
}

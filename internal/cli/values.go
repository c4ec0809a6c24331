package cli

import (
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"reel/index"
	"reel/internal/logbook"
	"reel/store"
)

// streamName is scope/stream.
type streamName store.Name

func (n *streamName) UnmarshalText(text []byte) error {
	name, err := store.ParseName(string(text))
	*n = streamName(name)
	return err
}

// scopeOrStream has no Stream if only a scope was given.
type scopeOrStream store.Name

func (n *scopeOrStream) UnmarshalText(text []byte) error {
	if !strings.Contains(string(text), "/") {
		n.Scope = string(text)
		return store.ValidateScope(n.Scope)
	}
	return (*streamName)(n).UnmarshalText(text)
}

// moment is RFC 3339, "now", or a time ago such as -10m or -7d.
type moment index.Time

func (m *moment) UnmarshalText(text []byte) error {
	value := string(text)
	t, err := index.ParseTime(value)
	if days, isDays := strings.CutSuffix(value, "d"); isDays {
		if count, parseErr := strconv.ParseFloat(days, 64); parseErr == nil {
			value = fmt.Sprintf("%fh", 24*count)
		}
	}
	if ago, parseErr := time.ParseDuration(value); value == "now" || parseErr == nil && ago < 0 {
		t, err = index.Now().Add(ago), nil
	}
	if err != nil {
		return fmt.Errorf("%w, nor a time ago such as -10m", err)
	}
	*m = moment(max(t, 1))
	return nil
}

// byteSize is a number of bytes, with or without a unit such as GiB.
type byteSize int64

func (b *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if *b = byteSize(size); err != nil || *b < 0 {
		return fmt.Errorf("%q is not a size such as 500MB or 2GiB", text)
	}
	return nil
}

func (b byteSize) String() string { return humanize.Bytes(uint64(b)) }

type logLevel slog.Level

func (l *logLevel) UnmarshalText(text []byte) error {
	level, err := logbook.ParseLevel(string(text))
	*l = logLevel(level)
	return err
}

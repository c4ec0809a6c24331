package auth

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

const forever = 100 * 365 * 24 * time.Hour

// Token keeps an expiring token fresh. From about half its life on, a use starts
// a renewal in the background, so a token in steady use is never waited for.
type Token struct {
	// Fetch gets a new token and its lifetime. It must set its own time limit.
	Fetch func(context.Context) (string, time.Duration, error)

	fetches singleflight.Group

	mu               sync.Mutex
	value            string
	renewAt, staleAt time.Time
}

// Get returns a token with some life left in it.
func (t *Token) Get(ctx context.Context) (string, error) {
	if value, ok := t.Peek(); ok {
		return value, nil
	}
	select {
	case result := <-t.fetches.DoChan("", t.renew):
		return result.Val.(string), result.Err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Peek is Get without the wait.
func (t *Token) Peek() (string, bool) {
	now := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	if !now.Before(t.staleAt) {
		return "", false
	}
	if now.After(t.renewAt) {
		t.renewAt = now.Add(time.Second) // in case this renewal fails
		t.fetches.DoChan("", t.renew)
	}
	return t.value, true
}

// Discard forgets a token that was refused.
func (t *Token) Discard() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.staleAt = time.Time{}
}

func (t *Token) renew() (any, error) {
	asked := time.Now()
	value, life, err := t.Fetch(context.Background())
	if err != nil {
		return "", err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	// The spread keeps hundreds of streams from renewing at once.
	t.value, t.renewAt, t.staleAt = value, asked.Add(life/2+rand.N(life/8+1)), asked.Add(life-life/8)
	return value, nil
}

// Lifetime reads how long a newly issued JSON web token lasts. It goes by the
// issuer's clock alone if the token says when it was issued.
func Lifetime(token string) time.Duration {
	_, rest, _ := strings.Cut(token, ".")
	payload, _, _ := strings.Cut(rest, ".")
	text, err := base64.RawURLEncoding.DecodeString(payload)
	claims := struct{ Iat, Exp int64 }{Iat: time.Now().Unix()}
	if err != nil || json.Unmarshal(text, &claims) != nil || claims.Exp == 0 {
		return forever
	}
	// Both times are rounded down to a second.
	return seconds(claims.Exp - claims.Iat - 1)
}

func seconds(n int64) time.Duration {
	return time.Duration(min(max(n, 0), int64(forever/time.Second))) * time.Second
}

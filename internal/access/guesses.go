package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"reel/internal/respond"
)

const (
	// An address may guess wrong freeGuesses times, and then once every guessInterval.
	freeGuesses   = 10
	guessInterval = 6 * time.Second
	mostTracked   = 10_000
)

var errTooMany = respond.Because(respond.ErrTooManyRequests, "too many wrong passwords from this address: wait a minute")

// guesses limits attempts at what people choose, and so others can guess.
type guesses struct {
	// turn lets one password be hashed at a time, which leaves the other cores to the cameras.
	turn   chan struct{}
	pepper string

	mutex      sync.Mutex
	allowances map[string]*rate.Limiter
	// proven spares a player that sends Basic with each segment both the hashing and others' mistakes.
	proven map[[sha256.Size]byte]bool
}

func newGuesses() *guesses {
	return &guesses{turn: make(chan struct{}, 1), pepper: rand.Text(), allowances: map[string]*rate.Limiter{}, proven: map[[sha256.Size]byte]bool{}}
}

func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return address
}

// networkOf takes an IPv6 host's whole /64 for one address.
func networkOf(host string) string {
	if ip, err := netip.ParseAddr(host); err == nil && ip.Unmap().Is6() {
		network, _ := ip.Prefix(64) // 64 bits fit
		return network.String()
	}
	return host
}

// judge calls isRight unless the answer is known, or the address has run out of guesses. claimed may be nil.
func (g *guesses) judge(ctx context.Context, address string, claimed *Account, secret string, isRight func() bool) (bool, error) {
	network := networkOf(address)
	var proof [sha256.Size]byte
	if claimed != nil {
		proof = sha256.Sum256(fmt.Appendf(nil, "%s %s %x %s", g.pepper, network, claimed.Hash, secret))
	}
	if known, err := g.recall(network, proof); known || err != nil {
		return known, err
	}
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	// Those who waited in front may have settled it.
	if known, err := g.recall(network, proof); known || err != nil {
		return known, err
	}
	right := isRight()
	g.note(network, proof, right)
	return right, nil
}

func (g *guesses) recall(network string, proof [sha256.Size]byte) (known bool, err error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if allowance := g.allowances[network]; !g.proven[proof] && allowance != nil && allowance.Tokens() < 1 {
		return false, errTooMany
	}
	return g.proven[proof], nil
}

func (g *guesses) note(network string, proof [sha256.Size]byte, right bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if right {
		if len(g.proven) >= mostTracked {
			clear(g.proven)
		}
		g.proven[proof] = true
		return
	}
	if g.allowances[network] == nil {
		if len(g.allowances) >= mostTracked {
			maps.DeleteFunc(g.allowances, func(_ string, allowance *rate.Limiter) bool { return allowance.Tokens() >= 1 })
		}
		g.allowances[network] = rate.NewLimiter(rate.Every(guessInterval), freeGuesses)
	}
	g.allowances[network].Allow()
}

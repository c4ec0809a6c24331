// Package standing keeps standing queries, and posts each new object that matches one to its webhook.
package standing

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"reel/deepstream/search"
	"reel/internal/vault"
	"reel/internal/webhook"
	"reel/store"
)

const mostPerScope = 100

// Request makes or changes a webhook.
type Request struct {
	URL string `json:"url"`
	// Query is a search's parameters, as in a URL.
	Query string `json:"query"`
}

// Webhook is what may be shown of one. The rest of its URL may be a secret.
type Webhook struct {
	Name    string    `json:"name"`
	Host    string    `json:"host"`
	Query   string    `json:"query"`
	Created time.Time `json:"created"`
}

// definition is a webhook as it is stored, encrypted.
type definition struct {
	Webhook
	Scope, URL string
	// ID names its progress. It is new whenever the query is.
	ID string
	// Start is where the streams ended when the query was made.
	Start search.Positions
}

// Webhooks is those of an appliance, whichever node they were given to.
type Webhooks struct {
	place   vault.Place
	library *search.Library
	table   *vault.Table[definition]
}

// Open does not contact the store.
func Open(place vault.Place, library *search.Library) *Webhooks {
	return &Webhooks{place, library, vault.Open[definition](place, "webhooks", func() {})}
}

func parseQuery(text string) (search.Query, error) {
	values, err := url.ParseQuery(strings.TrimPrefix(text, "?"))
	if err != nil {
		return search.Query{}, fmt.Errorf("%w query: %w", store.ErrInvalid, err)
	}
	return search.ParseQuery(values)
}

// Put makes a webhook for the events stored from now on. If only its URL changes, what is waiting goes to the new one.
func (w *Webhooks) Put(ctx context.Context, name store.Name, request Request) (Webhook, error) {
	query, err := parseQuery(request.Query)
	if err = cmp.Or(name.Validate(), err); err != nil {
		return Webhook{}, err
	}
	sender, err := webhook.NewSender(request.URL, w.place.Logger)
	if err != nil {
		return Webhook{}, fmt.Errorf("%w url: %w", store.ErrInvalid, err)
	}
	d := definition{Webhook{name.Stream, sender.Host, request.Query, time.Now().UTC().Truncate(time.Second)}, name.Scope, request.URL, rand.Text(), nil}
	if d.Start, err = w.library.Tails(ctx, name.Scope, query); err != nil {
		return Webhook{}, err
	}
	err = w.table.Update(ctx, func(all map[string]*definition) (map[string]*definition, error) {
		old := all[name.String()]
		if old == nil && len(inScope(all, name.Scope)) >= mostPerScope {
			return nil, fmt.Errorf("%w webhook: a scope may have %d", store.ErrInvalid, mostPerScope)
		}
		if old != nil && old.Query == d.Query {
			d.ID, d.Start, d.Created = old.ID, old.Start, old.Created
		}
		return map[string]*definition{name.String(): &d}, nil
	})
	return d.Webhook, err
}

// Delete fails with store.ErrNotFound if there is no such webhook.
func (w *Webhooks) Delete(ctx context.Context, name store.Name) error {
	return w.table.Update(ctx, func(all map[string]*definition) (map[string]*definition, error) {
		if all[name.String()] == nil {
			return nil, fmt.Errorf("webhook %.300s: %w", name, store.ErrNotFound)
		}
		return map[string]*definition{name.String(): nil}, nil
	})
}

// List is sorted by name.
func (w *Webhooks) List(ctx context.Context, scope string) ([]Webhook, error) {
	err := w.table.Refresh(ctx)
	return inScope(w.table.Values(), scope), err
}

func inScope(all map[string]*definition, scope string) []Webhook {
	found := []Webhook{}
	for _, d := range all {
		if d.Scope == scope {
			found = append(found, d.Webhook)
		}
	}
	slices.SortFunc(found, func(a, b Webhook) int { return cmp.Compare(a.Name, b.Name) })
	return found
}

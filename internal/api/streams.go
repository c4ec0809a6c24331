package api

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"reel/index"
	"reel/internal/access"
	"reel/internal/catalog"
	"reel/internal/manifest"
	"reel/internal/respond"
	"reel/retention"
	"reel/store"
	"reel/video"
)

const usualLinkLifetime = 24 * time.Hour

// LinkRequest asks for a signed link. A time that is left out is open.
type LinkRequest struct {
	Begin   index.Time `json:"begin,omitempty"`
	End     index.Time `json:"end,omitempty"`
	Expires time.Time  `json:"expires,omitzero"`
}

// Link is a signed link.
type Link struct {
	// URL is a playlist, and Query is its part that opens the stream's other routes too.
	URL     string    `json:"url"`
	Query   string    `json:"query"`
	Expires time.Time `json:"expires"`
}

func (r request) streamName() store.Name {
	return store.Name{Scope: r.Param("scope"), Stream: r.Param("stream")}
}

// scopes also lists those that have only resources, or only a role. So it has an answer while the store is away.
func (r request) scopes() error {
	names, err := r.Readers.Store().Scopes(r.Request.Context())
	if err != nil && !errors.Is(err, store.ErrUnavailable) {
		return err
	}
	roles := r.caller.Roles()
	names = slices.AppendSeq(names, maps.Keys(roles))
	for id := range r.Registry.All() {
		names = append(names, id.Scope)
	}
	slices.Sort(names)
	return r.reply(append([]string{}, slices.DeleteFunc(slices.Compact(names), func(scope string) bool {
		return scope == access.Everywhere || roles.In(scope) < access.Viewer || !r.caller.MayList(scope)
	})...))
}

func (r request) streams() error {
	summaries, err := catalog.List(r.Request.Context(), r.Readers.Store(), r.Param("scope"))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return r.reply(append([]catalog.Summary{}, summaries...))
}

func (r request) deleteStream() error {
	name := r.streamName()
	if err := video.ValidateName(name); err != nil {
		return err
	}
	for id, resource := range r.Registry.All() {
		if id.Kind == manifest.KindCamera && resource.Runs() && slices.Contains(resource.Streams(), name) {
			return respond.Because(store.ErrConflict, "%s is recording stream %s: stop it first", id, name)
		}
	}
	if err := retention.Delete(r.Request.Context(), r.Readers.Store(), name); err != nil {
		return err
	}
	return r.done("deleted", name.Scope, "stream "+name.Stream)
}

func (r request) link() error {
	var body LinkRequest
	if err := readJSON(r.Context, &body); err != nil {
		return err
	}
	name, expires := r.streamName(), cmp.Or(body.Expires, time.Now().Add(usualLinkLifetime)).UTC().Truncate(time.Second)
	if _, err := r.Readers.Store().Tags(r.Request.Context(), name); err != nil {
		return err
	}
	signed, err := r.caller.SignLink(name, video.Interval{Begin: body.Begin, End: body.End}, expires)
	if err != nil {
		return err
	}
	playlist, bounds := "m3u8", fmt.Sprintf("from %s to %s", boundText(body.Begin), boundText(body.End))
	if body.Begin == 0 && body.End == 0 {
		playlist = "live.m3u8"
	}
	r.caller.Audit(r.Request.Context(), "made a link to", name.Scope, "stream "+name.Stream, bounds+", expires "+expires.Format(time.RFC3339))
	query := url.Values{access.LinkParameter: {signed}}.Encode()
	r.JSON(http.StatusCreated, Link{fmt.Sprintf("%s/scopes/%s/streams/%s/%s?%s", r.origin(), name.Scope, name.Stream, playlist, query), query, expires})
	return nil
}

func boundText(t index.Time) string {
	if t == 0 {
		return "any time"
	}
	return t.UTC().Format(time.RFC3339)
}

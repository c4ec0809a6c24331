package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/bluenviron/gohlslib/v2/pkg/playlist"

	"reel/internal/reeltest"
)

// audience counts the media that its viewers fetch.
type audience struct{ bytes atomic.Int64 }

// viewer does what hls.js does: it reloads the playlist, and fetches each new part or segment.
type viewer struct {
	*reeltest.Downloader
	*audience
	url        *url.URL
	lowLatency bool
	text       bytes.Buffer
}

func (v *viewer) fetch(uri string, to io.Writer) error {
	resolved, err := v.url.Parse(uri)
	if err != nil {
		return err
	}
	size, err := v.Copy(to, resolved.String())
	if to == io.Discard {
		v.bytes.Add(size)
	}
	return err
}

// reload follows a multivariant playlist to its only variant.
func (v *viewer) reload(directives string) (*playlist.Media, error) {
	v.text.Reset()
	with := *v.url
	if with.RawQuery != "" && directives != "" {
		with.RawQuery += "&"
	}
	with.RawQuery += directives
	if err := v.fetch(with.String(), &v.text); err != nil {
		return nil, err
	}
	parsed, err := playlist.Unmarshal(v.text.Bytes())
	if variants, isMultivariant := parsed.(*playlist.Multivariant); isMultivariant {
		if v.url, err = v.url.Parse(variants.Variants[0].URI); err == nil {
			return v.reload("")
		}
	}
	media, _ := parsed.(*playlist.Media)
	return media, err
}

func (v *viewer) media(list *playlist.Media) (uris []string) {
	for _, segment := range list.Segments {
		if !v.lowLatency && !segment.Gap {
			uris = append(uris, segment.URI)
		}
		for i := 0; v.lowLatency && i < len(segment.Parts); i++ {
			uris = append(uris, segment.Parts[i].URI)
		}
	}
	for i := 0; v.lowLatency && i < len(list.Parts); i++ {
		uris = append(uris, list.Parts[i].URI)
	}
	return uris
}

// nextPart also asks for old segments to be left out, where the server offers that.
func nextPart(list *playlist.Media) string {
	sequence, skip := list.MediaSequence+len(list.Segments), ""
	if list.Skip != nil {
		sequence += list.Skip.SkippedSegments
	}
	if list.ServerControl.CanSkipUntil != nil {
		skip = "&_HLS_skip=YES"
	}
	return fmt.Sprintf("_HLS_msn=%d&_HLS_part=%d%s", sequence, len(list.Parts), skip)
}

func (v *viewer) watch(ctx context.Context) error {
	defer v.CloseIdleConnections()
	time.Sleep(rand.N(segmentLength))
	for last, directives := "", ""; ctx.Err() == nil; {
		list, err := v.reload(directives)
		if err != nil {
			return err
		}
		uris := v.media(list)
		first := len(uris)
		for last != "" && first > 0 && uris[first-1] != last {
			first--
		}
		for _, uri := range uris[first:] {
			if err := v.fetch(uri, io.Discard); err != nil {
				return err
			}
		}
		if last = uris[len(uris)-1]; v.lowLatency {
			directives = nextPart(list)
		} else {
			time.Sleep(segmentLength)
		}
	}
	return nil
}

package importer

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"reel/index"
	"reel/store"
	"reel/video"
)

// placement says where a file goes in a recording. It is stored before the file's
// first frame, and is believed only as far as the recording bears it out: the
// process may have died in between, or the recording been deleted since.
type placement struct {
	Start  index.Time `json:"start"`
	Offset int64      `json:"offset"`
	// Recording is the recording's mark, which is all there is to go by once the first frame has expired.
	Recording string `json:"recording"`
	// FirstFrame is the checksum of the first frame's payload.
	FirstFrame uint32 `json:"firstFrame"`
	// End is set once all frames are durable.
	End index.Time `json:"end,omitempty"`
	// Extents has one entry for each run that found more pictures, and Digest is that of the last.
	Extents []extent `json:"extents"`
	Digest  []byte   `json:"digest"`
}

// include makes the placement unfinished if the file has more pictures than it knows of.
func (p *placement) include(file *survey) {
	if len(p.Extents) == 0 || file.extent.Pictures > p.Extents[len(p.Extents)-1].Pictures {
		p.Extents, p.Digest, p.End = append(p.Extents, file.extent), file.digest, 0
	}
}

// describes reports whether the file is the one that was placed, or has grown from it.
func (p *placement) describes(file *survey) (bool, error) {
	if len(p.Extents) == 0 || bytes.Equal(p.Digest, file.digest) {
		return true, nil
	}
	earlier, err := surveyFile(file.path, p.Extents[len(p.Extents)-1])
	if errors.Is(err, video.ErrNoVideo) {
		return false, nil
	}
	return bytes.Equal(p.Digest, earlier.digest), err
}

// ledger holds the placements of a scope's imported files.
type ledger struct {
	table  store.Table
	reader *video.Reader
	// origin is how the caller chose the start. The same file with another one is another import.
	origin string
	mark   string
}

// markRecording returns a random tag that tells a recording from earlier ones of its name, and adds it if need be.
func markRecording(ctx context.Context, st store.Store, name store.Name) (string, error) {
	const prefix = "reel-import-"
	tags, err := st.Tags(ctx, name)
	if err != nil {
		return "", err
	}
	if at := slices.IndexFunc(tags, func(tag string) bool { return strings.HasPrefix(tag, prefix) }); at >= 0 {
		return tags[at], nil
	}
	mark := prefix + rand.Text()
	return mark, st.SetTags(ctx, name, append(tags, mark))
}

func checksum(payload []byte) uint32 {
	return crc32.ChecksumIEEE(payload[:min(len(payload), video.MaxPayloadSize)])
}

func (l *ledger) key(file *survey) []byte {
	return fmt.Appendf(nil, "%s %x %s", l.reader.Name().Stream, file.identity, l.origin)
}

// lookUp changes the identity of a file for as long as that belongs to another, which only begins alike.
func (l *ledger) lookUp(ctx context.Context, file *survey) (placement, error) {
	for {
		var p placement
		entry, err := l.table.Get(ctx, l.key(file))
		if err == nil {
			err = json.Unmarshal(entry.Value, &p)
		}
		if err != nil {
			return p, err
		}
		if same, err := p.describes(file); same || err != nil {
			return p, err
		}
		next := sha256.Sum256(file.identity)
		file.identity = next[:]
	}
}

// find returns the placement of a file of which at least one frame was stored.
func (l *ledger) find(ctx context.Context, file *survey) (p placement, found bool, err error) {
	p, err = l.lookUp(ctx, file)
	if errors.Is(err, store.ErrNotFound) {
		return p, false, nil
	}
	if err != nil {
		return p, false, err
	}
	info, err := l.reader.Info(ctx)
	if err != nil || p.Offset+video.HeaderSize > info.Tail || p.Offset < info.Head {
		return p, p.Offset < info.Head && p.Recording == l.mark, err
	}
	frame, err := l.reader.FrameAt(ctx, p.Offset)
	if errors.Is(err, store.ErrCorrupt) {
		return p, false, nil
	}
	return p, checksum(frame.Payload) == p.FirstFrame, err
}

func (l *ledger) put(ctx context.Context, file *survey, p placement) error {
	p.Recording = l.mark
	value, err := json.Marshal(p)
	if err == nil {
		_, err = l.table.Put(ctx, store.Entry{Key: l.key(file), Value: value, Version: store.AnyVersion})
	}
	return err
}

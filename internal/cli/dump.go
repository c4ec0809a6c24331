package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"reel/index"
	"reel/store"
	"reel/video"
)

type dumpCommand struct {
	Name     streamName `arg:"" name:"scope/stream"`
	Index    bool       `help:"Print index records, as naming the index itself does." xor:"what"`
	Raw      bool       `help:"Write the stored bytes of any stream." xor:"what,raw-begin,raw-end"`
	Payloads bool       `help:"Write the frames' payloads, joined." xor:"what"`
	Begin    moment     `help:"Start at the record at or before this time." placeholder:"TIME" xor:"raw-begin"`
	End      moment     `help:"End at the record at or after this time." placeholder:"TIME" xor:"raw-end"`
	JSON     bool       `name:"json" help:"Print a line of JSON for each frame or record."`
}

// dumpLine is a frame or a record.
type dumpLine struct {
	Record *int64     `json:"record,omitempty"`
	Offset int64      `json:"offset"`
	Time   index.Time `json:"time"`
	TAI    uint64     `json:"tai"`
	Flags  string     `json:"flags"`
	Size   *int       `json:"size,omitempty"`
}

func (c *dumpCommand) Run(in *invocation) error {
	out := bufio.NewWriterSize(in.stdout, 256<<10)
	name := store.Name(c.Name)
	if c.Raw {
		return errors.Join(in.withStore(func(st store.Store) error { return dumpRaw(in, st, name, out) }), out.Flush())
	}
	if recording, isIndex := strings.CutSuffix(name.Stream, video.IndexName(store.Name{}).Stream); isIndex {
		name.Stream, c.Index = recording, true
	}
	if c.Begin != 0 && c.End != 0 && c.Begin >= c.End {
		return errors.New("--begin is not before --end")
	}
	return errors.Join(in.withView(name, func(view *video.View) error { return c.dump(in, view, out) }), out.Flush())
}

func (c *dumpCommand) dump(in *invocation, view *video.View, out io.Writer) (err error) {
	first := index.Entry{Record: index.Record{Offset: view.Data.Head}}
	last := index.Entry{Record: index.Record{Offset: view.Data.Tail}, Number: view.End()}
	if c.Begin != 0 {
		first, err = view.AtOrBefore(in.ctx, index.Time(c.Begin))
	}
	if err == nil && c.End != 0 && index.Time(c.End) <= view.Last.Time {
		last, err = view.AtOrAfter(in.ctx, index.Time(c.End))
	}
	if err != nil {
		return err
	}
	if !c.Index {
		return c.dumpFrames(in, view.Reader().Frames(first.Offset, last.Offset), out)
	}
	for entry, err := range view.From(in.ctx, first.Number) {
		if err == nil && entry.Number <= last.Number {
			err = c.print(out, dumpLine{Record: &entry.Number, Offset: entry.Offset, Time: entry.Time, Flags: entry.Flags.String()})
		}
		if err != nil || entry.Number >= last.Number {
			return err
		}
	}
	return nil
}

func (c *dumpCommand) dumpFrames(in *invocation, frames *video.Cursor, out io.Writer) error {
	defer frames.Close()
	for {
		frame, err := frames.Next(in.ctx)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case c.Payloads:
			_, err = out.Write(frame.Payload)
		default:
			err = c.print(out, dumpLine{Offset: frame.Offset, Time: frame.Time, Flags: frame.Flags.String(), Size: new(len(frame.Payload))})
		}
		if err != nil {
			return err
		}
	}
}

func (c *dumpCommand) print(out io.Writer, line dumpLine) (err error) {
	switch line.TAI = uint64(line.Time); {
	case c.JSON:
		err = json.NewEncoder(out).Encode(line)
	case line.Record != nil:
		_, err = fmt.Fprintf(out, "record=%d offset=%d time=%s tai=%d flags=%s\n", *line.Record, line.Offset, line.Time, line.TAI, line.Flags)
	default:
		_, err = fmt.Fprintf(out, "offset=%d time=%s tai=%d flags=%s size=%d\n", line.Offset, line.Time, line.TAI, line.Flags, *line.Size)
	}
	return err
}

func dumpRaw(in *invocation, st store.Store, name store.Name, out io.Writer) error {
	reader, err := st.OpenReader(in.ctx, name)
	if err != nil {
		return err
	}
	defer reader.Close()
	info, err := reader.Info(in.ctx)
	buffer := make([]byte, 1<<20)
	for offset := info.Head; err == nil && offset < info.Tail; offset += int64(len(buffer)) {
		buffer = buffer[:min(int64(len(buffer)), info.Tail-offset)]
		if err = store.ReadFull(in.ctx, reader, buffer, offset); err == nil {
			_, err = out.Write(buffer)
		}
	}
	return err
}

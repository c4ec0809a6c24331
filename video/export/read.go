package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sort"

	"reel/store"
	"reel/video"
	"reel/video/fmp4"
)

// Content reads a planned file, from any position.
type Content struct {
	ctx      context.Context
	file     *File
	reader   *video.Reader
	position int64

	fragments *fragmentReader
	span      int
	// media holds the samples that are left of the current fragment; the first starts at samplesAt.
	media            []byte
	samples, located []fmp4.Located
	samplesAt        int64
}

// Open reads the file under ctx. Reading fails if retention removes its video meanwhile.
func (f *File) Open(ctx context.Context) *Content { return f.OpenWith(ctx, f.reader) }

// OpenWith is Open for a file that has outlasted the reader that planned it.
func (f *File) OpenWith(ctx context.Context, reader *video.Reader) *Content {
	return &Content{ctx: ctx, file: f, reader: reader}
}

// Seek implements io.Seeker.
func (c *Content) Seek(offset int64, whence int) (int64, error) {
	offset += [...]int64{io.SeekStart: 0, io.SeekCurrent: c.position, io.SeekEnd: c.file.Size()}[whence]
	if offset < 0 {
		return 0, fmt.Errorf("%w position %d", store.ErrInvalid, offset)
	}
	if offset != c.position {
		c.position = offset
		c.Close()
	}
	return offset, nil
}

// Read implements io.Reader, and fills p where it can.
func (c *Content) Read(p []byte) (n int, err error) {
	if c.position >= c.file.Size() {
		return 0, io.EOF
	}
	if left := c.file.header.size() - c.position; left > 0 {
		n, err = c.file.header.ReadAt(p[:min(int64(len(p)), left)], c.position)
		c.position += int64(n)
		return n, err
	}
	for n < len(p) && c.position < c.file.Size() {
		piece, err := c.piece()
		if err != nil {
			return n, err
		}
		copied := copy(p[n:], piece)
		n, c.position = n+copied, c.position+int64(copied)
	}
	return n, nil
}

// piece returns the bytes from the position to the end of a sample.
func (c *Content) piece() ([]byte, error) {
	wanted := c.position - c.file.header.size()
	for {
		for ; len(c.samples) > 0; c.samples = c.samples[1:] {
			sample := &c.samples[0]
			if inside := wanted - c.samplesAt; inside < int64(sample.Size) {
				return c.media[sample.Position:][inside:sample.Size], nil
			}
			c.samplesAt += int64(sample.Size)
		}
		if err := c.nextFragment(wanted); err != nil {
			return nil, err
		}
	}
}

func (c *Content) nextFragment(wanted int64) error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	spans := c.file.spans
	if c.fragments == nil {
		c.span = sort.Search(len(spans), func(i int) bool { return spans[i].position > wanted }) - 1
		c.fragments = newFragmentReader(c.reader, Range{spans[c.span].Begin, spans[len(spans)-1].End})
		c.samplesAt = spans[c.span].position
	}
	if c.fragments.frames.Offset() >= spans[c.span].End && c.span+1 < len(spans) {
		c.span++
		c.fragments.frames.SkipTo(spans[c.span].Begin)
	}
	fragment, err := c.fragments.next(c.ctx)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	if err != nil {
		return err
	}
	_, c.media = fmp4.SplitInit(fragment.Payload)
	c.samples, err = fmp4.AppendSamples(c.located[:0], c.media, spans[c.span].init)
	c.located = c.samples
	return err
}

// Close gives the read buffer back.
func (c *Content) Close() error {
	if c.fragments != nil {
		c.fragments.close()
	}
	c.fragments, c.samples = nil, nil
	return nil
}

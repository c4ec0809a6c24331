package export

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
)

// spoolMemory holds any one table of an hour's video.
const spoolMemory = 1 << 20

// spool is bytes that are appended and then read. Beyond spoolMemory they move to
// a nameless temporary file, so that an export's memory does not follow its length.
// It remembers its first error.
type spool struct {
	file    *os.File
	spilled int64
	held    []byte
	err     error
}

func (s *spool) size() int64 { return s.spilled + int64(len(s.held)) }

func (s *spool) add(words ...uint32) {
	for _, word := range words {
		s.held = binary.BigEndian.AppendUint32(s.held, word)
	}
	s.spillIfFull()
}

func (s *spool) Write(p []byte) (int, error) {
	s.held = append(s.held, p...)
	s.spillIfFull()
	return len(p), s.err
}

func (s *spool) spillIfFull() {
	if len(s.held) < spoolMemory {
		return
	}
	var err error
	if s.file == nil && s.err == nil {
		if s.file, err = os.CreateTemp("", "reel-export-"); err == nil {
			err = os.Remove(s.file.Name())
		}
	}
	if s.err == nil && err == nil {
		_, err = s.file.Write(s.held)
	}
	if err != nil {
		s.err = fmt.Errorf("a long export keeps its tables in $TMPDIR: %w", err)
	}
	s.spilled, s.held = s.size(), s.held[:0]
}

// ReadAt is safe for concurrent use, once nothing more is added.
func (s *spool) ReadAt(p []byte, offset int64) (n int, err error) {
	if s.err != nil {
		return 0, s.err
	}
	if offset < s.spilled {
		if n, err = s.file.ReadAt(p[:min(int64(len(p)), s.spilled-offset)], offset); err != nil {
			return n, err
		}
	}
	if from := offset + int64(n) - s.spilled; from >= 0 && from < int64(len(s.held)) {
		n += copy(p[n:], s.held[from:])
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// copyTo passes whole blocks of 8-byte words through alter, unless that is nil.
func (s *spool) copyTo(to io.Writer, alter func(block []byte)) error {
	buffer := make([]byte, min(s.size(), 64<<10))
	for offset := int64(0); offset < s.size(); offset += int64(len(buffer)) {
		n, err := s.ReadAt(buffer, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if alter != nil {
			alter(buffer[:n])
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return err
		}
	}
	return nil
}

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
	}
}

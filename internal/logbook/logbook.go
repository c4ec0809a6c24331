// Package logbook keeps the latest log lines of one camera or pipeline, in memory.
package logbook

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"
)

// The most that a book holds.
const (
	MaxLines    = 1000
	MaxLineSize = 2000
)

// Line is one entry. Numbers rise by one, from 1.
type Line struct {
	Number int64     `json:"number"`
	Time   time.Time `json:"time"`
	Text   string    `json:"text"`
}

// Book is safe for concurrent use. The zero value is empty.
type Book struct {
	mutex sync.Mutex
	lines []Line
	count int64
}

// Add appends a line, and forgets the oldest if the book is full.
func (b *Book) Add(text string) {
	// What a program or a camera says must not drive the reader's terminal.
	text = strings.Map(func(r rune) rune {
		if r < ' ' && r != '\t' || r >= 0x7f && r < 0xa0 {
			return -1
		}
		return r
	}, fmt.Sprintf("%.*s", MaxLineSize, text))
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.count++
	b.lines = append(b.lines[max(0, len(b.lines)+1-MaxLines):], Line{b.count, time.Now().UTC(), text})
}

// Write takes one line, as a slog.Handler writes it.
func (b *Book) Write(line []byte) (int, error) {
	b.Add(string(line))
	return len(line), nil
}

// After returns the lines that follow a number.
func (b *Book) After(number int64) []Line {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return After(b.lines, number)
}

// After copies those of a book's lines that follow a number. A number that the book has not reached is from before a restart, and gives all.
func After(lines []Line, number int64) []Line {
	if count := int64(len(lines)); count > 0 && number >= 0 && number <= lines[count-1].Number {
		lines = lines[max(0, count-(lines[count-1].Number-number)):]
	}
	return append([]Line{}, lines...)
}

// Logger writes to the book from a level of its own, and passes all on to the server's log, which has another.
func (b *Book) Logger(level slog.Level, server *slog.Logger) *slog.Logger {
	own := slog.NewTextHandler(b, &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, attribute slog.Attr) slog.Attr {
		if attribute.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return attribute
	}})
	return slog.New(slog.NewMultiHandler(own, server.Handler()))
}

package logbook

import (
	"fmt"
	"log/slog"
	"strings"
)

var levels = map[string]slog.Level{
	"trace": slog.LevelDebug, "debug": slog.LevelDebug, "10": slog.LevelDebug, "info": slog.LevelInfo, "20": slog.LevelInfo,
	"warn": slog.LevelWarn, "warning": slog.LevelWarn, "30": slog.LevelWarn, "error": slog.LevelError, "40": slog.LevelError, "50": slog.LevelError,
}

// ParseLevel reads a level by its name, or by its number in Python's logging.
func ParseLevel(text string) (slog.Level, error) {
	level, known := levels[strings.ToLower(text)]
	if !known {
		return level, fmt.Errorf("%.40q is not debug, info, warn or error", text)
	}
	return level, nil
}

// GStreamerLevel is the nearest to a level of GST_DEBUG.
func GStreamerLevel(text string) slog.Level {
	switch strings.ToLower(text) {
	case "0", "none", "1", "error":
		return slog.LevelError
	case "2", "warn", "warning", "3", "fixme":
		return slog.LevelWarn
	case "4", "info":
		return slog.LevelInfo
	}
	return slog.LevelDebug
}

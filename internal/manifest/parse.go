package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"reel/store"
)

// The limits of one change.
const (
	MaxSize      = 4 << 20
	MaxResources = 5000
)

// File is a manifest's text, and the name to report it under.
type File struct {
	Name string
	Text []byte
}

// Read loads files, and the .yaml, .yml and .json files in and below folders. A path of - is stdin.
func Read(paths []string, stdin io.Reader) (files []File, err error) {
	room := int64(MaxSize)
	read := func(name string, from io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(from, room+1))
		if room -= int64(len(text)); room < 0 {
			return fmt.Errorf("%s: the manifests are %w (at most %d MiB at once)", name, store.ErrTooLarge, MaxSize>>20)
		}
		files = append(files, File{name, text})
		return err
	}
	for _, path := range paths {
		if path == "-" {
			if err := read("stdin", stdin); err != nil {
				return nil, err
			}
			continue
		}
		names, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			file, err := os.Open(name)
			if err != nil {
				return nil, err
			}
			if err := errors.Join(read(name, file), file.Close()); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// filesAt skips hidden names, under which editors and mounted ConfigMaps keep second copies.
func filesAt(path string) (names []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch hidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), "."); {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err == nil && !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			names = append(names, filepath.Join(path, name))
		}
		return err
	})
	return names, err
}

// Parse reads every document of the files. If scope is given, it is where the
// resources go, and none may name another. The error lists all that is wrong.
func Parse(files []File, scope string) ([]*Resource, error) {
	p := &parser{scope: scope, seen: Set{}}
	for _, file := range files {
		p.file(file)
	}
	if len(p.problems) > 0 {
		return nil, Join(p.problems)
	}
	return p.resources, nil
}

type parser struct {
	scope      string
	kubernetes bool
	documents  int
	resources  []*Resource
	seen       Set
	problems   []error
}

func (p *parser) file(file File) {
	if len(bytes.TrimSpace(file.Text)) == 0 { // as a failed download or export leaves it
		p.problems = append(p.problems, &Problem{File: file.Name, Message: "the manifest is empty: fill it in, or remove it"})
	}
	documents := yaml.NewDecoder(bytes.NewReader(withYAMLEscapes(file.Text)))
	for {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			p.problems = append(p.problems, &Problem{File: file.Name, Message: explainSyntax(err, file.Text)})
			return
		}
		for _, node := range itemsOf(document.Content[0]) {
			if p.documents++; p.documents > MaxResources {
				p.problems = []error{&Problem{File: file.Name, Message: fmt.Sprintf("over %d resources at once: apply them in parts", MaxResources)}}
				return
			}
			p.document(file.Name, node)
		}
	}
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// withYAMLEscapes rewrites the strings of a JSON file, as the YAML parser knows neither \/ nor surrogate pairs.
func withYAMLEscapes(text []byte) []byte {
	if !json.Valid(bytes.TrimPrefix(text, []byte("\ufeff"))) || !utf8.Valid(text) {
		return text
	}
	return jsonString.ReplaceAllFunc(text, func(literal []byte) []byte {
		var value string
		_ = json.Unmarshal(literal, &value) // the whole is valid
		return strconv.AppendQuote(nil, value)
	})
}

func explainSyntax(err error, text []byte) string {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case strings.Contains(message, "unknown anchor"): // the library quotes what may be a password
		return "a value starts with *, which YAML takes for an alias: put it in quotes"
	case strings.Contains(message, "UTF-") || strings.Contains(message, "control characters"):
		return message + ": save the file as UTF-8"
	case bytes.ContainsRune(text, '\u00a0'):
		return message + ": the file has no-break spaces, as text from a web page often does: replace them with plain ones"
	case bytes.Contains(text, []byte("```")):
		return message + ": remove the lines with ```"
	}
	return message + ": indent with spaces, and put quotes around values with special characters"
}

// itemsOf unpacks an array, or the List that kubectl prints.
func itemsOf(node *yaml.Node) []*yaml.Node {
	if node.Tag == "!!null" {
		return nil
	}
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	if items := member(node, "items"); items.Kind == yaml.SequenceNode && strings.HasSuffix(member(node, "kind").Value, "List") {
		return items.Content
	}
	return []*yaml.Node{node}
}

func member(node *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(node.Content, 2) {
		if node.Kind == yaml.MappingNode && pair[0].Value == key {
			return pair[1]
		}
	}
	return &yaml.Node{}
}

func (p *parser) document(file string, node *yaml.Node) {
	r := &Resource{origin: &origin{file: file, lines: map[string]int{"": node.Line}, kubernetes: p.kubernetes}}
	// The fields of a foreign kind would each be reported as unknown.
	if kind := member(node, "kind"); kind.Kind == yaml.ScalarNode && !slices.Contains(Kinds, Kind(strings.TrimSpace(kind.Value))) {
		r.origin.lines["kind"] = kind.Line
		p.problems = append(p.problems, r.Problem("kind", "%.40q is not supported: use %s", kind.Value, kindChoices))
		return
	}
	d := &decoder{resource: r}
	d.decode(node, reflect.ValueOf(r).Elem(), "")
	for _, problem := range d.problems {
		p.problems = append(p.problems, problem())
	}
	if len(d.problems) > 0 {
		return
	}
	if err := r.complete(p.scope); err != nil {
		p.problems = append(p.problems, err)
	} else if first := p.seen[r.ID()]; first != nil {
		p.problems = append(p.problems, r.Problem("metadata.name", "is already used at %s:%d: give each a name of its own", first.origin.file, first.origin.lines[""]))
	} else {
		p.seen[r.ID()], p.resources = r, append(p.resources, r)
	}
}

package manifest

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"
)

// mostNodes bounds one document, with its aliases expanded.
const mostNodes = 10_000

// What Kubernetes and `reel get` add to a document. Annotations may repeat a whole Secret, so they are not kept.
var ignoredFields = []string{
	"status", "metadata.annotations", "metadata.creationTimestamp", "metadata.finalizers", "metadata.generation",
	"metadata.managedFields", "metadata.ownerReferences", "metadata.resourceVersion", "metadata.selfLink", "metadata.uid",
}

// decoder fills a Resource by its fields' types rather than by YAML's guesses, so
// that the password 0123 stays as written and a quoted number is still a number.
type decoder struct {
	resource *Resource
	nodes    int
	problems []func() error
}

// fail words the problem later, when the resource's name is known.
func (d *decoder) fail(path, format string, arguments ...any) {
	d.problems = append(d.problems, func() error { return d.resource.Problem(path, format, arguments...) })
}

func (d *decoder) spend(path string) bool {
	if d.nodes++; d.nodes == mostNodes {
		d.fail(path, "the document has over %d values, with its aliases expanded", mostNodes)
	}
	return d.nodes < mostNodes
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (d *decoder) decode(node *yaml.Node, into reflect.Value, path string) {
	if node = resolved(node); !d.spend(path) || node.Tag == "!!null" {
		return
	}
	if !strings.HasPrefix(node.Tag, "!!") || node.Tag == "!!binary" {
		d.fail(path, "YAML takes a leading ! for a tag: put the value in quotes")
		return
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(node, into.Elem(), path)
	case reflect.Struct, reflect.Map:
		if node.Kind == yaml.MappingNode {
			d.mapping(node, into, path, map[string]bool{})
		} else if node.Kind != yaml.ScalarNode || node.Value != "" {
			d.fail(path, "must hold fields, each written as \"name: value\" and indented below it")
		}
	case reflect.Slice:
		d.list(node, into, path)
	default:
		if node.Kind != yaml.ScalarNode {
			d.fail(path, "must be a single value: put it in quotes if it starts with { or [")
		} else if complaint := setScalar(into, node.Value); complaint != "" {
			d.fail(path, "%.40q is not %s", node.Value, complaint)
		}
	}
}

func (d *decoder) list(node *yaml.Node, into reflect.Value, path string) {
	if node.Kind != yaml.SequenceNode {
		d.fail(path, "must be a list, as in \"- {name: LOG_LEVEL, value: debug}\"")
		return
	}
	for i, item := range node.Content[:min(len(node.Content), mostNodes)] {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		d.resource.origin.lines[itemPath] = item.Line
		into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem())))
		d.decode(item, into.Index(i), itemPath)
	}
}

// mapping leaves out the keys that are taken, which is how merged mappings yield.
func (d *decoder) mapping(node *yaml.Node, into reflect.Value, path string, taken map[string]bool) {
	var merged []*yaml.Node
	own := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0].Value, resolved(pair[1])
		keyPath := strings.TrimPrefix(fmt.Sprintf("%s.%.80s", path, key), ".")
		switch {
		case !d.spend(path):
			return
		case pair[0].Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case pair[0].Tag == "!!merge":
			merged = append(merged, value)
		case own[key]:
			d.resource.origin.lines[keyPath] = pair[0].Line
			d.fail(keyPath, "is given twice: remove one, or put --- between two documents")
		case !taken[key] && !slices.Contains(ignoredFields, keyPath):
			d.resource.origin.lines[keyPath] = pair[0].Line
			d.field(key, value, into, path, keyPath)
		}
		own[key], taken[key] = true, true
	}
	for _, other := range merged {
		if other = resolved(other); other.Kind == yaml.MappingNode {
			d.mapping(other, into, path, taken)
		} else {
			d.fail(path, "<< must be followed by fields")
		}
	}
}

var plainKey = regexp.MustCompile(`^[\w./-]{1,253}$`)

func (d *decoder) field(key string, value *yaml.Node, into reflect.Value, parent, path string) {
	if !plainKey.MatchString(key) { // it may be "password:hunter2", so it is not repeated
		d.fail(parent, "has a malformed field name on line %d: write each field as \"name: value\", with a space after the colon", d.resource.origin.lines[path])
		return
	}
	if into.Kind() == reflect.Map {
		if value.Tag == "!!null" {
			d.fail(path, "has no value: put the value in quotes, or write \"\" for an empty one")
		}
		if into.IsNil() {
			into.Set(reflect.MakeMap(into.Type()))
		}
		element := reflect.New(into.Type().Elem()).Elem()
		d.decode(value, element, path)
		into.SetMapIndex(reflect.ValueOf(key), element)
		return
	}
	var known []string
	for field, content := range into.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == key {
			d.decode(value, content, path)
			return
		}
		if name != "" {
			known = append(known, name)
		}
	}
	d.fail(path, "is not a known field: check its spelling and indentation (here belong %s)", strings.Join(known, ", "))
}

// setScalar returns what the text should have been, if it does not fit.
func setScalar(into reflect.Value, text string) (complaint string) {
	trimmed := strings.TrimSpace(text)
	switch {
	case into.Kind() == reflect.String:
		into.SetString(text)
	case trimmed == "":
	case into.Kind() == reflect.Bool:
		truth, known := parseBool(trimmed)
		if into.SetBool(truth); !known {
			return "true or false"
		}
	default:
		return setNumber(into, trimmed)
	}
	return ""
}

var decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

func setNumber(into reflect.Value, text string) (complaint string) {
	number, err := strconv.ParseFloat(text, 64)
	valid := err == nil && decimal.MatchString(text)
	isSize := into.Type() == reflect.TypeFor[Size]()
	if isSize && !valid && !strings.Contains(text, ",") {
		size, err := humanize.ParseBytes(text)
		number, valid = float64(size), err == nil
	}
	switch whole := valid && number == math.Trunc(number) && math.Abs(number) < 1<<62; {
	case into.CanFloat() && valid:
		into.SetFloat(number)
	case into.CanFloat():
		return "a number such as 7 or 7.5"
	case whole:
		into.SetInt(int64(number))
	case isSize:
		return "a size such as 500000000, 500MB or 2Gi"
	default:
		return "a whole number"
	}
	return ""
}

func parseBool(text string) (truth, known bool) {
	text = strings.ToLower(text)
	truth = slices.Contains([]string{"true", "yes", "on", "1"}, text)
	return truth, truth || slices.Contains([]string{"false", "no", "off", "0"}, text)
}

package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"reel/deepstream/search"
	"reel/index"
	"reel/internal/client"
	"reel/store"
)

type eventsCommand struct {
	Search   searchCommand     `cmd:"" default:"withargs" help:"List the objects that were seen, the latest first. This is the default."`
	Count    countCommand      `cmd:"" help:"Count distinct objects, in all or by windows of time."`
	List     detectionsCommand `cmd:"" help:"List every detection in a stretch of time."`
	Follow   followCommand     `cmd:"" help:"Print detections as they are stored."`
	Webhooks webhooksCommand   `cmd:"" help:"List, set or delete standing queries."`
}

// filterFlags are the parts of a query that hold for any time.
type filterFlags struct {
	Camera     []string `help:"Only these cameras of the scope, or these sensors of a topic." placeholder:"NAME"`
	Class      []string `help:"Only these classes, such as person,car." placeholder:"CLASS"`
	Confidence string   `help:"The least confidence, from 0 to 1." aliases:"min-confidence" placeholder:"NUMBER"`
	Region     string   `help:"What a box must touch, in fractions of the frame or in pixels." placeholder:"LEFT,TOP,RIGHT,BOTTOM"`
}

func (f filterFlags) values() url.Values {
	values := url.Values{"camera": f.Camera, "class": f.Class, "confidence": {f.Confidence}, "region": {f.Region}}
	maps.DeleteFunc(values, func(_ string, texts []string) bool { return len(texts) == 0 || texts[0] == "" })
	return values
}

type queryFlags struct {
	Name scopeOrStream `arg:"" name:"scope[/stream]" help:"A scope, a recording, or an event stream such as a DeepStream topic."`
	filterFlags
	Begin moment `help:"From this time." placeholder:"TIME"`
	End   moment `help:"Until this time." placeholder:"TIME"`
	listFlags
	Server string `help:"Ask this server, with the token in REEL_TOKEN, instead of reading the store." env:"REEL_SERVER" placeholder:"URL"`
	stateFlags
}

func (f queryFlags) values() url.Values {
	values := f.filterFlags.values()
	for name, at := range map[string]moment{"begin": f.Begin, "end": f.End} {
		if at != 0 {
			values.Set(name, index.Time(at).String())
		}
	}
	return values
}

func (f queryFlags) remote() remoteFlags { return remoteFlags{f.Server, f.stateFlags} }

// withLibrary shares its indexes with a server that has the same state folder and user.
func (f queryFlags) withLibrary(in *invocation, values url.Values, use func(*search.Library, search.Query) error) error {
	query, queryErr := search.ParseQuery(values)
	folder, folderErr := f.ownFolder()
	uri, uriErr := in.storeURI()
	if err := cmp.Or(queryErr, folderErr, uriErr); err != nil {
		return err
	}
	return in.withStore(func(st store.Store) error {
		return use(&search.Library{Store: st, Folder: search.FolderIn(folder, uri)}, query)
	})
}

func (f queryFlags) path(route string, values url.Values) string {
	return client.Path("scopes", f.Name.Scope, "events") + route + "?" + values.Encode()
}

type question[T search.Answer] func(*search.Library, context.Context, string, search.Query) (T, error)

// askOnce goes to the server or to the store, and waits for a whole answer.
func askOnce[T search.Answer](in *invocation, f queryFlags, route string, values url.Values, local question[T]) (answer T, err error) {
	if f.Server == "" {
		err = f.withLibrary(in, values, func(library *search.Library, query search.Query) (err error) {
			answer, err = local(library, in.ctx, f.Name.Scope, query)
			return err
		})
		return answer, err
	}
	for {
		var reply T
		if err := f.remote().call(in, http.MethodGet, f.path(route, values), nil, &reply); err != nil || !reply.Covers().Indexing {
			return reply, err
		}
		in.logger.Info("waiting for the server to index the events")
	}
}

// resolve adds the stream that the command names, as a camera if there are events of one, else as an event stream.
func (f queryFlags) resolve(in *invocation) (url.Values, error) {
	values := f.values()
	if _, err := search.ParseQuery(values); err != nil || f.Name.Stream == "" {
		return values, err
	}
	for _, role := range []string{"camera", "stream"} {
		nothing := url.Values{role: {f.Name.Stream}, "end": {"1970-01-01T00:00:01Z"}}
		answer, err := askOnce(in, f, "/counts", nothing, (*search.Library).Count)
		if err != nil && role == "camera" {
			return nil, err
		}
		if err == nil && answer.Sources > 0 {
			if role == "camera" && len(f.Camera) > 0 {
				return nil, fmt.Errorf("%s is a camera already: for several, name the scope alone and give each with --camera", store.Name(f.Name))
			}
			values.Add(role, f.Name.Stream)
			return values, nil
		}
	}
	values.Add("camera", f.Name.Stream)
	return values, fmt.Errorf("%w for %s: reel detect or a DeepStream application writes them", errNoEvents, store.Name(f.Name))
}

var errNoEvents = errors.New("there are no detection events")

func ask[T search.Answer](in *invocation, f queryFlags, route string, local question[T], more url.Values) (answer T, err error) {
	values, err := f.resolve(in)
	if err != nil {
		return answer, err
	}
	maps.Copy(values, more)
	if answer, err = askOnce(in, f, route, values, local); err == nil {
		if answer.Covers().Sources == 0 { // an empty table would say that nothing came by
			fmt.Fprintln(in.stderr, "reel:", errNoEvents, "for these cameras at all")
		}
		for _, problem := range answer.Covers().Problems {
			fmt.Fprintln(in.stderr, "reel:", printable(problem))
		}
	}
	return answer, err
}

// printable keeps what an event says from steering the terminal.
func printable(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.Quote(text)
	}
	return cmp.Or(text, "-")
}

func exactTime(t index.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

const detectionHeader = "CAMERA\tCLASS\tOBJECT\tCONFIDENCE\tBOX"

func detectionCells(d search.Detection) []any {
	confidence := "-"
	if d.Confidence != nil {
		confidence = fmt.Sprintf("%.2f", *d.Confidence)
	}
	return []any{printable(d.Camera), printable(d.Class), printable(d.Object), confidence, fmt.Sprintf("%g,%g,%g,%g", d.Box.Left, d.Box.Top, d.Box.Right, d.Box.Bottom)}
}

func detectionRow(d search.Detection) []any {
	return append([]any{exactTime(d.Time), d.Kind}, detectionCells(d)...)
}

type searchCommand struct {
	queryFlags
	Limit int `help:"The most to list, or 0 for all." default:"100"`
}

func (c *searchCommand) Run(in *invocation) error {
	if c.Limit < 0 {
		return errors.New("--limit is negative")
	}
	found := []search.Sighting{}
	for page := (&search.Sightings{}); ; {
		size := min(cmp.Or(c.Limit, len(found)+search.MaxLimit)-len(found), search.MaxLimit)
		var err error
		if page, err = ask(in, c.queryFlags, "", (*search.Library).Search, url.Values{"limit": {strconv.Itoa(size)}, "after": {page.Next}}); err != nil {
			return err
		}
		if found = append(found, page.Sightings...); page.Next == "" {
			break
		}
		if len(found) == c.Limit {
			fmt.Fprintf(in.stderr, "reel: these are the latest %d; --limit lists more\n", c.Limit)
			break
		}
	}
	return printRows(in, c.listFlags, found, "BEGIN\tFOR\t"+detectionHeader, func(s search.Sighting) []any {
		return append([]any{exactTime(s.Begin), s.End.Sub(s.Begin).Round(time.Second / 10)}, detectionCells(s.Detection)...)
	})
}

type countCommand struct {
	queryFlags
	Window string `help:"Count in windows of this length, such as 15m or 24h." placeholder:"LENGTH"`
}

func (c *countCommand) Run(in *invocation) error {
	answer, err := ask(in, c.queryFlags, "/counts", (*search.Library).Count, url.Values{"window": {c.Window}})
	if err != nil {
		return err
	}
	return printRows(in, c.listFlags, answer.Windows, "BEGIN\tEND\tOBJECTS\tCLASSES", func(count search.Count) []any {
		var classes []string
		for _, class := range slices.Sorted(maps.Keys(count.Classes)) {
			classes = append(classes, fmt.Sprintf("%s=%d", printable(class), count.Classes[class]))
		}
		return []any{shortTime(count.Begin), shortTime(count.End), count.Objects, strings.Join(classes, ", ")}
	})
}

type detectionsCommand struct{ queryFlags }

func (c *detectionsCommand) Run(in *invocation) error {
	answer, err := ask(in, c.queryFlags, "/detections", (*search.Library).Detections, nil)
	if err != nil {
		return err
	}
	return printRows(in, c.listFlags, answer.Detections, "TIME\tKIND\t"+detectionHeader, detectionRow)
}

type followCommand struct{ queryFlags }

func (c *followCommand) Run(in *invocation) error {
	values, err := c.resolve(in)
	if errors.Is(err, errNoEvents) { // they may yet come
		in.logger.Info("it has no events yet, and is taken to be a camera", "name", store.Name(c.Name))
	} else if err != nil {
		return err
	}
	var mutex sync.Mutex
	show := func(d search.Detection) (err error) {
		mutex.Lock()
		defer mutex.Unlock()
		if c.JSON {
			return json.NewEncoder(in.stdout).Encode(d)
		}
		_, err = fmt.Fprintln(in.stdout, detectionRow(d)...)
		return err
	}
	if err = c.follow(in, values, func() { in.logger.Info("waiting for events") }, show); errors.Is(in.ctx.Err(), context.Canceled) { // the usual way to end it
		return nil
	}
	return err
}

func (c *followCommand) follow(in *invocation, values url.Values, ready func(), show func(search.Detection) error) error {
	if c.Server != "" {
		remote, err := c.remote().client()
		if err != nil {
			return err
		}
		return client.Follow(in.ctx, remote, c.path("/live", values), ready, show)
	}
	return c.withLibrary(in, values, func(library *search.Library, query search.Query) error {
		tails, err := library.Tails(in.ctx, c.Name.Scope, query)
		if err != nil {
			return err
		}
		ready()
		return library.Follow(in.ctx, c.Name.Scope, query, tails, func(arrival search.Arrival) (err error) {
			for i := 0; i < len(arrival.Detections) && err == nil; i++ {
				err = show(arrival.Detections[i])
			}
			return err
		})
	})
}

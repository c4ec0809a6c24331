package playback

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"strconv"
	"time"

	"reel/index"
	"reel/store"
	"reel/video"
	"reel/video/export"
)

func (r request) export() error {
	serve, known := map[string]func(request) error{"mp4": request.exportFile, "fmp4": request.exportFragments}[cmp.Or(r.Query("format"), "mp4")]
	if !known {
		return fmt.Errorf("%w format %.30q: use mp4 or fmp4", store.ErrInvalid, r.Query("format"))
	}
	leave, err := r.service.exports.enter()
	if err != nil {
		r.Header("Retry-After", "5")
		return err
	}
	defer leave()
	return reading(serve)(r)
}

// exportRange finds the frames. The parameter from, an offset, selects a later file of the same range.
func (r request) exportRange() (*video.View, export.Range, error) {
	ctx := r.Request.Context()
	times, timesErr := r.interval()
	from, fromErr := parseNumber("from offset", cmp.Or(r.Query("from"), "0"), 63)
	view, viewErr := r.reader.View(ctx)
	if err := cmp.Or(timesErr, fromErr, viewErr); err != nil {
		return nil, export.Range{}, err
	}
	within, err := export.FindBoundedRange(ctx, view, times)
	if err == nil && from > within.Begin {
		within.Begin, err = from, view.CheckBoundary(ctx, from)
	}
	return view, within, err
}

func (r request) exportFile() error {
	p, err := r.exportPlan()
	if err != nil {
		return err
	}
	defer r.service.exports.release(p)
	r.describeExport(p.Covers.Begin, p.Rest)
	r.Header("ETag", fmt.Sprintf(`"%x-%x-%x-%x"`, p.within.Begin, p.within.End, uint64(p.Covers.Begin), p.Size()))
	content := p.OpenWith(r.Request.Context(), r.reader)
	defer content.Close()
	out := newBulkWriter(r.Writer)
	http.ServeContent(out, r.Request, "", time.Time{}, content)
	return out.err
}

func (r request) exportPlan() (*plan, error) {
	exports, key := &r.service.exports, download{r.RemoteIP(), r.Request.RequestURI}
	view, within, err := r.exportRange()
	if err != nil {
		return nil, err
	}
	ranges := r.GetHeader("Range")
	if p := exports.find(key); p != nil {
		// Finding the range anew has checked this caller's own pass, which may be narrower.
		if continues := ranges != "" && ranges != "bytes=0-"; continues && p.within.Begin == within.Begin && p.within.End <= within.End {
			return p, nil
		}
		exports.release(p)
	}
	audit, err := r.newAudit(view, within)
	if err != nil {
		return nil, err
	}
	defer audit.wait()
	file, err := export.Plan(r.Request.Context(), view, within, func(int64) { audit.start() })
	if err != nil {
		return nil, err
	}
	return exports.keep(key, file, within), nil
}

func (r request) exportFragments() error {
	ctx := r.Request.Context()
	view, whole, err := r.exportRange()
	if err != nil {
		return err
	}
	within, err := export.SameTracks(ctx, view, whole)
	if err != nil {
		return err
	}
	audit, err := r.newAudit(view, within)
	if err != nil {
		return err
	}
	if r.describeExport(audit.covers.Begin, export.Range{Begin: within.End, End: whole.End}); r.Request.Method == http.MethodHead {
		return nil
	}
	defer audit.wait()
	source := export.NewSource(r.reader, within)
	defer source.Close()
	if err := export.Stream(ctx, auditedWriter{newBulkWriter(r.Writer), audit}, source); err != nil {
		return err
	}
	if source.Rest.End != 0 {
		return fmt.Errorf("%w: the codec changes with no discontinuity; use format=mp4", video.ErrUnsupported)
	}
	return nil
}

func (r request) describeExport(begin index.Time, rest export.Range) {
	filename := r.name.Stream + begin.UTC().Format("-20060102T150405Z") + ".mp4"
	r.Header("Content-Type", mp4Type)
	r.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filename}))
	if rest.Begin < rest.End {
		query := r.Request.URL.Query()
		query.Set("from", strconv.FormatInt(rest.Begin, 10))
		r.Header("Link", `<export.mp4?`+query.Encode()+`>; rel="next"`)
	}
}

package operator

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"reel/internal/api"
	"reel/internal/client"
	"reel/internal/fleet"
	"reel/internal/manifest"
	"reel/internal/resources"
	"reel/recorder"
)

const (
	// sourceLabel marks what the operator has put into Reel. It holds the resource's own name, so a copy under another is not marked.
	sourceLabel = "reel-operator/source"
	// Reel shows no passwords, so one that was changed there is put right only when everything is sent again.
	resendInterval = 5 * time.Minute
	listTimeout    = 15 * time.Second
)

// parcel is a camera with the resources that Reel needs for it.
type parcel struct {
	camera    *object
	resources []*manifest.Resource
}

func sourceOf(resource *manifest.Resource) string {
	return resource.Metadata.Namespace + "/" + resource.Metadata.Name
}

func marked(resource *manifest.Resource) *manifest.Resource {
	resource.Metadata.Labels = map[string]string{sourceLabel: sourceOf(resource)}
	return resource
}

func isMarked(held api.Resource) bool {
	return held.Resource != nil && held.Metadata.Labels[sourceLabel] == sourceOf(held.Resource)
}

func pathOf(id manifest.ID, rest ...string) string {
	return client.Path(append([]string{"scopes", id.Scope, id.Kind.Noun() + "s", id.Name}, rest...)...)
}

func (n *namespace) syncCameras(ctx context.Context, cameras []*object, pipelines writers) {
	err := n.readScope(ctx)
	if n.noteReach(err); err != nil {
		n.sent = nil // it may come back from a backup
		for _, camera := range cameras {
			camera.observed = observation{phase: phaseUnknown}
			camera.obstacle = because(reasonUnavailable, "%v", err)
		}
		return
	}
	if n.sent == nil || time.Since(n.sentSince) > resendInterval {
		n.sent, n.sentSince = manifest.Set{}, time.Now()
	}
	// Removing comes first, as a camera that was renamed needs its stream.
	n.removeLeftovers(ctx, cameras)
	var parcels []parcel
	for _, camera := range cameras {
		if held := n.held[camera.id]; isMarked(held) {
			camera.observed = observeCamera(held)
		}
		if camera.obstacle != nil {
			continue
		}
		var wanted []*manifest.Resource
		if wanted, camera.obstacle = n.resourcesFor(ctx, camera.resource, pipelines); slices.ContainsFunc(wanted, n.differs) {
			parcels = append(parcels, parcel{camera, wanted})
		}
	}
	n.send(ctx, parcels)
	for _, camera := range cameras {
		if held := n.held[camera.id]; camera.obstacle != nil && camera.stopped() && isMarked(held) && held.Runs() {
			n.logChange("stopping", camera.id, n.reel.Call(ctx, http.MethodPost, pathOf(camera.id, "stop"), nil, nil))
		}
	}
}

func (n *namespace) readScope(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	held := map[manifest.ID]api.Resource{}
	for _, kinds := range []string{"cameras", "secrets"} {
		var listed []api.Resource
		if err := n.reel.Call(ctx, http.MethodGet, client.Path("scopes", n.name, kinds), nil, &listed); err != nil {
			return err
		}
		for _, resource := range listed {
			held[resource.ID()] = resource
		}
	}
	n.held = held
	return nil
}

func (n *namespace) noteReach(err error) {
	if away := err != nil; away && !n.away {
		n.logger.Warn("cannot use Reel; its cameras are left as they are", "error", err)
	} else if n.away && !away {
		n.logger.Info("Reel is back")
	}
	n.away = err != nil
}

// removeLeftovers deletes the operator's cameras that Kubernetes no longer has, and its secrets that nothing uses.
func (n *namespace) removeLeftovers(ctx context.Context, cameras []*object) {
	wanted := map[manifest.ID]bool{}
	for _, camera := range cameras {
		wanted[camera.id] = true
	}
	for id, held := range n.held {
		if !isMarked(held) || wanted[id] || len(held.Status.UsedBy) > 0 {
			continue
		}
		err := n.reel.Call(ctx, http.MethodDelete, pathOf(id), nil, nil)
		if n.logChange("deleting", id, err); err == nil {
			delete(n.held, id)
			delete(n.sent, id)
		} else if !isRefusal(err) {
			return
		}
	}
}

func (n *namespace) logChange(action string, id manifest.ID, err error) {
	if err != nil {
		n.logger.Warn(fmt.Sprintf("%s %s failed", action, id), "error", err)
	} else {
		n.logger.Info(fmt.Sprintf("%s %s", action, id))
	}
}

// resourcesFor returns a camera's secrets and then the camera, as Reel is to have them.
func (n *namespace) resourcesFor(ctx context.Context, camera *manifest.Resource, pipelines writers) ([]*manifest.Resource, *obstacle) {
	wanted, obstacle := n.loginsOf(ctx, camera)
	if obstacle != nil {
		return nil, obstacle
	}
	// A camera runs in Reel's own container.
	camera.Spec.Image, camera.Spec.PullPolicy, camera.Spec.Resources = "", "", nil
	wanted = append(wanted, marked(camera))
	for _, resource := range wanted {
		if held, found := n.held[resource.ID()]; found && !isMarked(held) {
			return nil, because(reasonConflict, "Reel has a %s that did not come from Kubernetes: delete it there, or choose another name", resource.ID())
		}
	}
	if obstacle := pipelines.conflict(camera); obstacle != nil {
		return nil, obstacle
	}
	return wanted, nil
}

// differs notices a change on either side.
func (n *namespace) differs(wanted *manifest.Resource) bool {
	sent, held := n.sent[wanted.ID()], n.held[wanted.ID()].Resource
	return sent == nil || held == nil || !sent.Equal(wanted) || !held.Equal(wanted.Masked())
}

// isRefusal tells a request that Reel will not take from a Reel that takes none.
func isRefusal(err error) bool {
	refusal, is := errors.AsType[*client.Error](err)
	return is && refusal.Status < http.StatusInternalServerError && refusal.Status != http.StatusUnauthorized && refusal.Status != http.StatusTooManyRequests
}

// send applies all at once. Reel takes all or nothing, so after a refusal each half is tried alone.
func (n *namespace) send(ctx context.Context, parcels []parcel) {
	if len(parcels) == 0 {
		return
	}
	var list []*manifest.Resource
	distinct := manifest.Set{}
	for _, p := range parcels {
		for _, resource := range p.resources {
			if distinct[resource.ID()] == nil {
				distinct[resource.ID()], list = resource, append(list, resource)
			}
		}
	}
	var results []resources.Result
	switch err := n.reel.Call(ctx, http.MethodPost, client.Path("apply"), list, &results); {
	case err == nil:
		n.noteSent(parcels, results)
	case !isRefusal(err):
		for _, p := range parcels {
			p.camera.obstacle = because(reasonUnavailable, "%v", err)
		}
	case len(parcels) == 1:
		parcels[0].camera.obstacle = because(reasonRefused, "%v", err)
	default:
		n.send(ctx, parcels[:len(parcels)/2])
		n.send(ctx, parcels[len(parcels)/2:])
	}
}

func (n *namespace) noteSent(parcels []parcel, results []resources.Result) {
	changed := map[manifest.ID]resources.Result{}
	for _, result := range results {
		if result.Outcome != resources.Unchanged {
			changed[result.ID] = result
		}
	}
	for _, p := range parcels {
		for _, resource := range p.resources {
			n.sent[resource.ID()] = resource
			if result, found := changed[resource.ID()]; found {
				n.held[resource.ID()] = api.Resource{Resource: resource.Masked()}
				// What was observed is of the version before.
				p.camera.observed = observation{phase: phasePending}
				for _, warning := range result.Warnings {
					n.events.Eventf(p.camera.Unstructured, nil, corev1.EventTypeWarning, "Warning", "Apply", "%s", printable(warning))
				}
			}
		}
	}
}

func observeCamera(held api.Resource) observation {
	observed := observation{phase: phasePending, detail: held.Status.Reason}
	switch held.Status.State {
	case string(recorder.Recording), fleet.Moving:
		return observation{phase: phaseRunning}
	case fleet.Unknown:
		observed.phase = phaseUnknown
	case fleet.Stopped:
		observed.phase = phaseStopped
	case string(recorder.Stalled), string(recorder.CameraError), string(recorder.StoreError), fleet.ConfigError:
		observed.phase = phaseFailed
	}
	return observed
}

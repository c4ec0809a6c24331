package operator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"reel/internal/manifest"
)

// The reasons why a spec is not in force.
const (
	reasonInvalid     = "InvalidSpec"
	reasonSecret      = "SecretUnusable"
	reasonConflict    = "Conflict"
	reasonRefused     = "Refused"
	reasonUnavailable = "ReelUnavailable"
)

// obstacle keeps a spec from being put in force. Whatever ran before goes on.
type obstacle struct{ reason, message string }

func because(reason, format string, arguments ...any) *obstacle {
	return &obstacle{reason, fmt.Sprintf(format, arguments...)}
}

// object is a camera or a pipeline in Kubernetes, and what one pass finds out about it.
type object struct {
	*unstructured.Unstructured
	id manifest.ID
	// resource is nil if the spec is invalid, and then there is an obstacle.
	resource *manifest.Resource
	obstacle *obstacle
	// observed is how the version in force is doing. It is zero if there is none.
	observed observation
}

func blank(kind manifest.Kind) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": kind.APIVersion(), "kind": string(kind)}}
}

// objects lists the oldest first, as that one wins a stream that two want.
func (n *namespace) objects(ctx context.Context, kind manifest.Kind) (objects []*object, err error) {
	list := &unstructured.UnstructuredList{Object: blank(kind + "List").Object}
	// Nothing here changes an object, and copying thousands would be most of a pass.
	if err := n.kube.List(ctx, list, kube.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	for i := range list.Items {
		item := &list.Items[i]
		if item.GetDeletionTimestamp() != nil {
			continue
		}
		o := &object{Unstructured: item, id: manifest.ID{Kind: kind, Scope: n.name, Name: item.GetName()}}
		if o.resource, err = manifest.FromKubernetes(o.id, item.Object["spec"]); err != nil {
			o.obstacle = because(reasonInvalid, "%v", err)
		}
		objects = append(objects, o)
	}
	slices.SortFunc(objects, func(a, b *object) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), strings.Compare(a.id.Name, b.id.Name))
	})
	return objects, nil
}

func (o *object) awaitsReel() bool {
	return o.obstacle != nil && o.obstacle.reason == reasonUnavailable
}

// stopped reads the state even from an invalid spec: no obstacle may keep a camera from being switched off.
func (o *object) stopped() bool {
	state, _, _ := unstructured.NestedString(o.Object, "spec", "state") // the CRD has it as a string
	return strings.EqualFold(strings.TrimSpace(state), manifest.Stopped)
}

package operator

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

// isDeleted is true only on the API server's own word. A namespace that is being deleted takes the operator's
// role and lease with it, perhaps before its cameras, but being forbidden must never end a recording.
func (n *namespace) isDeleted(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	found, err := n.namespaces.Get(ctx, n.name, metav1.GetOptions{})
	if err != nil {
		return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) // such as a proxy's 404
	}
	return found.DeletionTimestamp != nil
}

// untilDeleted ends the context when the namespace is deleted, so that no pass puts back what clearScope removes.
func (n *namespace) untilDeleted(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancel(ctx)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if n.isDeleted(ctx) {
			n.logger.Info("the namespace is deleted")
			stop()
		}
	}, pauseFactor*n.interval)
	return ctx, stop
}

// clearScope removes the operator's cameras from Reel, and the next time their secrets. It needs no lease, as any may do it.
func (n *namespace) clearScope(ctx context.Context) {
	if err := n.readScope(ctx); err != nil {
		n.logger.Warn("cannot remove the cameras of a deleted namespace; trying again", "error", err)
		return
	}
	n.removeLeftovers(ctx, nil)
}

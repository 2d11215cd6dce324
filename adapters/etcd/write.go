package etcd

import (
	"context"
	"errors"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	// maxWrites bounds a Locker's writes in flight, since etcd sheds load that it cannot apply.
	maxWrites  = 128
	retryPause = 100 * time.Millisecond
)

// write does op, which must be safe to repeat, until etcd accepts or refuses it.
// The client does not repeat a write that may have reached the server.
func (l *Locker) write(ctx context.Context, op clientv3.Op) error {
	if err := l.writes.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.writes.Release(1)
	for {
		err := l.attempt(ctx, func(ctx context.Context) error {
			_, err := l.client.Do(ctx, op)
			return err
		})
		if !passing(err) || !pause(ctx) {
			return err
		}
	}
}

// remove deletes one of this Locker's keys in the background. It never gives up:
// the key's lease is being kept alive. l.mu is held.
func (l *Locker) remove(key string) {
	if l.ctx.Err() != nil {
		return
	}
	l.tasks.Go(func() {
		for l.write(l.ctx, clientv3.OpDelete(key)) != nil {
			if !pause(l.ctx) {
				return
			}
		}
	})
}

// attempt bounds one call, since a silent connection gives no error.
func (l *Locker) attempt(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(clientv3.WithRequireLeader(ctx), l.ttl/3)
	defer cancel()
	return call(ctx)
}

// passing reports whether err is an outage or overload, and not a refusal.
func passing(err error) bool {
	code := status.Code(err)
	if etcdErr, ok := errors.AsType[rpctypes.EtcdError](err); ok {
		code = etcdErr.Code()
	}
	return code == codes.Unavailable || code == codes.DeadlineExceeded ||
		errors.Is(err, context.DeadlineExceeded) || errors.Is(err, rpctypes.ErrTooManyRequests)
}

// pause waits before another try, and reports whether ctx is still live.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(retryPause):
		return true
	}
}

package ledger

import (
	"context"
	"slices"
	"sync"
)

// maxViews bounds the texts that one call holds on to. The latest are kept.
const maxViews = 256

// An Account is the dealings of one running call or hook with its reader's ledger.
type Account struct {
	Ledger *Ledger

	direct bool

	mu    sync.Mutex // guards what follows
	shown []View
	inner *Ledger
}

// Direct returns an account for calls outside any batch. What they show counts as seen at once.
func Direct(l *Ledger) *Account { return &Account{Ledger: l, direct: true} }

// Inner returns the record of the tool or hook itself, for the batches that it
// nests. It knows what the outer one knows. Its reads never reach the outer one,
// but its edits keep that current.
func (a *Account) Inner() *Ledger {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.inner == nil {
		a.inner = &Ledger{outer: a.Ledger}
	}
	return a.inner
}

// Show notes that the call is about to return v.Text. Call it while the file is locked.
func (a *Account) Show(v View) {
	v.stamp = a.Ledger.now()
	if a.direct {
		a.Ledger.commit(v.place(v.Text), 0, 0)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.shown) == maxViews {
		a.shown = slices.Delete(a.shown, 0, 1)
	}
	a.shown = append(a.shown, v)
}

// Key is the context key of the *Account.
type Key struct{}

// With returns a context that carries a, which may be nil.
func With(ctx context.Context, a *Account) context.Context { return context.WithValue(ctx, Key{}, a) }

// Of returns the account of ctx, or nil.
func Of(ctx context.Context) *Account {
	a, _ := ctx.Value(Key{}).(*Account)
	return a
}

package batch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

// A storedError knows the sentinels that it wrapped by their texts. So it needs no
// list of them, and serves those of other packages too.
type storedError struct {
	Text   storedText   `json:"text"`
	Causes []storedText `json:"causes,omitempty"`
	Panic  *storedPanic `json:"panic,omitempty"`
}

type storedPanic struct {
	Value storedText `json:"value,omitempty"`
	Stack storedText `json:"stack"`
}

// matchedSentinels are those that errors often match through an Is method, without wrapping them.
var matchedSentinels = []error{fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, context.Canceled, context.DeadlineExceeded}

func storeError(err error) *storedError {
	if err == nil {
		return nil
	}
	if stored, ok := err.(*storedError); ok { //nolint:errorlint // one that merely wraps it has a text of its own
		return stored
	}
	stored := &storedError{Text: storedText(errorText(err))}
	stored.addCauses(err)
	for _, sentinel := range matchedSentinels {
		if errors.Is(err, sentinel) && !stored.Is(sentinel) {
			stored.Causes = append(stored.Causes, storedText(sentinel.Error()))
		}
	}
	if p, ok := errors.AsType[*PanicError](err); ok {
		stored.Panic = &storedPanic{Stack: storedText(p.Stack)}
		if p.Value != nil {
			stored.Panic.Value = storedText(fmt.Sprint(p.Value))
		}
	}
	return stored
}

// maxSentinel is the length of text above which an error that wraps others is taken
// to be no sentinel. Without it a long message would be stored once for each wrapping.
const maxSentinel = 200

// addCauses adds the texts of the errors in err's tree that may be sentinels.
func (e *storedError) addCauses(err error) {
	var wrapped []error
	switch err := err.(type) { //nolint:errorlint // this is the walk that errors.Is makes
	case nil:
		return
	case *storedError:
		e.Causes = append(append(e.Causes, err.Text), err.Causes...)
		return
	case interface{ Unwrap() error }:
		wrapped = []error{err.Unwrap()}
	case interface{ Unwrap() []error }:
		wrapped = err.Unwrap()
	}
	if text := storedText(errorText(err)); (len(wrapped) == 0 || len(text) <= maxSentinel) && text != e.Text {
		e.Causes = append(e.Causes, text)
	}
	for _, inner := range wrapped {
		e.addCauses(inner)
	}
}

func (e *storedError) Error() string { return string(e.Text) }

func (e *storedError) Is(target error) bool {
	text := storedText(errorText(target))
	return text == e.Text || slices.Contains(e.Causes, text)
}

func (e *storedError) Unwrap() error {
	if e.Panic == nil {
		return nil
	}
	p := &PanicError{Stack: []byte(e.Panic.Stack)}
	if e.Panic.Value != "" {
		p.Value = string(e.Panic.Value)
	}
	return p
}

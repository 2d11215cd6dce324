package einobatch

import (
	"sync"

	"github.com/toolbatch/toolbatch/batch"
)

// A buffer holds the chunks of a stream, for one reader. The zero value is empty.
type buffer struct {
	mu     sync.Mutex
	chunks []batch.Output
	grown  chan struct{} // closed at the next chunk; nil if nobody waits
}

func (b *buffer) add(chunk batch.Output) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.chunks = append(b.chunks, chunk)
	if b.grown != nil {
		close(b.grown)
		b.grown = nil
	}
}

// wait returns the chunk at index, or false if done is closed and there is none.
func (b *buffer) wait(index int, done <-chan struct{}) (batch.Output, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if index == len(b.chunks) {
		grown := make(chan struct{})
		b.grown = grown
		b.mu.Unlock()
		select {
		case <-grown:
		case <-done:
		}
		b.mu.Lock()
	}
	if index == len(b.chunks) {
		return batch.Output{}, false
	}
	return b.chunks[index], true
}

//go:build unix && !linux

package process

// These systems have no cheap way to find a process that has left its group.

type (
	marks     struct{}
	markRange struct{}
)

func (*marks) choose()           {}
func (*marks) pattern() string   { return "" }
func (*marks) all() markRange    { return markRange{} }
func (*marks) put(int) markRange { return markRange{} }

func (*group) members() (live []int, known bool) { return nil, false }
func (*group) reap()                             {}
func (*group) runnable() int                     { return 1 }

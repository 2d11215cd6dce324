package pathlock

import (
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func read(path string) Claim  { return Claim{Path: path} }
func write(path string) Claim { return Claim{Path: path, Write: true} }

func TestOverlapDecidesConflictAndCoverInBothOrders(t *testing.T) {
	type relation int
	const (
		apart relation = iota
		above
		same
	)
	for _, c := range []struct {
		a  string
		is relation
		b  string
	}{
		{"/ws/a", same, "/ws/a"},
		{"/ws/a", same, "/ws/a/"},
		{"/ws/a", same, "//ws//./a"},
		{"/ws/a", same, "ws/a"},
		{"/ws/a", same, "/ws/x/../a"},
		{"a", same, "../a"},
		{"", same, "/"},
		{".", same, "/"},
		{"/ws", above, "/ws/a"},
		{"/ws/", above, "/ws/a/b/c"},
		{"/ws", above, "/ws/.git"},
		{"/", above, "C:/ws"},
		{"C:/", above, "C:/ws"},
		{".", above, "a/b"},
		{"", above, "..."},
		{"/ws/a", apart, "/ws/b"},
		{"/ws/a", apart, "/ws/ab"},
		{"/ws/a", apart, "/ws/A"},
		{"/ws/a", apart, `/ws/a\b`},
		{"/ws/a/x", apart, "/ws/b/x"},
		{"C:/ws", apart, "D:/ws"},
	} {
		for _, a := range []Claim{read(c.a), write(c.a)} {
			for _, b := range []Claim{read(c.b), write(c.b)} {
				want := c.is != apart && (a.Write || b.Write)
				assert.Equal(t, want, Conflict([]Claim{a}, []Claim{b}), "%v then %v", a, b)
				assert.Equal(t, want, Conflict([]Claim{b}, []Claim{a}), "%v then %v", b, a)
				assert.Equal(t, c.is != apart && (a.Write || !b.Write), a.Covers(b), "%v covers %v", a, b)
				assert.Equal(t, c.is == same && (b.Write || !a.Write), b.Covers(a), "%v covers %v", b, a)
			}
		}
	}
}

func FuzzConflictIsCoverInEitherDirection(f *testing.F) {
	f.Add("a/b", "/a/")
	f.Add("../a/./", "//a/..b")
	f.Fuzz(func(t *testing.T, a, b string) {
		require.Equal(t, path.Clean("/" + a)[1:], clean(a))
		want := write(a).Covers(read(b)) || write(b).Covers(read(a))
		require.Equal(t, want, Conflict([]Claim{write(a)}, []Claim{read(b)}))
	})
}

package ledger

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const five = "a\nb\nc\nd\ne\n"

func file(path, content string) File {
	f := File{Path: path}
	_, _ = f.Version.Write([]byte(content))
	return f
}

// view shows the lines from first up to next.
func view(f File, content string, first, next int) View {
	all := slices.Collect(strings.Lines(content))
	v := View{File: f, First: first, ToEnd: next > len(all)}
	for n := first; n < next && n <= len(all); n++ {
		v.Text += fmt.Sprintf("%6d\t%s", n, all[n-1])
	}
	return v
}

// show returns the function that commits a view.
func show(l *Ledger, v View) func() {
	a := &Account{Ledger: l}
	a.Show(v)
	views := a.Views(v.Text)
	return func() { l.Commit(views, 0, 0) }
}

func read(l *Ledger, path, content string) { show(l, view(file(path, content), content, 1, end))() }

func edit(l *Ledger, path, from, to string) {
	l.Edited(file(path, to), file(path, from).Version, []byte(from), []byte(to))
}

func TestAViewCountsOnceCommitted(t *testing.T) {
	var l Ledger
	f := file("/f\xff", five)
	commit := show(&l, view(f, five, 1, end))
	assert.True(t, l.Empty())
	assert.Equal(t, Verdict{Unseen: 1}, l.Check(f))
	commit()
	assert.Equal(t, Verdict{Known: true}, l.Check(f))
	assert.Equal(t, Verdict{Known: true, Unseen: 1, Changed: true}, l.Check(file(f.Path, "other")))
}

func TestALateViewFollowsOwnChanges(t *testing.T) {
	var l Ledger
	commit, content := show(&l, view(file("/f", five), five, 1, end)), five
	for range 3 * maxRevisions {
		edit(&l, "/f", content, content+"x\n")
		content += "x\n"
	}
	commit()
	assert.Zero(t, l.Check(file("/f", content)).Unseen)

	commit = show(&l, view(file("/g", five), five, 1, end))
	l.Wrote(file("/g", "new"))
	commit()
	assert.Zero(t, l.Check(file("/g", "new")).Unseen)
	assert.True(t, l.Check(file("/g", five)).Changed, "somebody put the old content back")
}

func TestAnEditDoesNotHideAForeignChange(t *testing.T) {
	var l Ledger
	read(&l, "/f", five)
	edit(&l, "/f", five+"foreign\n", five+"foreign\nmine\n")
	assert.Equal(t, Verdict{Known: true, Unseen: 1, Changed: true}, l.Check(file("/f", five+"foreign\nmine\n")))
}

func TestOnlyLinesThatArriveCount(t *testing.T) {
	f := file("/f", five)
	v := view(f, five, 1, end) // 9 bytes a line
	for name, c := range map[string]struct {
		text               string
		cut                []int
		head, tail, unseen int
	}{
		"wrapped":        {text: "<r>" + v.Text + "</r>"},
		"trimmed":        {text: "<r>" + strings.TrimSpace(v.Text) + "</r>"},
		"replaced":       {text: "hidden", unseen: 1},
		"redacted":       {text: strings.Replace(v.Text, "c", "*", 1), unseen: 3},
		"truncated":      {text: v.Text[:30], unseen: 4},
		"a long line":    {text: v.Text, cut: []int{2}, unseen: 2},
		"budget":         {text: v.Text, head: 20, tail: 22, unseen: 3},
		"budget, around": {text: "0123456789" + v.Text, head: 2, tail: 10},
	} {
		a := &Account{Ledger: new(Ledger)}
		v.Cut = c.cut
		a.Show(v)
		a.Ledger.Commit(a.Views(c.text), c.head, c.tail)
		assert.Equal(t, c.unseen, a.Ledger.Check(f).Unseen, name)
	}
}

func TestPagesAddUpAcrossAnEdit(t *testing.T) {
	var l Ledger
	show(&l, view(file("/f", five), five, 1, 4))()
	longer := strings.Replace(five, "b", "x\ny\nz", 1)
	edit(&l, "/f", five, longer)
	f := file("/f", longer)
	assert.Equal(t, Verdict{Known: true, Unseen: 6}, l.Check(f))
	Direct(&l).Show(view(f, longer, 6, end))
	assert.Zero(t, l.Check(f).Unseen)
}

func TestAnInnerLedgerKeepsItsReads(t *testing.T) {
	var outer Ledger
	read(&outer, "/known", five)
	inner := (&Account{Ledger: &outer}).Inner()
	assert.False(t, inner.Empty())
	read(inner, "/private", five)
	edit(inner, "/known", five, "b\n")
	edit(inner, "/private", five, "b\n")
	assert.Zero(t, inner.Check(file("/private", "b\n")).Unseen)
	assert.Zero(t, outer.Check(file("/known", "b\n")).Unseen)
	assert.Equal(t, 1, outer.Check(file("/private", "b\n")).Unseen)
}

func TestNamesOfOneFileShareTheirRecord(t *testing.T) {
	var l, restored Ledger
	a, b := file("/a", five), file("/b", "b\n")
	a.ID, b.ID = "1:2", "1:2"
	show(&l, view(a, five, 1, end))()
	l.Edited(b, a.Version, []byte(five), []byte("b\n"))
	a.Version = b.Version
	require.NoError(t, restored.Import(l.Export([]string{"/a"})))
	assert.Zero(t, l.Check(a).Unseen)
	assert.Zero(t, restored.Check(a).Unseen)
}

func TestImportKeepsWhatIsNewer(t *testing.T) {
	var l Ledger
	assert.Nil(t, l.Export([]string{"/f"}))
	read(&l, "/f", five)
	old := l.ExportAll()
	l.Wrote(file("/f", "new"))
	require.NoError(t, l.Import(old))
	assert.Zero(t, l.Check(file("/f", "new")).Unseen)

	assert.ErrorContains(t, l.Import([]byte(`{"format":2,"files":[]}`)), "format 2")
	for _, bad := range []string{`{}`, `[`, `{"format":1,"files":{"/f":{"stamp":1}}}`, string(old[:len(old)-3])} {
		assert.Error(t, l.Import([]byte(bad)), bad)
	}
}

// Journals hold views, so every later release must open this sample.
func TestViewsOfFormatOneAreCommitted(t *testing.T) {
	var l Ledger
	l.Commit([]byte(`"AQoAAAAAAAAA8oxyiQWDY_sAAAAAAAAAAIetdVUZZAYAAQAAAAAAAAABAgAAAAAAAAAKAAAAL2YAEAIQAhACEAIQ"`), 30, 31)
	assert.Equal(t, Verdict{Known: true, Unseen: 4}, l.Check(file("/f", five)))
}

func TestTheOldestFilesAreForgotten(t *testing.T) {
	var l Ledger
	for i := range 2*generation + 1 {
		l.Wrote(File{Path: fmt.Sprint("/", i)})
	}
	assert.False(t, l.Check(File{Path: "/0"}).Known)
	assert.True(t, l.Check(File{Path: fmt.Sprint("/", generation)}).Known)
}

// Every line is unique, so a plain set tells which ones the reader has seen.
func TestNoUnseenLineCountsAsSeen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, seen, made := new(Ledger), map[string]bool{}, 0
		fresh := func(n int, known bool) (lines []string) {
			for range n {
				made++
				lines = append(lines, fmt.Sprintf("line %d\n", made))
				seen[lines[len(lines)-1]] = known
			}
			return lines
		}
		content := fresh(6, false)
		var pending []func()
		for range 25 {
			before := strings.Join(content, "")
			i := rapid.IntRange(0, len(content)-1).Draw(t, "from")
			j := rapid.IntRange(i+1, len(content)).Draw(t, "to")
			switch step := rapid.IntRange(0, 7).Draw(t, "step"); step {
			case 0, 1, 2:
				content = slices.Replace(content, i, j, fresh(rapid.IntRange(1, 3).Draw(t, "new"), step > 0)...)
				if step > 0 {
					edit(l, "/f", before, strings.Join(content, ""))
				}
			case 3:
				for _, commit := range pending {
					commit()
				}
				pending = nil
			default:
				commit, shown := show(l, view(file("/f", before), before, i+1, j+1)), slices.Clone(content[i:j])
				pending = append(pending, commit, func() {
					for _, line := range shown {
						seen[line] = true
					}
				})
			}
			var restored Ledger
			require.NoError(t, restored.Import(l.ExportAll()))
			f := file("/f", strings.Join(content, ""))
			require.Equal(t, l.Check(f), restored.Check(f))
			for n, line := range content {
				if unseen := l.Check(f).Unseen; unseen == 0 || n+1 < unseen {
					require.True(t, seen[line], line)
				}
			}
		}
	})
}

func FuzzStoredInput(f *testing.F) {
	a := &Account{Ledger: new(Ledger)}
	a.Show(view(file("/f", five), five, 2, 4))
	edit(a.Ledger, "/f", five, "b\n")
	f.Add([]byte(a.Ledger.ExportAll()), []byte(a.Views("     2\tb\n")))
	f.Fuzz(func(t *testing.T, record, views []byte) {
		var l Ledger
		if l.Import(record) != nil {
			require.True(t, l.Empty())
		}
		l.Commit(views, 1, 3)
		require.NoError(t, new(Ledger).Import(l.ExportAll()))
	})
}
